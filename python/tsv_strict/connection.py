"""Finding the extension and loading it into DuckDB."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import duckdb

# Counted from the end of the file: the footer's 32-byte field that names the DuckDB version.
_VERSION_FIELD = -352
# A build for each version of DuckDB. It is beside the package, where the shell from `pip install duckdb-cli` looks.
_REPOSITORY = Path(__file__).parent.with_name(".duckdb_extensions")
_SETTINGS = ("tsv_strict_print_notes", "tsv_strict_notation")


class LoadError(duckdb.Error):
    """The extension cannot be loaded. The message says what to do."""


def extension_path() -> Path:
    """The build in this package for the installed DuckDB, or the file that TSV_STRICT_EXTENSION names."""
    if named := os.environ.get("TSV_STRICT_EXTENSION"):
        builds = [path for path in [Path(named).absolute()] if path.is_file()]
    else:
        builds = list(_REPOSITORY.glob("*/*/tsv_strict.duckdb_extension"))
    if not builds:
        raise LoadError(f"There is no extension at {named or _REPOSITORY}. In a checkout, `make release` builds it.")
    by_version = {_built_for(path): path for path in builds}
    running = duckdb.__duckdb_version__  # type: ignore[attr-defined]
    if running not in by_version:
        versions = sorted(by_version, key=lambda version: [part.zfill(4) for part in version.split(".")])
        raise LoadError(
            f"This tsv_strict is built for DuckDB {', '.join(versions)}, and this is DuckDB "
            f"{running}. Run: pip install duckdb=={versions[-1]}"
        )
    return by_version[running]


def connect(
    database: str | Path = ":memory:", *, read_only: bool = False, config: Mapping[str, Any] | None = None
) -> duckdb.DuckDBPyConnection:
    """As `duckdb.connect`, with unsigned extensions allowed, this one loaded, and its notes on standard error."""
    settings = {"allow_unsigned_extensions": True, "tsv_strict_print_notes": True, **(config or {})}
    # DuckDB knows the extension's settings only once that is loaded.
    ours = {name: settings.pop(name) for name in _SETTINGS if name in settings}
    connection = duckdb.connect(database, read_only, settings)
    try:
        load(connection)
        for name, value in ours.items():
            connection.execute(f"SET GLOBAL {name} = ?", [value])
    except duckdb.Error:
        connection.close()
        raise
    return connection


def load(connection: duckdb.DuckDBPyConnection) -> None:
    """Load the extension into a connection that was opened with `allow_unsigned_extensions`."""
    path = extension_path()
    [(unsigned,)] = connection.execute("SELECT current_setting('allow_unsigned_extensions')").fetchall()
    if not unsigned:
        raise LoadError(
            "tsv_strict is not signed, and DuckDB can allow that only when a database is opened. Use "
            "tsv_strict.connect(), or duckdb.connect(config={'allow_unsigned_extensions': True})."
        )
    connection.load_extension(str(path))


def _built_for(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(_VERSION_FIELD, os.SEEK_END)
        return file.read(32).rstrip(b"\0").decode(errors="replace").removeprefix("v")
