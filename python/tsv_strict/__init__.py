"""TSV to Parquet in DuckDB, with each column typed from every cell."""

from tsv_strict.connection import LoadError, connect, extension_path, load

__all__ = ["LoadError", "connect", "extension_path", "load"]
