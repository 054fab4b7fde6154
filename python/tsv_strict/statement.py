"""Calls of the extension's table functions, with every path and value as a parameter."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import duckdb

Row = dict[str, Any]
Options = Mapping[str, Any]


class Statement(NamedTuple):
    sql: str
    parameters: Sequence[Any]

    def run(self, connection: duckdb.DuckDBPyConnection) -> list[Row]:
        # Not `connection.sql`, which binds twice: a pipe can be read only once.
        result = connection.execute(self.sql, self.parameters)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def describe(paths: Sequence[str], options: Options) -> Statement:
    call = _call("read_tsv_strict", [list(paths)], options)
    return call._replace(sql=f"SELECT column_name, column_type FROM (DESCRIBE {call.sql})")


def profile(paths: Sequence[str], options: Options) -> Statement:
    return _call("tsv_strict_profile", [list(paths)], options)


def convert(paths: Sequence[str], target: str, options: Options) -> Statement:
    return _call("tsv_strict_convert", [list(paths), target], options)


def _call(function: str, arguments: Sequence[Any], options: Options) -> Statement:
    slots = ["?"] * len(arguments) + [f"{_identifier(name)} := ?" for name in options]
    return Statement(f"FROM {function}({', '.join(slots)})", [*arguments, *map(_parameter, options.values())])


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _parameter(value: Any) -> Any:
    # DuckDB takes {'key': [...], 'value': [...]} for the two halves of a MAP, but these are columns' names.
    if isinstance(value, dict) and value.keys() == {"key", "value"}:
        return {"key": list(value), "value": list(value.values())}
    return value
