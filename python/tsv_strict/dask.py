"""Converting more files than one machine can, on a Dask cluster. Needs the `dask` extra."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
from distributed import Client, get_worker

from tsv_strict import statement
from tsv_strict.connection import connect
from tsv_strict.statement import Options, Row, StrPath
from tsv_strict.storage import register_s3


def convert(
    client: Client,
    sources: StrPath | Iterable[StrPath],
    folder: StrPath,
    *,
    config: Mapping[str, Any] | None = None,
    storage_options: Mapping[str, Any] | None = None,
    **options: Any,
) -> list[Row]:
    """Write a Parquet file into `folder` for each source, all with one schema, and return their summary rows.

    `sources` are files or globs, as the workers see them. `options` are those of `tsv_strict_convert`,
    `config` is DuckDB's settings for each task, and `storage_options` go to s3fs.
    """
    patterns = statement.as_paths(sources)
    job = _Job(os.fspath(folder).rstrip("/") + "/", options, config or {}, storage_options)
    # Nothing is pure: the same call must see files that have changed since the last.
    files, reader_options = client.submit(job.plan, patterns, pure=False).result()
    schemas = client.gather(client.map(job.type_file, files, options=reader_options, pure=False))
    for file, schema in zip(files, schemas, strict=True):
        if [column.name for column in schema] != [column.name for column in schemas[0]]:
            client.submit(job.refuse_headers, files[0], file, reader_options, pure=False).result()
    parts: list[Row] = client.gather(client.map(job.write_file, files, types=_join_types(schemas), pure=False))
    return parts


class _Column(NamedTuple):
    name: str
    type: str
    has_values: bool


@dataclass(frozen=True)
class _Job:
    """The steps that run on workers. Each may run twice, as it does when a worker is lost."""

    folder: str
    options: Options
    config: Mapping[str, Any]
    storage_options: Mapping[str, Any] | None

    def plan(self, patterns: Sequence[str]) -> tuple[list[str], Options]:
        """The files, and the options with which to type them."""
        with self._connect(patterns) as connection:
            files = [file for pattern in patterns for file in _expand(connection, pattern)]
            # Planned but not run, the whole conversion refuses bad options, a missing folder and clashing names.
            whole = statement.convert(files, self.folder, self.options)
            connection.execute(f"EXPLAIN {whole.sql}", whole.parameters)
            [(known,)] = connection.execute(
                "SELECT flatten(list(parameters)) FROM duckdb_functions() WHERE function_name = 'tsv_strict_profile'"
            ).fetchall()
        # The `filename` column is not in the files, so it cannot be pinned.
        return files, {name: value for name, value in self.options.items() if name in known and name != "filename"}

    def type_file(self, file: str, options: Options) -> list[_Column]:
        with self._connect([file]) as connection:
            rows = statement.profile([file], options).run(connection)
        return [_Column(row["column_name"], row["column_type"], row["value_count"] > 0) for row in rows]

    def refuse_headers(self, first: str, other: str, options: Options) -> None:
        """Read as one table, the two files get the extension's own account of how they differ."""
        with self._connect([first, other]) as connection:
            statement.describe([first, other], options).run(connection)
        raise duckdb.InvalidInputException(f"{first} and {other} have different columns")

    def write_file(self, file: str, types: dict[str, str]) -> Row:
        with self._connect([file]) as connection:
            [part] = statement.convert([file], self.folder, {**self.options, "types": types}).run(connection)
        return part

    def _connect(self, paths: Sequence[str]) -> duckdb.DuckDBPyConnection:
        # A worker runs a task on each of its threads, so a task gets one thread and that share of the memory.
        worker = get_worker()
        share = {"threads": 1, "temp_directory": worker.local_directory}
        if limit := worker.memory_manager.memory_limit:
            share["memory_limit"] = f"{limit // worker.state.nthreads // 2}B"  # Dask pauses a worker near its limit.
        connection = connect(config={**share, **self.config})
        register_s3(connection, [*paths, self.folder], self.storage_options)
        return connection


def _expand(connection: duckdb.DuckDBPyConnection, pattern: str) -> list[str]:
    # As for the extension, brackets in the name of a file that exists are no pattern.
    if Path(pattern).is_file():
        return [pattern]
    matches = connection.execute("SELECT file FROM glob(?) ORDER BY file", [pattern]).fetchall()
    # A pattern with no match stays, for the extension to refuse.
    return [file for (file,) in matches] or [pattern]


def _join_types(schemas: Sequence[Sequence[_Column]]) -> dict[str, str]:
    types = {}
    with connect() as connection:
        for columns in zip(*schemas, strict=True):
            name, common, _ = columns[0]
            # Files that agree need no rule, which is also how the user's own pins pass through.
            if any(column.type != common for column in columns):
                votes = list({column.type if column.has_values else None for column in columns})
                [(common,)] = connection.execute("SELECT tsv_strict_common_type(?)", [votes]).fetchall()
            types[name] = common
    return types
