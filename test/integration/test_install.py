"""pip's routes, each into a new environment outside the checkout."""

from pathlib import Path

import pytest
from pyarrow import parquet
from user import Environment

from versions import BINDINGS, ROOT

USE = """
import duckdb, tsv_strict
connection = tsv_strict.connect()
connection.execute("LOAD tsv_strict")
print(duckdb.__version__, tsv_strict.extension_path())
"""


def assert_works(environment, duckdb_version):
    version, extension = environment.run("python", "-c", USE).split(" ", 1)
    assert version == duckdb_version
    assert Path(extension).is_relative_to(environment.folder)
    environment.run("tsv-strict", "convert", ROOT / "examples/variants.tsv", "variants.parquet")
    assert parquet.read_metadata("variants.parquet").num_rows == 500


@pytest.mark.parametrize("duckdb_version", BINDINGS)
def test_one_wheel_works_beside_each_duckdb_and_keeps_it(wheel, tmp_path, duckdb_version):
    assert not wheel.stem.endswith("-any")
    environment = Environment(tmp_path / "env")
    environment.install(f"duckdb=={duckdb_version}")
    environment.install(wheel)
    assert_works(environment, duckdb_version)


def test_a_git_url_brings_the_newest_duckdb(repository, tmp_path):
    environment = Environment(tmp_path / "env")
    # The repository spares the clone a cold build. The wheel above is compiled.
    environment.install(f"git+{ROOT.as_uri()}", TSV_STRICT_REPOSITORY=str(repository))
    assert_works(environment, [*BINDINGS][-1])
