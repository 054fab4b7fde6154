"""s3:// for the connections that this package opens itself."""

from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from typing import Any

import duckdb


def register_s3(
    connection: duckdb.DuckDBPyConnection, paths: Iterable[object], storage_options: Mapping[str, Any] | None = None
) -> None:
    """Serve s3:// through s3fs, if a path needs it. Without s3fs, DuckDB turns to its httpfs extension."""
    if any(str(path).startswith("s3://") for path in paths) and (storage_options or find_spec("s3fs")):
        from s3fs import S3FileSystem

        # s3fs shares instances within a process, and a cached listing would hide what other processes wrote.
        connection.register_filesystem(S3FileSystem(**{"use_listings_cache": False, **(storage_options or {})}))
