"""The three subcommands. Each is one SQL statement and one way to show its rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import click
import duckdb

from tsv_strict import statement
from tsv_strict.cli import flags, output
from tsv_strict.cli.progress import run_with_progress
from tsv_strict.connection import connect
from tsv_strict.statement import Row, Statement
from tsv_strict.storage import register_s3


def _paths(_context: click.Context, _parameter: click.Parameter, sources: Sequence[str]) -> list[str]:
    return ["/dev/stdin" if source == "-" else source for source in sources]


SOURCES = click.Argument(["sources"], nargs=-1, required=True, callback=_paths)
COMMON = [*flags.SETTINGS, flags.JSON]


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="tsv_strict", message="%(prog)s %(version)s")
def main() -> None:
    """Turn TSV into Parquet, typing each column from every cell.

    A source is a file, a glob, an s3:// address, or - for standard input.
    """


@main.command(params=[SOURCES, click.Argument(["target"]), *flags.READER, *flags.WRITER, *COMMON])
def convert(sources: list[str], target: str, as_json: bool, **given: Any) -> None:
    """Write the sources as Parquet.

    They merge into the file TARGET. If TARGET is a folder, written with a last /, each gets a file of its own there,
    all with one schema.
    """
    if target == "-":
        raise click.BadParameter("Parquet cannot go to standard output; name a file.", param_hint="TARGET")
    paths = [*sources, target, given["csv_copy"] or ""]
    rows = _run(statement.convert(sources, target, flags.sql_options(given)), paths, given)
    (output.show_json if as_json else output.show_conversion)(rows)


@main.command(params=[SOURCES, *flags.READER, *COMMON])
def describe(sources: list[str], as_json: bool, **given: Any) -> None:
    """Show each column's name and type."""
    rows = _run(statement.describe(sources, flags.sql_options(given)), sources, given)
    (output.show_json if as_json else output.show_schema)(rows)


@main.command(params=[SOURCES, *flags.READER, *COMMON])
def profile(sources: list[str], as_json: bool, **given: Any) -> None:
    """Show why each column has its type."""
    rows = _run(statement.profile(sources, flags.sql_options(given)), sources, given)
    (output.show_json if as_json else output.show_profile)(rows)


def _run(query: Statement, paths: Sequence[str], given: Mapping[str, Any]) -> list[Row]:
    try:
        with connect(config=flags.settings(given)) as connection:
            register_s3(connection, paths)
            return run_with_progress(connection, query)
    except duckdb.Error as error:
        raise click.ClickException(output.error_message(error)) from error
