import os
from pathlib import Path

import pytest

import tsv_strict
from versions import ROOT

# Absolute, because tests and the processes that they start run in other folders.
os.environ["TSV_STRICT_EXTENSION"] = str(
    Path(os.environ.get("TSV_STRICT_EXTENSION") or ROOT / "build/release/tsv_strict.duckdb_extension").resolve()
)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def connection():
    with tsv_strict.connect(config={"autoinstall_known_extensions": False}) as connection:
        yield connection
