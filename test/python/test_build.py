"""The build's by-products: versions, the local repository, the demo and the community entry."""

import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
import yaml
from pyarrow import parquet

import build_extension
import tsv_strict
from versions import EXTENSION_VERSION, ROOT, duckdb_of


@pytest.mark.parametrize(
    ("pin", "version"), [("=0.20000.1", "2.0.0"), ("=0.20001.0", "2.0.1"), ("0.21103.4", "2.11.3")]
)
def test_the_neo_pin_gives_the_duckdb_version(pin, version):
    assert duckdb_of(pin) == version


def test_install_from_the_local_repository_then_a_bare_load(tmp_path):
    library = tmp_path / "library"
    library.write_bytes(tsv_strict.extension_path().read_bytes()[:-512])
    build_extension.lay_out(library, tmp_path / "release")
    assert Path("release/extension/tsv_strict/tsv_strict.duckdb_extension").is_file()
    with duckdb.connect(config={"allow_unsigned_extensions": True}) as connection:
        connection.execute("SET extension_directories = [?]", [str(tmp_path / "installed")])
        connection.execute("INSTALL tsv_strict FROM './release/repository'; LOAD tsv_strict")
        loaded = "SELECT loaded, extension_version FROM duckdb_extensions() WHERE extension_name = 'tsv_strict'"
        assert connection.execute(loaded).fetchall() == [(True, f"v{EXTENSION_VERSION}")]


def test_the_demo_prints_the_schema_and_the_sizes():
    source = shutil.copy(ROOT / "examples/variants.tsv", "it's $HOME.tsv")
    printed = subprocess.check_output([sys.executable, ROOT / "examples/demo.py", source, "out"], text=True)
    target = Path("out/it's $HOME.parquet")
    for expected in ("VARCHAR  sample", "DOUBLE   depth", "500 rows", f"{target.stat().st_size:,} bytes"):
        assert expected in printed
    places = [(row["chrom"], row["pos"]) for row in parquet.read_table(target).to_pylist()]
    assert places == sorted(places)


def test_the_community_entry_has_our_version_and_a_working_example(connection):
    entry = yaml.safe_load((ROOT / "extension_config/description.yml").read_text())
    assert entry["extension"]["version"] == EXTENSION_VERSION
    connection.execute(entry["docs"]["hello_world"])
    assert connection.execute("FROM 'scores.parquet'").fetchall() == [("007", 1.0), ("12", 0.5)]
