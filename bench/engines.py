"""Each engine's way to do each job. Run as a script, it times one and prints the figures.

Every engine but `duckdb_sampled` and `clickhouse` types columns from the whole file and reads only empty cells as NULL.
The clock covers the statement, not the interpreter's start or the imports.
"""

import json
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROW_GROUP = 50_000
MEMORY_CAP = 8 << 30

Jobs = dict[str, Callable[[], object]]


@dataclass
class Task:
    engine: str
    job: str
    path: str
    key: str
    is_quoted: bool
    codec: str
    level: int | None
    threads: int | None
    extension: str
    out: str = ""

    def duckdb_config(self) -> dict[str, Any]:
        return {"allow_unsigned_extensions": True} | ({"threads": self.threads} if self.threads else {})

    def copy_options(self) -> str:
        level = f", COMPRESSION_LEVEL {self.level}" if self.level else ""
        return f"COMPRESSION {self.codec}{level}, ROW_GROUP_SIZE {ROW_GROUP}"

    def writer_options(self) -> dict[str, Any]:
        return {"compression": self.codec, "compression_level": self.level, "row_group_size": ROW_GROUP}


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def sql_jobs(task: Task, connection: Any, source: str, as_text: str, **more: str) -> Jobs:
    if task.job == "from_text":
        connection.execute(f"CREATE TABLE text AS FROM {as_text}")
    statements = {
        "describe": f"DESCRIBE FROM {source}",
        "query": f'SELECT max("{task.key}") FROM {source}',
        "load": f"CREATE TABLE t AS FROM {source}",
    } | more
    return {task.job: lambda: connection.execute(statements[task.job]).fetchall()}


def tsv_strict(task: Task) -> Jobs:
    import duckdb

    connection = duckdb.connect(config=task.duckdb_config())
    connection.load_extension(task.extension)
    path, out = literal(task.path), literal(task.out)
    source = f"read_tsv_strict({path})"
    to = f"TO {out} (FORMAT tsv_strict_parquet"
    options = f"compression := '{task.codec}', compression_level := {task.level or 'NULL'}"
    return sql_jobs(
        task,
        connection,
        source,
        f"read_tsv_strict({path}, infer := false)",
        convert=f"COPY (FROM {source}) {to}, {task.copy_options()})",
        sorted=f"COPY (FROM {source}) {to}, {task.copy_options()}, SORT_KEY ['{task.key}'])",
        direct=f"FROM tsv_strict_convert({path}, {out}, {options}, row_group_size := {ROW_GROUP})",
        from_text=f"COPY text {to}, {task.copy_options()})",
        profile=f"FROM tsv_strict_profile({path})",
        default_copy=f"COPY (FROM {source}) {to})",
        default_direct=f"FROM tsv_strict_convert({path}, {out})",
    )


def duckdb(task: Task, typing: str = ", sample_size=-1, files_to_sniff=-1") -> Jobs:
    import duckdb

    quote = '"' if task.is_quoted else ""
    read = f"read_csv({literal(task.path)}, delim='\t', quote='{quote}', header=true"
    source, to = f"{read}{typing})", f"TO {literal(task.out)} (FORMAT parquet, {task.copy_options()})"
    return sql_jobs(
        task,
        duckdb.connect(config=task.duckdb_config()),
        source,
        f"{read}, all_varchar=true)",
        convert=f"COPY (FROM {source}) {to}",
        sorted=f'COPY (FROM {source} ORDER BY "{task.key}") {to}',
        from_text=f"COPY text {to}",
    )


def duckdb_sampled(task: Task) -> Jobs:
    return duckdb(task, typing="")


def duckdb_from_arrow(task: Task) -> Jobs:
    """The part of `load` that is DuckDB's own: storing a table that is parsed already."""
    import duckdb

    connection = duckdb.connect(config=task.duckdb_config())
    connection.register("parsed", pyarrow(task)["load"]())
    return sql_jobs(task, connection, "parsed", "parsed")


