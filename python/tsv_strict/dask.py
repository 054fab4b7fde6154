"""Converting more files than one machine can, on a Dask cluster. Needs the `dask` extra."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import fsspec
from distributed import Client, get_worker

from tsv_strict import statement
from tsv_strict.connection import connect
from tsv_strict.statement import Options, Row, StrPath
from tsv_strict.storage import register_s3

# Where a column's values come from, in the order in which such columns stand in a table.
ORIGINS = ["cells", "folder", "filename"]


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
    if options.get("partition_by"):
        raise duckdb.InvalidInputException("partition_by publishes in one step, and so needs tsv_strict.convert")
    job = _Job(os.fspath(folder).rstrip("/") + "/", options, config or {}, storage_options)
    # Nothing is pure: the same call must see files that have changed since the last.
    listing, reader_options = client.submit(job.plan, statement.as_paths(sources), pure=False).result()
    files = [entry["file"] for entry in listing]
    surveying = client.map(job.survey, files, options=reader_options, pure=False)
    try:
        surveys = client.gather(surveying)
    except duckdb.InvalidInputException:
        # Its advice was tried on that file alone. With the refused file first, the whole table fails at once.
        refused = next(file for file, future in zip(files, surveying, strict=True) if future.status == "error")
        client.cancel(surveying)
        together = [refused, *(file for file in files if file != refused)]
        client.submit(job.survey_together, together, reader_options, pure=False).result()
        raise
    if conflicting := _files_in_conflict(files, surveys, options):
        client.submit(job.refuse, conflicting, reader_options, pure=False).result()
    if len(samples := _one_of_each_header(files, surveys)) > 1 and any(map(_has_changed_names, surveys)):
        client.submit(job.survey_together, samples, reader_options, pure=False).result()
    schema = _joined_schema(surveys)
    # Given the survey as a future, a task goes to the worker that has just read its file.
    written = client.gather(client.map(job.write_file, listing, surveying, schema=schema, pure=False))
    if options.get("rejects"):
        client.submit(job.write_rejects, [rejects for _, rejects in written], pure=False).result()
    return [part for part, _ in written]


@dataclass(frozen=True)
class _Job:
    """The steps that run on workers. Each may run twice, as it does when a worker is lost."""

    folder: str
    options: Options
    config: Mapping[str, Any]
    storage_options: Mapping[str, Any] | None

    def plan(self, patterns: Sequence[str]) -> tuple[list[Row], Options]:
        """The files with the names of their parts, and the options with which to survey them."""
        with self._connect(patterns) as connection:
            # Planned but not run, the whole conversion refuses bad options, clashing names and targets to be kept.
            whole = statement.convert(patterns, self.folder, self.options)
            connection.execute(f"EXPLAIN {whole.sql}", whole.parameters)
            for_writing = _options_of(connection, "tsv_strict_convert") - _options_of(connection, "tsv_strict_survey")
            listing = statement.files(patterns).run(connection)
        return listing, {name: value for name, value in self.options.items() if name not in for_writing}

    def survey(self, file: str, options: Options) -> Row:
        with self._connect([file]) as connection:
            [survey] = statement.survey([file], options).run(connection)
        return survey

    def survey_together(self, files: Sequence[str], options: Options) -> None:
        """Read as one table, the files get the extension's own account of what is wrong."""
        with self._connect(files) as connection:
            statement.survey(files, options).run(connection)

    def refuse(self, files: Sequence[str], options: Options) -> None:
        self.survey_together(files, options)
        raise duckdb.InvalidInputException(f"{' and '.join(files)} have different columns")

    def write_file(self, entry: Row, survey: Row, schema: dict[str, str]) -> tuple[Row, bytes]:
        """The part's summary, and the contents of its own file of rejects."""
        # Unlike pins, a schema changes no cell of a file that has changed since its survey.
        options = {**self.options, "schema_of": schema}
        # The plan has looked for earlier targets. What is there now may be this task's own, from a lost worker.
        options.pop("overwrite", None)
        target = self.folder + entry["parquet_name"]
        with self._connect([entry["file"]]) as connection, TemporaryDirectory() as scratch:
            if rejects := options.get("rejects"):
                options["rejects"] = Path(scratch, Path(rejects).name)
            [part] = statement.convert([entry["file"]], target, options).run(connection)
            part["notes"] = list(dict.fromkeys(survey["notes"] + part["notes"]))
            return part, options["rejects"].read_bytes() if rejects else b""

    def write_rejects(self, of_parts: Sequence[bytes]) -> None:
        first, *others = of_parts
        rows = [contents.partition(b"\n")[2] for contents in others]  # Each starts with the same header.
        path = os.fspath(self.options["rejects"])
        # On S3, to make the folders above a file would be to make its bucket.
        settings = {"auto_mkdir": False, **(self.storage_options or {})} if "://" in path else {}
        with fsspec.open(path, "wb", expand=False, **settings) as file:
            file.write(b"".join([first, *rows]))

    def _connect(self, paths: Sequence[str]) -> duckdb.DuckDBPyConnection:
        # A worker runs a task on each of its threads, so a task gets one thread and that share of the memory.
        worker = get_worker()
        share = {"threads": 1, "temp_directory": worker.local_directory, "tsv_strict_print_notes": False}
        if limit := worker.memory_manager.memory_limit:
            share["memory_limit"] = f"{limit // worker.state.nthreads // 2}B"  # Dask pauses a worker near its limit.
        connection = connect(config={**share, **self.config})
        register_s3(connection, [*paths, self.folder, *self.options.values()], self.storage_options)
        return connection


