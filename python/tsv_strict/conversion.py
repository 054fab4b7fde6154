"""`tsv_strict_convert` as a Python function."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from tsv_strict import statement
from tsv_strict.connection import connect
from tsv_strict.interrupts import run_interruptibly
from tsv_strict.statement import Row, StrPath
from tsv_strict.storage import register_s3


def convert(
    sources: StrPath | Iterable[StrPath],
    target: StrPath,
    *,
    config: Mapping[str, Any] | None = None,
    storage_options: Mapping[str, Any] | None = None,
    **options: Any,
) -> list[Row]:
    """Write `sources`, which are files or globs, as Parquet, and return a summary row for each file written.

    `options` are those of `tsv_strict_convert`, `config` is DuckDB's settings, and `storage_options` go to s3fs.
    """
    paths = statement.as_paths(sources)
    with connect(config=config) as connection:
        register_s3(connection, [*paths, target, *options.values()], storage_options)
        return run_interruptibly(connection, statement.convert(paths, os.fspath(target), options))
