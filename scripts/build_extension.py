"""Compile the crate for one version of DuckDB, and lay the extension out under build/<profile>/."""

import argparse
import importlib.metadata
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from append_footer import append_footer, platform
from versions import BINDINGS, MANIFEST, ROOT, listed, locked_bindings

FILE_NAME = "tsv_strict.duckdb_extension"
# The repository inside the wheel. The shell from `pip install duckdb-cli` looks for extensions there too.
PACKAGED_REPOSITORY = ".duckdb_extensions"
# DuckDB's CI builds for both kinds of Mac on one, and names the target in OSX_BUILD_ARCH.
MAC_TARGETS = {"x86_64": "x86_64-apple-darwin", "arm64": "aarch64-apple-darwin"}


def cargo(*arguments: str | Path) -> str:
    if not shutil.which("cargo"):
        sys.exit("Building tsv_strict needs Rust, and there is no `cargo` on PATH. Install it from https://rustup.rs.")
    run = subprocess.run(["cargo", *arguments], cwd=ROOT, stdout=subprocess.PIPE, encoding="utf-8", check=False)
    if run.returncode:
        sys.exit(run.returncode)
    return run.stdout


def manifest_for(duckdb_version: str) -> Path:
    """Cargo.toml, or a copy with its own lock file where Cargo.lock has the bindings of another DuckDB."""
    if BINDINGS[duckdb_version] == locked_bindings():
        return ROOT / "Cargo.toml"
    copy = ROOT / "build" / "manifests" / duckdb_version / "Cargo.toml"
    copy.parent.mkdir(parents=True, exist_ok=True)
    # Under one name, the libraries would overwrite each other, and Cargo would take the wrong one for up to date.
    library = f'[lib]\nname = "tsv_strict_{duckdb_version.replace(".", "_")}"\npath = "../../../src/lib.rs"'
    copy.write_text(MANIFEST.replace("[lib]", library), encoding="utf-8")
    shutil.copy(ROOT / "Cargo.lock", copy.parent)
    cargo("update", "--quiet", "--manifest-path", copy, "libduckdb-sys", "--precise", BINDINGS[duckdb_version])
    return copy


def compile_library(profile: str, duckdb_version: str, command: Sequence[str] = ("build",)) -> Path:
    """Cargo reports where the library is, which depends on the system and on the user's Cargo settings."""
    # All versions share one target folder, and so the builds of their dependencies.
    target_folder = json.loads(cargo("metadata", "--no-deps", "--format-version=1"))["target_directory"]
    arguments = [*command, "--locked", "--lib", "--message-format=json-render-diagnostics"]
    arguments += ["--manifest-path", str(manifest_for(duckdb_version)), "--target-dir", target_folder]
    arguments += ["--profile", "dev" if profile == "debug" else profile]
    if arch := os.environ.get("OSX_BUILD_ARCH"):
        arguments += ["--target", MAC_TARGETS[arch]]
    return next(
        Path(name)
        for message in map(json.loads, cargo(*arguments).splitlines())
        if message["reason"] == "compiler-artifact" and message["target"]["name"].startswith("tsv_strict")
        for name in message["filenames"]
        if name.endswith((".so", ".dylib", ".dll"))
    )


def in_repository(duckdb_version: str) -> Path:
    """Where INSTALL looks, from the root of a repository."""
    return Path(f"v{duckdb_version}", platform(), FILE_NAME)


def lay_out(library: Path, duckdb_version: str, folder: Path) -> None:
    """The repository keeps the builds for other versions. The two single files are the last build."""
    append_footer(
        library,
        duckdb_version,
        folder / FILE_NAME,
        folder / "extension" / "tsv_strict" / FILE_NAME,  # where DuckDB's CI looks
        folder / "repository" / in_repository(duckdb_version),
    )


def build(profile: str, duckdb_version: str) -> Path:
    library = compile_library(profile, duckdb_version)
    folder = ROOT / "build" / profile
    lay_out(library, duckdb_version, folder)
    if profile == "release":
        editable_install = ROOT / "python" / PACKAGED_REPOSITORY
        append_footer(library, duckdb_version, editable_install / in_repository(duckdb_version))
    return folder / FILE_NAME


def build_repository(folder: Path, command: Sequence[str] = ("build",)) -> Path:
    """A release build for each listed version."""
    for version in BINDINGS:
        append_footer(compile_library("release", version, command), version, folder / in_repository(version))
    return folder


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("profile", help="debug, or the name of a Cargo profile")
    parser.add_argument("duckdb", nargs="*", help="versions of DuckDB; by default, the one that this Python has")
    given = parser.parse_args()
    for version in map(listed, given.duckdb or [importlib.metadata.version("duckdb")]):
        print(f"Built {build(given.profile, version).relative_to(ROOT)} for DuckDB {version}")
