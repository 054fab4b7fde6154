"""pip's routes, each into a new environment outside the checkout."""

import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from pyarrow import parquet

from versions import DUCKDB_VERSION, ROOT

USE = """
import duckdb, tsv_strict
connection = tsv_strict.connect()
connection.execute("LOAD tsv_strict")
print(duckdb.__version__, tsv_strict.extension_path())
"""
AS_A_USER = {name: value for name, value in os.environ.items() if name not in ("TSV_STRICT_EXTENSION", "PYTHONPATH")}


@pytest.fixture
def programs(tmp_path):
    venv.create(tmp_path / "env", with_pip=True)
    return tmp_path / "env" / ("Scripts" if sys.platform == "win32" else "bin")


def assert_works(programs):
    version, extension = subprocess.check_output([programs / "python", "-c", USE], env=AS_A_USER, text=True).split(
        " ", 1
    )
    assert version == DUCKDB_VERSION
    assert Path(extension).is_relative_to(programs.parent)
    command = [programs / "tsv-strict", "convert", ROOT / "examples/variants.tsv", "variants.parquet"]
    subprocess.run(command, env=AS_A_USER, check=True)
    assert parquet.read_metadata("variants.parquet").num_rows == 500


def test_a_wheel_built_from_the_checkout(programs):
    subprocess.run([programs / "pip", "wheel", "--no-deps", ROOT], env=AS_A_USER, check=True)
    [wheel] = Path().glob("tsv_strict-*-py3-none-*.whl")
    assert not wheel.stem.endswith("-any")
    subprocess.run([programs / "pip", "install", wheel], env=AS_A_USER, check=True)
    assert_works(programs)


def test_a_git_url(programs):
    # TSV_STRICT_EXTENSION stays set, which spares the clone a cold build. The test above compiles.
    subprocess.run([programs / "pip", "install", f"git+{ROOT.as_uri()}"], check=True)
    assert_works(programs)
