"""The subcommands. Each is one SQL statement and one way to show its rows."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import click
import duckdb

from tsv_strict import statement
from tsv_strict.cli import flags, output, paths
from tsv_strict.cli.progress import run_with_progress
from tsv_strict.connection import connect
from tsv_strict.statement import Row, Statement
from tsv_strict.storage import register_s3

COMMON = [*flags.SETTINGS, flags.JSON]


def _files(metavar: str = "SOURCE...") -> click.Argument:
    return click.Argument(["files"], metavar=metavar, nargs=-1, required=True)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="tsv_strict", message="%(prog)s %(version)s")
def main() -> None:
    """Turn TSV into Parquet, typing each column from every cell.

    A source is a file, a glob, an s3:// address, or - for standard input.
    """


@main.command(params=[_files("SOURCE... TARGET"), *flags.READER, *flags.WRITER, *COMMON, flags.QUIET])
def convert(files: Sequence[str], as_json: bool, **given: Any) -> None:
    """Write the sources as Parquet.

    They merge into the file TARGET, or with - go to standard output. If TARGET is a folder, written with a last /, each
    gets a file of its own there, all with one schema.
    """
    sources, last = paths.sources_and_last(files, "TARGET")
    target = paths.target(last)
    outputs = [path for path in (target, given["csv_copy"]) if path]
    stream = sys.stderr if any(map(paths.is_standard_output, outputs)) else sys.stdout
    rows = _run(statement.convert(sources, target, flags.sql_options(given)), files, given)
    if as_json:
        output.show_json(rows, stream)
    elif not given["quiet"]:
        output.show_conversion(rows, stream)


@main.command(params=[_files(), *flags.READER, *COMMON])
def describe(files: Sequence[str], as_json: bool, **given: Any) -> None:
    """Show each column's name and type."""
    rows = _run(statement.describe(paths.sources(files), flags.sql_options(given)), files, given)
    (output.show_json if as_json else output.show_schema)(rows, sys.stdout)


@main.command(params=[_files(), *flags.READER, *COMMON])
def profile(files: Sequence[str], as_json: bool, **given: Any) -> None:
    """Show why each column has its type."""
    rows = _run(statement.profile(paths.sources(files), flags.sql_options(given)), files, given)
    (output.show_json if as_json else output.show_profile)(rows, sys.stdout)


def _run(query: Statement, files: Sequence[str], given: Mapping[str, Any]) -> list[Row]:
    try:
        with connect(config=flags.settings(given)) as connection:
            register_s3(connection, [*files, *given.values()])
            return run_with_progress(connection, query, given.get("quiet", False))
    except duckdb.Error as error:
        raise click.ClickException(output.error_message(error)) from error
