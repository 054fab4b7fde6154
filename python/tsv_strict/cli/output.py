"""Results as tables for people and as JSON for programs."""

import io
import json
import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import click
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from tsv_strict.statement import Row

SCHEMA = {"column_name": "column", "column_type": "type"}
CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
# What DuckDB adds to an error: an excerpt of a statement that the user did not write, and the traceback of s3fs.
INTERNALS = re.compile(r"\n\nLINE \d+:(?s:.*)|Traceback \(most recent call last\):\n(?:  .*\n)*")


def show_json(rows: Sequence[Row]) -> None:
    click.echo(json.dumps(rows, indent=2))


def show_schema(rows: Sequence[Row]) -> None:
    _table(rows, SCHEMA)


def show_profile(rows: Sequence[Row]) -> None:
    _table(rows, {**SCHEMA, "value_count": "values", "empty_count": "empty", "reason": "reason"})
    _notes(rows)


def show_conversion(rows: Sequence[Row]) -> None:
    _table(
        rows, {name: name.replace("_", " ") for name in ("file", "rows", "columns", "in_bytes", "out_bytes", "ratio")}
    )
    _notes(rows)


def error_message(error: Exception) -> str:
    return _printable(INTERNALS.sub("", str(error)))


def _printable(text: str) -> str:
    """Spell out control characters, so that a file's contents cannot drive the terminal."""
    return CONTROL_CHARACTERS.sub(lambda match: repr(match[0])[1:-1], text)


def _table(rows: Sequence[Row], headings: Mapping[str, str]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name, heading in headings.items():
        numeric = any(isinstance(row[name], int | float) for row in rows)
        table.add_column(heading, justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(_cell(row[name])) for name in headings))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # The locale's encoding may lack a column's letters.
    # In a pipe nothing wraps, so that grep finds whole rows.
    Console(width=None if sys.stdout.isatty() else sys.maxsize).print(table)


def _cell(value: Any) -> str:
    match value:
        case None:
            return ""
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.3f}"
        case _:
            return _printable(str(value))


def _notes(rows: Sequence[Row]) -> None:
    for note in dict.fromkeys(note for row in rows for note in row["notes"] or []):
        click.echo(f"Note: {_printable(note)}", err=True)
