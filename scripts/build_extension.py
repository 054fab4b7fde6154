"""Compile the crate and lay the extension out under build/<profile>/."""

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from append_footer import append_footer, platform
from versions import DUCKDB_VERSION, ROOT

FILE_NAME = "tsv_strict.duckdb_extension"
# DuckDB's CI builds for both kinds of Mac on one, and names the target in OSX_BUILD_ARCH.
MAC_TARGETS = {"x86_64": "x86_64-apple-darwin", "arm64": "aarch64-apple-darwin"}


def compile_library(profile: str) -> Path:
    """Cargo reports where the library is, which depends on the system and on the user's Cargo settings."""
    if not shutil.which("cargo"):
        sys.exit("Building tsv_strict needs Rust, and there is no `cargo` on PATH. Install it from https://rustup.rs.")
    command = ["cargo", "build", "--locked", "--lib", "--message-format=json-render-diagnostics"]
    command += ["--profile", "dev" if profile == "debug" else profile]
    if arch := os.environ.get("OSX_BUILD_ARCH"):
        command += ["--target", MAC_TARGETS[arch]]
    cargo = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=False)
    if cargo.returncode:
        sys.exit(cargo.returncode)
    return next(
        Path(name)
        for message in map(json.loads, cargo.stdout.splitlines())
        if message["reason"] == "compiler-artifact" and message["target"]["name"] == "tsv_strict"
        for name in message["filenames"]
        if name.endswith((".so", ".dylib", ".dll"))
    )


def lay_out(library: Path, folder: Path) -> None:
    append_footer(
        library,
        folder / FILE_NAME,
        folder / "extension" / "tsv_strict" / FILE_NAME,  # where DuckDB's CI looks
        folder / "repository" / f"v{DUCKDB_VERSION}" / platform() / FILE_NAME,  # where INSTALL looks
    )


def build(profile: str) -> Path:
    library = compile_library(profile)
    folder = ROOT / "build" / profile
    lay_out(library, folder)
    if profile == "release":
        append_footer(library, ROOT / "python" / "tsv_strict" / FILE_NAME)  # where an editable install looks
    return folder / FILE_NAME


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("profile", help="debug, or the name of a Cargo profile")
    print(f"Built {build(parser.parse_args().profile).relative_to(ROOT)} for DuckDB {DUCKDB_VERSION}")
