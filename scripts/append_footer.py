"""Make a shared library loadable by appending the footer that DuckDB checks."""

import argparse
import os
from pathlib import Path

from versions import EXTENSION_VERSION, listed

FIELD_BYTES = 32
SIGNATURE_BYTES = 256


def platform() -> str:
    """DuckDB's name for the target platform. Cross builds give it in DUCKDB_PLATFORM."""
    if name := os.environ.get("DUCKDB_PLATFORM"):
        return name
    # Imported late: pip loads this file before it has installed the build's DuckDB.
    import duckdb

    return str(duckdb.execute("PRAGMA platform").fetchall()[0][0])


def footer(duckdb_version: str) -> bytes:
    fields = ["", "", "", "C_STRUCT_UNSTABLE", f"v{EXTENSION_VERSION}", f"v{duckdb_version}", platform(), "4"]
    return b"".join(field.encode().ljust(FIELD_BYTES, b"\0") for field in fields) + bytes(SIGNATURE_BYTES)


def append_footer(library: Path, duckdb_version: str, *targets: Path) -> None:
    extension = library.read_bytes() + footer(duckdb_version)
    for target in targets:
        target.parent.mkdir(parents=True, exist_ok=True)
        # Writing in place would crash any process that has the earlier build loaded.
        partial = target.with_suffix(".partial")
        partial.write_bytes(extension)
        partial.replace(target)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="for example target/release/libtsv_strict.so")
    parser.add_argument("duckdb", type=listed, help="the version of DuckDB that it was compiled for")
    parser.add_argument("target", type=Path, help="DuckDB loads it only under the name tsv_strict.duckdb_extension")
    arguments = parser.parse_args()
    append_footer(arguments.library, arguments.duckdb, arguments.target)
