"""Calls of the extension's table functions, with every path and value as a parameter."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import duckdb

Row = dict[str, Any]
Options = Mapping[str, Any]
StrPath = str | os.PathLike[str]


class Statement(NamedTuple):
    sql: str
    parameters: Sequence[Any]

    def run(self, connection: duckdb.DuckDBPyConnection) -> list[Row]:
        # Not `connection.sql`, which binds twice: a pipe can be read only once.
        result = connection.execute(self.sql, self.parameters)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def as_paths(sources: StrPath | Iterable[StrPath]) -> list[str]:
    return [os.fspath(source) for source in ([sources] if isinstance(sources, str | os.PathLike) else sources)]


def describe(paths: Sequence[str], options: Options) -> Statement:
    # Not DESCRIBE: the reader gives its notes only once it scans, and with a sort key even one row costs a whole sort.
    call = survey(paths, {**options, "is_part": False})
    columns = f"SELECT unnest(columns, recursive := true) {call.sql}"
    return call._replace(sql=f"SELECT name AS column_name, type AS column_type FROM ({columns})")


def profile(paths: Sequence[str], options: Options) -> Statement:
    return _call("tsv_strict_profile", [list(paths)], options)


def files(paths: Sequence[str]) -> Statement:
    return _call("tsv_strict_files", [list(paths)], {})


def survey(paths: Sequence[str], options: Options) -> Statement:
    return _call("tsv_strict_survey", [list(paths)], options)


def check(paths: Sequence[str], options: Options, limit: int) -> Statement:
    """For each kind of fault, its `count` and its `first` faults, each with its `ordinality` among all."""
    call = _call("tsv_strict_check", [list(paths)], options)
    columns = "kind, count(*) AS count, min_by(fault, ordinality, ?) AS first"
    sql = f"SELECT {columns} FROM ({call.sql} WITH ORDINALITY) AS fault GROUP BY kind ORDER BY min(ordinality)"
    return Statement(sql, [limit, *call.parameters])


def convert(paths: Sequence[str], target: str, options: Options) -> Statement:
    return _call("tsv_strict_convert", [list(paths), target], options)


def verify(paths: Sequence[str], parquet: str, options: Options) -> Statement:
    return _call("tsv_strict_verify", [list(paths), parquet], options)


def _call(function: str, arguments: Sequence[Any], options: Options) -> Statement:
    slots = ["?"] * len(arguments) + [f"{_identifier(name)} := ?" for name in options]
    return Statement(f"FROM {function}({', '.join(slots)})", [*arguments, *map(_parameter, options.values())])


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _parameter(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    # DuckDB takes {'key': [...], 'value': [...]} for the two halves of a MAP, but these are columns' names.
    if isinstance(value, dict) and value.keys() == {"key", "value"}:
        return {"key": list(value), "value": list(value.values())}
    return value