def polars(task: Task) -> Jobs:
    if task.threads:
        os.environ["POLARS_MAX_THREADS"] = str(task.threads)
    import polars as pl

    def scan(infer: bool = True) -> pl.LazyFrame:
        quote = '"' if task.is_quoted else None
        return pl.scan_csv(task.path, separator="\t", quote_char=quote, infer_schema_length=None if infer else 0)

    text = scan(infer=False).collect() if task.job == "from_text" else pl.DataFrame()
    return {
        "describe": lambda: scan().collect_schema(),
        "query": lambda: scan().select(pl.col(task.key).max()).collect(),
        "load": lambda: scan().collect(),
        "convert": lambda: scan().sink_parquet(task.out, **task.writer_options()),
        "sorted": lambda: scan().sort(task.key).sink_parquet(task.out, **task.writer_options()),
        "from_text": lambda: text.write_parquet(task.out, **task.writer_options()),
    }


def pyarrow(task: Task) -> Jobs:
    import pyarrow as pa
    from pyarrow import compute, csv, parquet

    if task.threads:
        pa.set_cpu_count(task.threads)

    def read(**conversion: Any) -> Any:
        options = {
            "read_options": csv.ReadOptions(block_size=8 << 20),
            "parse_options": csv.ParseOptions(delimiter="\t", quote_char='"' if task.is_quoted else False),
            "convert_options": csv.ConvertOptions(null_values=[""], strings_can_be_null=True, **conversion),
        }
        parts = [csv.read_csv(path, **options) for path in sorted(Path(task.path).parent.glob(Path(task.path).name))]
        return parts[0] if len(parts) == 1 else pa.concat_tables(parts, promote_options="permissive")

    def write(table: Any) -> None:
        parquet.write_table(table, task.out, **task.writer_options())

    text = read(column_types=dict.fromkeys(read().column_names, pa.string())) if task.job == "from_text" else None
    return {
        "describe": lambda: read().schema,
        "query": lambda: compute.max(read(include_columns=[task.key])[task.key]),
        "load": read,
        "convert": lambda: write(read()),
        "sorted": lambda: write(read().sort_by(task.key)),
        "from_text": lambda: write(text),
    }


def clickhouse(task: Task) -> Jobs:
    import chdb

    connection = chdb.connect()
    source = f"file({literal(task.path)}, TSVWithNames)"
    settings = (
        f"SETTINGS output_format_parquet_compression_method='{task.codec}', "
        f"output_format_compression_level={task.level}, output_format_parquet_row_group_size={ROW_GROUP}"
    )
    write = f"INSERT INTO FUNCTION file({literal(task.out)}, Parquet) SELECT * FROM {source}"
    statements = {
        "describe": f"DESCRIBE {source}",
        "query": f'SELECT max("{task.key}") FROM {source}',
        "load": f"CREATE TABLE t ENGINE = Memory AS SELECT * FROM {source}",
        "convert": f"{write} {settings}",
        "sorted": f'{write} ORDER BY "{task.key}" {settings}',
    }
    return {task.job: lambda: connection.query(statements[task.job])}


ENGINES: dict[str, Callable[[Task], Jobs]] = {
    engine.__name__: engine
    for engine in (tsv_strict, duckdb, polars, pyarrow, duckdb_sampled, duckdb_from_arrow, clickhouse)
}


def measure(task: Task) -> dict[str, float]:
    if task.engine != "clickhouse":  # It reserves far more than it uses.
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        out = Path(folder, "out.parquet")
        task.out = str(out)
        work = ENGINES[task.engine](task)[task.job]
        start = time.perf_counter()
        work()
        seconds = time.perf_counter() - start
        size = out.stat().st_size if out.exists() else 0
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"seconds": seconds, "peak_mb": peak / 1e6, "out_mb": size / 1e6}


if __name__ == "__main__":
    print(json.dumps(measure(Task(**json.loads(sys.argv[1])))))