def _options_of(connection: duckdb.DuckDBPyConnection, function: str) -> set[str]:
    query = "SELECT unnest(parameters) FROM duckdb_functions() WHERE function_name = ?"
    return {name for (name,) in connection.execute(query, [function]).fetchall()}


def _files_in_conflict(files: Sequence[str], surveys: Sequence[Row], options: Options) -> list[str]:
    """Files that are each sound, but make no table together."""
    bad_rows = 0
    for count, survey in enumerate(surveys, 1):
        bad_rows += survey["bad_rows"]
        if bad_rows and bad_rows > int(options["max_rejects"]):
            return [file for file, survey in zip(files[:count], surveys, strict=False) if survey["bad_rows"]]
    if not options.get("union_by_name"):
        names = [[column["name"] for column in survey["columns"]] for survey in surveys]
        for file, own in zip(files, names, strict=True):
            if own != names[0]:
                return [files[0], file]
    return []


def _one_of_each_header(files: Sequence[str], surveys: Sequence[Row]) -> list[str]:
    by_header: dict[tuple[str, ...], str] = {}
    for file, survey in zip(files, surveys, strict=True):
        by_header.setdefault(tuple(survey["header"]), file)
    return list(by_header.values())


def _has_changed_names(survey: Row) -> bool:
    """If so, a name that the file shares with another may stand for a different column there."""
    written = set(survey["header"])
    kept = [column["name"] for column in survey["columns"] if column["name"] in written]
    return kept != [name for name in survey["header"] if name]


def _joined_schema(surveys: Sequence[Row]) -> dict[str, str]:
    """Each column's type over all the files, under the name and in the order in which it first appears."""
    by_name: dict[str, list[Row]] = {}
    columns = [column for survey in surveys for column in survey["columns"]]
    for column in sorted(columns, key=lambda column: ORIGINS.index(column["origin"])):
        same = by_name.setdefault(column["name"].lower(), [])
        same.append(column)
        if column["origin"] != same[0]["origin"]:
            raise duckdb.InvalidInputException(
                f"{column['name']!r} is a column of some files, and comes from the path of others; rename the column"
            )
    with connect() as connection:
        return {same[0]["name"]: _common_type(connection, same) for same in by_name.values()}


def _common_type(connection: duckdb.DuckDBPyConnection, columns: Sequence[Row]) -> str:
    # Files that agree need no rule, which is also how the user's own pins pass through.
    if len({column["type"] for column in columns}) == 1:
        return str(columns[0]["type"])
    votes = list({column["vote"] for column in columns})
    return str(connection.execute("SELECT tsv_strict_common_type(?)", [votes]).fetchall()[0][0])
