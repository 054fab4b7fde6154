"""TSV to Parquet in DuckDB, with each column typed from every cell."""

from tsv_strict.connection import LoadError, connect, extension_path, load
from tsv_strict.conversion import convert

__all__ = ["LoadError", "connect", "convert", "extension_path", "load"]
