"""Hatchling hooks that put a build for each listed DuckDB in the wheel, and allow only those versions."""

import os
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.tags import platform_tags

# Hatchling loads this file by path, without its folder on sys.path.
sys.path.insert(0, str(Path(__file__).parent))

from build_extension import PACKAGED_REPOSITORY, build_repository, in_repository
from versions import BINDINGS, EXTENSION_VERSION, ROOT, duckdb_requirement

DUCKDB = duckdb_requirement(BINDINGS)


class VersionsFromCargo(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        metadata["version"] = EXTENSION_VERSION
        metadata["dependencies"] = [DUCKDB, *self.config["other-dependencies"]]


class BundleExtension(BuildHookInterface):  # type: ignore[type-arg]
    def dependencies(self) -> list[str]:
        return [DUCKDB]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return  # It uses what `make release` has built.
        repository = Path(
            os.environ.get("TSV_STRICT_REPOSITORY") or build_repository(ROOT / "build/release/repository")
        )
        for file in map(in_repository, BINDINGS):
            build_data["force_include"][str(repository / file)] = f"{PACKAGED_REPOSITORY}/{file.as_posix()}"
        build_data["pure_python"] = False
        # The extension links to no Python, so one wheel serves every version.
        build_data["tag"] = f"py3-none-{next(iter(platform_tags()))}"
