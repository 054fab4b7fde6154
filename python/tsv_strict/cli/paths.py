"""The arguments that name files."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import click

STANDARD_OUTPUT = "/dev/stdout"
TEXT_ENDINGS = {".tsv", ".tab", ".txt", ".csv", ".psv", ".vcf", ".bed", ".gtf", ".gff", ".gff3", ".sam", ".maf", ".gct"}
COMPRESSED_ENDINGS = {".gz", ".bgz", ".zst", ".bz2", ".xz"}


def sources(arguments: Sequence[str]) -> list[str]:
    return ["/dev/stdin" if argument == "-" else argument for argument in arguments]


def sources_and_last(arguments: Sequence[str], last_name: str) -> tuple[list[str], str]:
    *first, last = arguments
    if not first:
        raise click.UsageError(f"Missing argument '{last_name}'. It comes last, after the sources.")
    return sources(first), last


def target(argument: str) -> str:
    if _is_named_like_an_input(argument):
        raise click.UsageError(
            f"The last argument is the target, and {argument!r} is named like an input. "
            "Add a Parquet file, or a folder with a last /, after the sources."
        )
    path = STANDARD_OUTPUT if argument == "-" else argument
    if is_standard_output(path) and sys.stdout.isatty():
        raise click.UsageError("Parquet is not for a terminal. Name a file, or redirect standard output.")
    return path


def with_a_target(arguments: Sequence[str]) -> list[str]:
    """The arguments that convert these sources: a local file to a Parquet file beside it, others into `parquet/`."""
    first = Path(arguments[0])
    if len(arguments) == 1 and first.is_file():
        plain = first.with_suffix("") if first.suffix.lower() in COMPRESSED_ENDINGS else first
        last = str(plain.with_suffix(".parquet"))
    else:
        last = "parquet/"
    # A name that starts with a dash would be taken for a flag.
    return [f"./{path}" if path.startswith("-") and path != "-" else path for path in [*arguments, last]]


def rejects_beside(target: str) -> str:
    """Outside a target folder, and with an ending that `*.tsv` does not match."""
    return f"{target.removesuffix('/').removesuffix('.parquet')}.rejects.csv"


def is_standard_output(path: str) -> bool:
    try:
        return os.path.samestat(Path(path).stat(), os.fstat(sys.stdout.fileno()))
    except OSError:
        return False


def _is_named_like_an_input(path: str) -> bool:
    name = Path(path.lower())
    if path.endswith(("/", os.sep)):
        return False
    # Some people name the codec: part.parquet.gz.
    return name.suffix in TEXT_ENDINGS or (name.suffix in COMPRESSED_ENDINGS and not name.stem.endswith(".parquet"))
