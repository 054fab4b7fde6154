"""Each engine's way to do each job. As a script, it times one in the working directory and prints the figures.

Every engine but `duckdb_sampled` and `clickhouse` types columns from the whole file and reads only empty cells as NULL.
The clock covers the statement, not the interpreter's start or the imports.
"""

import json
import os
import resource
import signal
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import probes

ROW_GROUP = 50_000
MEMORY_CAP = 8 << 30

Jobs = dict[str, Callable[[], object]]


@dataclass
class Task:
    """The fields that `Case` has too are explained there."""

    engine: str
    job: str
    path: str
    key: str
    is_quoted: bool
    level: int | None
    settings: dict[str, Any]
    probe: str | None
    extension: str
    reference: str
    """The same table as Parquet."""
    seconds_cap: float
    out: str = ""
    storage: Any = None

    def connect(self) -> Any:
        import duckdb

        return duckdb.connect(config={"allow_unsigned_extensions": True, **self.settings})

    def copy_options(self) -> str:
        return f", COMPRESSION zstd, COMPRESSION_LEVEL {self.level}, ROW_GROUP_SIZE {ROW_GROUP}" if self.level else ""

    def writer_options(self) -> dict[str, Any]:
        given = {"compression": "zstd", "compression_level": self.level, "row_group_size": ROW_GROUP}
        return given if self.level else {}


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def sql_jobs(task: Task, connection: Any, source: str, as_text: str, more: dict[str, str]) -> Jobs:
    statements = {
        "describe": f"DESCRIBE FROM {source}",
        "query": f'SELECT max("{task.key}") FROM {source}',
        "load": f"CREATE TABLE t AS FROM {source}",
        "limit_again": f"FROM {source} LIMIT 5",
    } | more
    before = {"from_text": f"CREATE TABLE text AS FROM {as_text}", "limit_again": statements["limit_again"]}
    if task.job in before:
        connection.execute(before[task.job]).fetchall()
    return {task.job: lambda: connection.execute(statements[task.job]).fetchall()}


def tsv_strict(task: Task) -> Jobs:
    connection = task.connect()
    connection.load_extension(task.extension)
    if task.storage:
        connection.register_filesystem(task.storage)
    path = literal(task.path)
    out = literal(task.out)
    source = f"read_tsv_strict({path})"
    to = f"TO {out} (FORMAT tsv_strict_parquet{task.copy_options()}"
    options = "".join(f", {name} := {value!r}" for name, value in task.writer_options().items())
    own_sql = task.job.replace("{path}", path).replace("{out}", out).replace("{reference}", literal(task.reference))
    statements = {
        "convert": f"COPY (FROM {source}) {to})",
        "sorted": f"COPY (FROM {source}) {to}, SORT_KEY ['{task.key}'])",
        "direct": f"FROM tsv_strict_convert({path}, {out}{options})",
        "from_text": f"COPY text {to})",
        "profile": f"FROM tsv_strict_profile({path})",
    }
    own = {task.job: own_sql} if "{path}" in task.job else {}
    return sql_jobs(task, connection, source, f"read_tsv_strict({path}, infer := false)", statements | own)


def duckdb(task: Task, typing: str = ", sample_size=-1, files_to_sniff=-1") -> Jobs:
    quote = '"' if task.is_quoted else ""
    read = f"read_csv({literal(task.path)}, delim='\t', quote='{quote}', header=true"
    source = f"{read}{typing})"
    to = f"TO {literal(task.out)} (FORMAT parquet{task.copy_options()})"
    statements = {
        "convert": f"COPY (FROM {source}) {to}",
        "sorted": f'COPY (FROM {source} ORDER BY "{task.key}") {to}',
        "from_text": f"COPY text {to}",
    }
    return sql_jobs(task, task.connect(), source, f"{read}, all_varchar=true)", statements)


def duckdb_sampled(task: Task) -> Jobs:
    return duckdb(task, typing="")


def polars(task: Task) -> Jobs:
    if "threads" in task.settings:
        os.environ["POLARS_MAX_THREADS"] = str(task.settings["threads"])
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

    if "threads" in task.settings:
        pa.set_cpu_count(task.settings["threads"])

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
        "SETTINGS output_format_parquet_compression_method='zstd', "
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
    engine.__name__: engine for engine in (tsv_strict, duckdb, polars, pyarrow, duckdb_sampled, clickhouse)
}


def measure(task: Task) -> dict[str, float]:
    if task.engine != "clickhouse":  # It reserves far more than it uses.
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    found: probes.Found = {}
    with ExitStack() as probe:
        out = Path("out.parquet").resolve()
        task.out = str(out)
        if task.probe == "s3":
            task.storage, task.path = probe.enter_context(probes.s3(found, Path(task.path)))
        work = ENGINES[task.engine](task)[task.job]
        if task.probe in ("threads", "busiest_thread"):
            probe.enter_context(getattr(probes, task.probe)(found))
        # The signal ends the process, which no engine's own loop can put off.
        signal.setitimer(signal.ITIMER_REAL, task.seconds_cap)
        start = time.perf_counter()
        work()
        seconds = time.perf_counter() - start
        signal.setitimer(signal.ITIMER_REAL, 0)
        size = sum(file.stat().st_size for file in [out, *out.rglob("*")] if file.is_file())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"seconds": seconds, "peak_mb": peak / 1e6, "out_mb": size / 1e6, **found}


if __name__ == "__main__":
    print(json.dumps(measure(Task(**json.loads(sys.argv[1])))))
