"""The versions of the extension and of its DuckDB, both of which Cargo.toml decides."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
_MANIFEST = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))


def duckdb_of(neo_pin: str) -> str:
    """duckdb-neo spells DuckDB's version in its own minor number: 0.20103.x is DuckDB 2.1.3."""
    number = int(neo_pin.split(".")[1])
    return f"{number // 10_000}.{number // 100 % 100}.{number % 100}"


EXTENSION_VERSION: str = _MANIFEST["package"]["version"]
DUCKDB_VERSION = duckdb_of(_MANIFEST["dependencies"]["duckdb-neo"]["version"])

if __name__ == "__main__":
    print(DUCKDB_VERSION)
