// node convert.mjs REPOSITORY SOURCE TARGET
import { DuckDBInstance, quotedString } from "@duckdb/node-api";

const [repository, source, target] = process.argv.slice(2);
const instance = await DuckDBInstance.create(":memory:", { allow_unsigned_extensions: "true" });
const connection = await instance.connect();
await connection.run("SET extension_directories = [$1]", [`${process.cwd()}/installed`]);
await connection.run(`INSTALL tsv_strict FROM ${quotedString(repository)}; LOAD tsv_strict`);
const summary = await connection.runAndReadAll("FROM tsv_strict_convert($1, $2)", [source, target]);
console.log(JSON.stringify(summary.getRowObjectsJson()));
