"""The SQL options as flags. Defaults and checks are the extension's: a flag that is not given is not passed on."""

from collections.abc import Mapping
from typing import Any

import click
from click import Option


def _switch(name: str, text: str) -> Option:
    return Option([f"--{name}/--no-{name}"], default=None, help=text)


def _value(name: str, metavar: str, text: str, kind: type = str) -> Option:
    return Option([f"--{name}"], metavar=metavar, type=kind, help=text)


def _list(name: str, metavar: str, text: str, nargs: int = 1) -> Option:
    return Option([f"--{name}"], metavar=metavar, multiple=True, nargs=nargs, help=f"{text} Repeatable.")


READER = [
    _list("nullstr", "MARKER", "Read this marker as NULL in every column."),
    _list("nullstr-in", "COLUMN MARKER", "Read this marker as NULL in one column.", nargs=2),
    _list("types", "COLUMN=TYPE", "Pin a column's type."),
    _switch("infer", "Type the columns, or leave them as text."),
    _switch("normalize-empty", "Read empty cells as NULL, or as '' in text columns."),
    _value("decimal-separator", "CHAR", "The decimal separator."),
    _value("thousands", "CHAR", "The thousands separator."),
    _list("sort-key", "COLUMN", "Sort by this column."),
    _switch("header", "Whether the table starts with a header."),
    _list("names", "NAME", "Name the next column, starting from the first."),
    _value("skip", "LINES", "Drop exactly this many lines above the table.", int),
    _value("comment", "TEXT", "Drop every row that starts with this text."),
    _value("quote", "CHAR", "'\"' if cells are quoted, '' if they are not."),
    _value("escape", "CHAR", "What escapes a quote in a quoted cell."),
    _value("delim", "CHAR", "The delimiter, if it is not a tab."),
    _value("encoding", "LABEL", "The text encoding, such as latin1."),
    _switch("null-padding", "Fill short rows with NULL."),
    _switch("keep-empty-rows", "Keep the rows of bare tabs that end a file."),
    _switch("filename", "Add a last column with each row's file."),
]

WRITER = [
    _value("compression", "CODEC", "zstd, snappy, gzip or uncompressed."),
    _value("compression-level", "LEVEL", "The codec's level.", int),
    _value("row-group-size", "ROWS", "Rows in each row group.", int),
    _list("bloom-filter", "COLUMN", "Give this column a Bloom filter."),
    Option(["--no-bloom-filter"], is_flag=True, help="Give none to the columns that get one by name."),
    _list("blob", "COLUMN", "Store this column as large bodies, with no dictionary or statistics."),
    Option(["--no-blob"], is_flag=True, help="Take no column for large bodies by its name."),
    _list("dictionary", "COLUMN", "Always give this column a dictionary."),
    _value("csv-copy", "PATH", "Also write the rows to this CSV or TSV file."),
]

SETTINGS = [
    _value("threads", "COUNT", "DuckDB's threads setting.", int),
    _value("memory-limit", "SIZE", "DuckDB's memory_limit setting, such as 2GB."),
    _value("temp-directory", "PATH", "Where a sort spills past the memory limit."),
]

JSON = Option(["--json", "as_json"], is_flag=True, help="Print the result as JSON.")
QUIET = Option(["--quiet", "-q"], is_flag=True, help="Show no progress, summary or notes; only errors.")


def settings(flags: Mapping[str, Any]) -> dict[str, Any]:
    return _given(SETTINGS, flags)


def sql_options(flags: Mapping[str, Any]) -> dict[str, Any]:
    options = _given(READER + WRITER, flags)
    if "types" in options:
        options["types"] = dict(map(_pin, options["types"]))
    if pairs := options.pop("nullstr_in", None):
        if "nullstr" in options:
            raise click.UsageError("Give --nullstr or --nullstr-in, not both.")
        options["nullstr"] = {column: [marker for name, marker in pairs if name == column] for column, _ in pairs}
    for name in ("bloom_filter", "blob"):
        if options.pop(f"no_{name}", False):
            options.setdefault(name, [])
    return options


def _given(group: list[Option], flags: Mapping[str, Any]) -> dict[str, Any]:
    names = {option.name for option in group}
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in flags.items()
        if name in names and value not in (None, ())
    }


def _pin(text: str) -> tuple[str, str]:
    # Split at the last `=`: a column's name may hold one, a type's never does.
    column, _, type_name = text.rpartition("=")
    if not column:
        raise click.BadParameter(f"{text!r} is not COLUMN=TYPE.", param_hint="--types")
    return column, type_name
