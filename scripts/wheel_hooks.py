"""Hatchling hooks that put the extension in the wheel and pin the DuckDB that can load it."""

import os
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.tags import platform_tags

# Hatchling loads this file by path, without its folder on sys.path.
sys.path.insert(0, str(Path(__file__).parent))

from build_extension import FILE_NAME, build
from versions import DUCKDB_VERSION, EXTENSION_VERSION

DUCKDB = f"duckdb=={DUCKDB_VERSION}"


class VersionsFromCargo(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        metadata["version"] = EXTENSION_VERSION
        metadata["dependencies"] = [DUCKDB, *self.config["other-dependencies"]]


class BundleExtension(BuildHookInterface):  # type: ignore[type-arg]
    def dependencies(self) -> list[str]:
        return [DUCKDB]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return  # It uses whatever `make release` last built.
        extension = os.environ.get("TSV_STRICT_EXTENSION") or str(build("release"))
        build_data["force_include"][extension] = f"tsv_strict/{FILE_NAME}"
        build_data["pure_python"] = False
        # The extension links to no Python, so one wheel serves every version.
        build_data["tag"] = f"py3-none-{next(iter(platform_tags()))}"
