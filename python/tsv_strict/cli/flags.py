"""The SQL options as flags. Defaults and checks are the extension's: a flag that is not given is not passed on.

The extension writes its advice in these flags too: see src/advice/flags.rs.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import click
from click import Option

# The key that stands for every column that is not named.
OTHERS = "*"


def _switch(name: str, text: str) -> Option:
    return Option([f"--{name}/--no-{name}"], default=None, help=text)


def _value(name: str, metavar: str, text: str, kind: type = str) -> Option:
    return Option([f"--{name}"], metavar=metavar, type=kind, help=text)


def _repeated(name: str, metavar: str, text: str, gather: Callable[[Any], Any] = list, nargs: int = 1) -> Option:
    """`gather` makes the option's value from all that were given."""
    return Option(
        [f"--{name}"],
        metavar=metavar,
        multiple=True,
        nargs=nargs,
        help=f"{text} Repeatable.",
        callback=lambda _context, _flag, values: gather(values) if values else None,
    )


def _by_column(texts: Sequence[str]) -> dict[str, str]:
    # Split at the last `=`: a column's name may hold one, a type or a format does not.
    parts = (text.rpartition("=") for text in texts)
    return {column if equals else OTHERS: value for column, equals, value in parts}


def _pins(texts: Sequence[str]) -> dict[str, str]:
    for text in texts:
        if not text.rpartition("=")[0]:
            raise click.BadParameter(f"{text!r} is not COLUMN=TYPE.")
    return _by_column(texts)


def _format(texts: Sequence[str]) -> str | dict[str, str]:
    formats = _by_column(texts)
    return formats[OTHERS] if formats.keys() == {OTHERS} else formats


def _metadata(texts: Sequence[str]) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise click.BadParameter(f"{text!r} is not KEY=VALUE.")
    # Split at the first `=`: a value, such as a URL, may hold one.
    return dict(text.split("=", 1) for text in texts)


READER = [
    _repeated("nullstr", "MARKER", "Read this marker as NULL in every column."),
    _repeated("nullstr-in", "COLUMN MARKER", "Read this marker as NULL in one column.", nargs=2),
    _repeated("types", "COLUMN=TYPE", "Pin a column's type. The column * is every other.", _pins),
    _switch("infer", "Type the columns, or leave them as text."),
    _switch("big-integers", "Make whole numbers past 32 bits BIGINT."),
    _switch("normalize-empty", "Read empty cells as NULL, or as '' in text columns."),
    _repeated("decimal-separator", "[COLUMN=]CHAR", "The decimal separator.", _format),
    _repeated("thousands", "[COLUMN=]CHAR", "The thousands separator.", _format),
    _repeated("dateformat", "[COLUMN=]FORMAT", "How columns pinned to DATE are written, such as %d/%m/%Y.", _format),
    _repeated("timestampformat", "[COLUMN=]FORMAT", "How columns pinned to TIMESTAMP are written.", _format),
    _switch("header", "Whether the table starts with a header."),
    _repeated("names", "NAME", "Name the next column, starting from the first."),
    _switch("row-names", "Whether a header that is one name short stands over row names, as R writes."),
    _switch("normalize-names", "Make the names plain lower-case identifiers."),
    _repeated("rename", "OLD NEW", "Give a header's name a new one.", dict, nargs=2),
    _value("skip", "LINES", "Drop exactly this many lines above the table.", int),
    _value("skip-after-header", "LINES", "Drop this many lines under the header, such as units.", int),
    _repeated("comment", "TEXT", "Drop every row that starts with this text."),
    _value("end-at", "TEXT", "End the table before a line that starts with this text, or with '' a blank one."),
    _value("quote", "CHAR", "'\"' if cells are quoted, '' if they are not."),
    _value("escape", "CHAR", "What escapes a quote in a quoted cell."),
    _switch("backslash-escapes", "Read the text dump of PostgreSQL, MySQL or ClickHouse."),
    _value("delim", "CHAR", "The delimiter, if it is not a tab; or whitespace, for runs of spaces."),
    _value("encoding", "LABEL", "The text encoding, such as latin1."),
    _switch("null-padding", "Fill short rows with NULL."),
    _switch("keep-empty-rows", "Keep the rows of bare tabs that end a file."),
    _value("max-rejects", "ROWS", "Leave out up to this many bad rows.", int),
    _switch("union-by-name", "Match the files' columns by name, and fill the gaps with NULL."),
    _switch("hive-partitioning", "Add each key=value folder as a column."),
    _value("schema-of", "PARQUET", "Demand this file's names, order and types."),
    _switch("filename", "Add a last column with each row's file."),
]

SORT_KEY = _repeated("sort-key", "COLUMN", "Sort by this column, or with 'COLUMN DESC' in reverse.")

WRITER = [
    SORT_KEY,
    _repeated("partition-by", "COLUMN", "Write a Hive folder under TARGET for each value of this column."),
    _switch("verify", "Compare the Parquet with the sources before it gets its name."),
    Option(["--clobber/--no-clobber", "overwrite"], default=None, help="Replace a target that exists, or fail."),
    _value("parquet-version", "V1|V2", "V2 adds the delta encodings, which some readers get wrong."),
    _repeated("kv-metadata", "KEY=VALUE", "Put this entry in the file's footer.", _metadata),
    _value("compression", "CODEC", "zstd, snappy, gzip or uncompressed."),
    _value("compression-level", "LEVEL", "The codec's level. By default, each column's data decides.", int),
    _value("row-group-size", "ROWS", "Rows in each row group.", int),
    _repeated("bloom-filter", "COLUMN", "Give this column a Bloom filter."),
    Option(["--no-bloom-filter"], is_flag=True, help="Give none to the columns that get one by name."),
    _repeated("blob", "COLUMN", "Store this column as large bodies, with no dictionary or statistics."),
    Option(["--no-blob"], is_flag=True, help="Take no column for large bodies by its name."),
    _repeated("dictionary", "COLUMN", "Always give this column a dictionary."),
    _value("rejects", "PATH", "Write the rows that --max-rejects leaves out to this file."),
    _switch("keep-preamble", "Store the lines above the table in the footer."),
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
    if pairs := options.pop("nullstr_in", None):
        options["nullstr"] = _markers_by_column(options.get("nullstr", []), pairs)
    for name in ("bloom_filter", "blob"):
        if options.pop(f"no_{name}", False):
            options.setdefault(name, [])
    return options


def _given(group: list[Option], flags: Mapping[str, Any]) -> dict[str, Any]:
    names = {option.name for option in group}
    return {name: value for name, value in flags.items() if name in names and value is not None}


def _markers_by_column(everywhere: Sequence[str], pairs: Sequence[tuple[str, str]]) -> dict[str, list[str]]:
    """In SQL a column that is named does not get the markers of `*`, so each is given them too."""
    markers = {OTHERS: list(everywhere)} if everywhere else {}
    for column, marker in pairs:
        markers.setdefault(column, list(everywhere)).append(marker)
    return markers
