"""Finding the extension and loading it into DuckDB."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import duckdb

# Counted from the end of the file: the footer's 32-byte field that names the DuckDB version.
_VERSION_FIELD = -352


class LoadError(duckdb.Error):
    """The extension cannot be loaded. The message says what to do."""


def extension_path() -> Path:
    """The extension in this package, or the file that TSV_STRICT_EXTENSION names."""
    bundled = Path(__file__).with_name("tsv_strict.duckdb_extension")
    return Path(os.environ.get("TSV_STRICT_EXTENSION") or bundled).absolute()


def connect(
    database: str | Path = ":memory:", *, read_only: bool = False, config: Mapping[str, Any] | None = None
) -> duckdb.DuckDBPyConnection:
    """As `duckdb.connect`, with unsigned extensions allowed and this one loaded."""
    connection = duckdb.connect(database, read_only, {"allow_unsigned_extensions": True, **(config or {})})
    try:
        load(connection)
    except duckdb.Error:
        connection.close()
        raise
    return connection


def load(connection: duckdb.DuckDBPyConnection) -> None:
    """Load the extension into a connection that was opened with `allow_unsigned_extensions`."""
    path = extension_path()
    if not path.is_file():
        raise LoadError(f"There is no extension at {path}. In a checkout, run `make release` to build it.")
    [(running, unsigned)] = connection.execute(
        "SELECT version(), current_setting('allow_unsigned_extensions')"
    ).fetchall()
    if running != (wanted := _built_for(path)):
        raise LoadError(
            f"This build of tsv_strict loads only in DuckDB {wanted}, and this is DuckDB {running}. "
            f"Run: pip install duckdb=={wanted.removeprefix('v')}"
        )
    if not unsigned:
        raise LoadError(
            "tsv_strict is not signed, and DuckDB can allow that only when a database is opened. Use "
            "tsv_strict.connect(), or duckdb.connect(config={'allow_unsigned_extensions': True})."
        )
    connection.load_extension(str(path))


def _built_for(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(_VERSION_FIELD, os.SEEK_END)
        return file.read(32).rstrip(b"\0").decode(errors="replace")
