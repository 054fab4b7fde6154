"""The version of the extension, and the versions of DuckDB that it is built for."""

import argparse
import itertools
import sys
import tomllib
from collections.abc import Iterable
from pathlib import Path

# Each DuckDB that we build for, oldest first, with the libduckdb-sys that has its API. A build loads in one only.
# Cargo.lock stays on the oldest, so that a call which that one lacks does not compile.
BINDINGS = {
    "2.0.0": "1.20000.1",
    "2.0.1": "1.20001.0",
}

ROOT = Path(__file__).resolve().parent.parent
MANIFEST = (ROOT / "Cargo.toml").read_text(encoding="utf-8")
EXTENSION_VERSION: str = tomllib.loads(MANIFEST)["package"]["version"]


def listed(version: str) -> str:
    """`version` without the `v` of a tag. Exits if we do not build for it."""
    if (number := version.removeprefix("v")) not in BINDINGS:
        sys.exit(
            f"tsv_strict builds for DuckDB {', '.join(BINDINGS)}, not {version}. scripts/versions.py has the list."
        )
    return number


def locked_bindings() -> str:
    packages = tomllib.loads((ROOT / "Cargo.lock").read_text(encoding="utf-8"))["package"]
    return str(next(package["version"] for package in packages if package["name"] == "libduckdb-sys"))


def duckdb_requirement(versions: Iterable[str]) -> str:
    """pip has no "one of these", so this is a range less the gaps. DuckDB has never had a tenth patch or minor."""
    wanted = sorted(tuple(map(int, version.split("."))) for version in versions)
    oldest = wanted[0]
    newest = wanted[-1]
    gaps = [each for each in itertools.product(range(10), repeat=3) if oldest < each < newest and each not in wanted]
    clauses = [(">=", oldest), ("<=", newest), *(("!=", gap) for gap in gaps)]
    return "duckdb" + ",".join(sign + ".".join(map(str, version)) for sign, version in clauses)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Print the versions of DuckDB that we build for, oldest first.")
    parser.add_argument("version", nargs="?", type=listed, help="print only this one, and fail if it is not listed")
    print(parser.parse_args().version or " ".join(BINDINGS))
