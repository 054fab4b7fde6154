"""The build's by-products: versions, the local repository, the demo and the community entry."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
import yaml
from packaging.requirements import Requirement
from pyarrow import parquet

import build_extension
import tsv_strict
from versions import BINDINGS, EXTENSION_VERSION, ROOT, duckdb_requirement, locked_bindings

posix = pytest.mark.skipif(sys.platform == "win32", reason="runs make in a bare environment")


@pytest.mark.parametrize("versions", [list(BINDINGS), ["2.0.1"], ["2.0.0", "2.0.2", "2.1.0"]])
def test_the_wheel_allows_exactly_the_listed_versions(versions):
    released = ["1.5.6", "2.0.0", "2.0.1", "2.0.2", "2.0.3", "2.1.0", "2.1.1", "3.0.0", *BINDINGS]
    assert set(Requirement(duckdb_requirement(versions)).specifier.filter(released)) == set(versions)


def test_the_lock_file_has_the_oldest_duckdb():
    assert locked_bindings() == next(iter(BINDINGS.values()))


def make(*arguments, **variables):
    """In a copy of what the Makefile reads, and free of the `make` that may be running this test."""
    shutil.copytree(ROOT / "scripts", "scripts", dirs_exist_ok=True)
    for name in ("Makefile", "Cargo.toml", "pyproject.toml"):
        shutil.copy(ROOT / name, ".")
    environment = {"PATH": os.environ["PATH"], **variables}
    return subprocess.run(["make", *arguments], env=environment, capture_output=True, text=True, check=False)


@posix
def test_make_builds_for_the_newest_duckdb_or_the_one_that_was_chosen():
    oldest, *_, newest = BINDINGS
    assert f"build_extension.py release {newest}" in make("--dry-run", "release").stdout
    assert f"build_extension.py release {oldest}" in make("--dry-run", "release", f"DUCKDB={oldest}").stdout
    assert make("set_duckdb_version", DUCKDB_GIT_VERSION=f"v{oldest}").returncode == 0
    refused = make("set_duckdb_version", DUCKDB_GIT_VERSION="v1.5.6")
    assert refused.returncode != 0
    assert "not v1.5.6" in refused.stderr
    assert f"build_extension.py release {oldest}" in make("--dry-run", "release").stdout


@posix
def test_make_passes_over_a_python_that_is_too_old():
    Path("bin").mkdir()
    for name in ("python3", "python"):
        Path("bin", name).symlink_to(shutil.which("false"))
    Path("bin/python3.14").symlink_to(sys.executable)
    path = os.pathsep.join([str(Path("bin").resolve()), os.environ["PATH"]])
    assert (
        "python3.14 -m venv build/venv" in make("--dry-run", "configure_ci", PATH=path, LINUX_CI_IN_DOCKER="1").stdout
    )


def test_install_from_the_local_repository_then_a_bare_load(tmp_path):
    library = tmp_path / "library"
    library.write_bytes(tsv_strict.extension_path().read_bytes()[:-512])
    build_extension.lay_out(library, duckdb.__version__, tmp_path / "release")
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


def test_the_demo_takes_a_table_with_other_columns():
    Path("gwas.txt").write_text("MarkerName\tCHR\tPOS\nrs1\t2\t100\nrs2\t6\t98\n")
    subprocess.run([sys.executable, ROOT / "examples/demo.py", "gwas.txt", "out"], check=True)
    assert parquet.read_table("out/gwas.parquet")["POS"].to_pylist() == [100, 98]


def test_the_community_entry_has_our_version_and_a_working_example(connection):
    entry = yaml.safe_load((ROOT / "extension_config/description.yml").read_text())
    assert entry["extension"]["version"] == EXTENSION_VERSION
    connection.execute(entry["docs"]["hello_world"])
    assert connection.execute("FROM 'scores.parquet'").fetchall() == [("007", 1.0), ("12", 0.5)]
