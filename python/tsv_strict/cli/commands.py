"""The subcommands. Each is one SQL statement and one way to show its rows."""

import shlex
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
    outputs = [path for path in (target, given["csv_copy"], given["rejects"]) if path]
    stream = sys.stderr if any(map(paths.is_standard_output, outputs)) else sys.stdout
    rows = _run(statement.convert(sources, target, flags.sql_options(given)), files, given)
    if as_json:
        output.show_json(rows, stream)
    elif not given["quiet"]:
        output.show_conversion(rows, stream)
        output.show_notes(rows)


@main.command(params=[_files(), *flags.READER, flags.SORT_KEY, *COMMON])
def describe(files: Sequence[str], as_json: bool, **given: Any) -> None:
    """Show each column's name and type."""
    query = statement.describe(paths.sources(files), flags.sql_options(given))
    rows = _run(query, files, given, print_notes=not as_json)
    (output.show_json if as_json else output.show_schema)(rows, sys.stdout)


@main.command(params=[_files(), *flags.READER, flags.SORT_KEY, *COMMON])
@click.option("--problems", is_flag=True, help="Show only the columns that have a problem.")
@click.option("--suggest", is_flag=True, help="Print only a command that converts with all the advice that is safe.")
def profile(files: Sequence[str], problems: bool, suggest: bool, as_json: bool, **given: Any) -> None:
    """Show why each column has its type."""
    if suggest and (problems or as_json):
        raise click.UsageError("--suggest prints only a command, so it takes neither --problems nor --json.")
    rows = _run(statement.profile(paths.sources(files), flags.sql_options(given)), files, given)
    shown = [row for row in rows if row["has_problem"] or not problems]
    if suggest:
        *sources, target = paths.with_a_target(files)
        rejects = ["--rejects", paths.rejects_beside(target)] if given["max_rejects"] else []
        command = shlex.join(["tsv-strict", "convert", *sources, target, *rejects])
        click.echo(f"{command} {rows[0]['suggested_options'] if rows else ''}".rstrip())
    elif as_json:
        output.show_json(shown, sys.stdout)
    else:
        output.show_profile(shown, sys.stdout)
        output.show_notes(rows)


@main.command(params=[_files(), *flags.READER, *COMMON, flags.QUIET])
@click.option("--limit", type=click.IntRange(1, 100_000), default=20, help="Show this many faults, not 20.")
def check(files: Sequence[str], limit: int, as_json: bool, **given: Any) -> None:
    """Find every bad row in one pass, and exit with 1 if there is any."""
    kinds = _run(statement.check(paths.sources(files), flags.sql_options(given), limit), files, given)
    by_place = {fault.pop("ordinality"): fault for kind in kinds for fault in kind["first"]}
    faults = [by_place[place] for place in sorted(by_place)[:limit]]
    if as_json:
        output.show_json(faults, sys.stdout)
    elif faults and not given["quiet"]:
        output.show_faults(faults, sys.stdout)
    if total := sum(kind["count"] for kind in kinds):
        counts = ", ".join(f"{kind['count']:,} {kind['kind']}" for kind in kinds)
        more = "; for more of them, raise --limit" if total > limit else ""
        raise click.ClickException(f"{total:,} {'fault' if total == 1 else 'faults'}: {counts}{more}")


@main.command(params=[_files("SOURCE... PARQUET"), *flags.READER, *COMMON, flags.QUIET])
def verify(files: Sequence[str], as_json: bool, **given: Any) -> None:
    """Prove that Parquet holds what the sources do, or exit with 1.

    PARQUET is a file, a folder or a quoted glob. Give the flags with which the sources were read.
    """
    query = statement.verify(*paths.sources_and_last(files, "PARQUET"), flags.sql_options(given))
    rows = _run(query, files, given, print_notes=not (as_json or given["quiet"]))
    if as_json:
        output.show_json(rows, sys.stdout)
    elif not given["quiet"]:
        output.show_findings(rows, sys.stdout)
    if not all(row["ok"] for row in rows):
        raise click.ClickException(f"{files[-1]} differs from the sources")


def _run(query: Statement, files: Sequence[str], given: Mapping[str, Any], print_notes: bool = False) -> list[Row]:
    """`print_notes` is for a query whose rows do not hold the notes."""
    config = {**flags.settings(given), "tsv_strict_notation": "flags", "tsv_strict_print_notes": print_notes}
    try:
        with connect(config=config) as connection:
            register_s3(connection, [*files, *given.values()])
            return run_with_progress(connection, query, given.get("quiet", False))
    except duckdb.Error as error:
        raise click.ClickException(output.error_message(error)) from error
