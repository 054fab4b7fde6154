"""Results as aligned tables for people, and as tab-separated text or JSON for programs."""

import io
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, TextIO

import click

from tsv_strict.statement import Row

SCHEMA = {"column_name": "column", "column_type": "type"}
CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
# What DuckDB adds to an error: its kind, an excerpt of a statement that the user did not write, and s3fs's traceback.
INTERNALS = re.compile(r"^[\w ]+ Error: |\n\nLINE \d+:(?s:.*)|Traceback \(most recent call last\):\n(?:  .*\n)*")


def show_json(rows: Sequence[Row], stream: TextIO) -> None:
    click.echo(json.dumps(rows, indent=2), stream)


def show_schema(rows: Sequence[Row], stream: TextIO) -> None:
    _table(rows, SCHEMA, stream)


def show_profile(rows: Sequence[Row], stream: TextIO) -> None:
    _table(rows, {**SCHEMA, "value_count": "values", "empty_count": "empty", "reason": "reason"}, stream)


def show_conversion(rows: Sequence[Row], stream: TextIO) -> None:
    names = ["file", "rows", "columns", "in_bytes", "out_bytes", "ratio"]
    if any(row["rejects"] for row in rows):
        names.append("rejects")
    _table(rows, {name: name.replace("_", " ") for name in names}, stream)


def show_faults(rows: Sequence[Row], stream: TextIO) -> None:
    _table(rows, {name: name for name in ("file", "line", "kind", "message")}, stream)


def show_findings(rows: Sequence[Row], stream: TextIO) -> None:
    names = ("finding", "count", "ok", "example")
    _table(rows, {"column_name": "column", **{name: name for name in names}}, stream)


def error_message(error: Exception) -> str:
    return _printable(INTERNALS.sub("", str(error)))


def _printable(text: str) -> str:
    """Spell out control characters, so that a file's contents cannot drive the terminal."""
    return CONTROL_CHARACTERS.sub(lambda match: repr(match[0])[1:-1], text)


def _table(rows: Sequence[Row], headings: Mapping[str, str], stream: TextIO) -> None:
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")  # The locale's encoding may lack a column's letters.
    if stream.isatty():
        _aligned_table(rows, headings, stream)
        return
    print(*headings.values(), sep="\t", file=stream)
    for row in rows:
        print(*(_cell(row[name]) for name in headings), sep="\t", file=stream)
    stream.flush()  # Before the notes, and while click can still take a closed pipe quietly.


def _aligned_table(rows: Sequence[Row], headings: Mapping[str, str], terminal: TextIO) -> None:
    # Imported late, as it takes longer than converting a small file.
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name, heading in headings.items():
        numeric = any(type(row[name]) in (int, float) for row in rows)
        table.add_column(heading, justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(_cell(row[name], thousands=",")) for name in headings))
    Console(file=terminal).print(table)


def _cell(value: Any, thousands: str = "") -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "NO"
        case int():
            return f"{value:{thousands}}"
        case float():
            return f"{value:.3f}"
        case _:
            return _printable(str(value)).replace("\n", r"\n")


def show_notes(rows: Sequence[Row]) -> None:
    for note in dict.fromkeys(note for row in rows for note in row["notes"] or []):
        click.echo(f"tsv_strict: {_printable(note)}", err=True)
