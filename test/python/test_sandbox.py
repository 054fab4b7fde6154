"""With external access off, no function or option reaches past `allowed_directories`."""

import sys
from pathlib import Path

import duckdb
import pytest

READS = [
    "FROM read_tsv_strict({})",
    "FROM read_tsv_strict(['{inside}/in.tsv', {}])",
    "FROM tsv_strict_profile({})",
    "FROM tsv_strict_files({})",
    "FROM tsv_strict_convert({}, '{inside}/out.parquet')",
]
WRITES = [
    "FROM tsv_strict_convert('{inside}/in.tsv', {})",
    "FROM tsv_strict_convert('{inside}/in.tsv', '{inside}/out.parquet', csv_copy := {})",
    "FROM tsv_strict_convert('{inside}/in.tsv', '{inside}/out.parquet', rejects := {})",
    "COPY (SELECT 1 AS n) TO {} (FORMAT tsv_strict_parquet)",
    "COPY (SELECT 1 AS n) TO '{inside}/out.parquet' (FORMAT tsv_strict_parquet, CSV_COPY {})",
]


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def run(connection, tmp_path):
    inside = (tmp_path / "inside").as_posix()
    for folder in ["inside", "outside"]:
        Path(folder).mkdir()
        Path(folder, "in.tsv").write_text("n\n1\n")
    connection.execute(f"SET allowed_directories = ['{inside}']; SET enable_external_access = false")
    return lambda statement, path: connection.execute(
        statement.format(f"'{tmp_path}/{path}'", inside=inside)
    ).fetchall()


def assert_refused(run, statement, path):
    before = files()
    with pytest.raises(duckdb.PermissionException):
        run(statement, path)
    assert files() == before


@pytest.mark.parametrize("statement", READS)
def test_reading_inside_works(run, statement):
    assert run(statement, "inside/in.tsv")


@pytest.mark.parametrize("statement", WRITES)
def test_writing_inside_works(run, statement):
    run(statement, "inside/new")

    assert Path("inside/new").stat().st_size > 0


@pytest.mark.parametrize("statement", READS)
@pytest.mark.parametrize("path", ["outside/in.tsv", "outside/none.tsv", "outside/*.tsv", "inside/../outside/in.tsv"])
def test_reading_outside_is_refused_whether_or_not_the_file_exists(run, statement, path):
    assert_refused(run, statement, path)


@pytest.mark.parametrize("statement", WRITES)
@pytest.mark.parametrize("path", ["outside/new", "outside/in.tsv", "inside/../outside/new"])
def test_writing_outside_is_refused(run, statement, path):
    assert_refused(run, statement, path)


@pytest.mark.parametrize("folder", ["outside/", "missing/"])
def test_converting_to_a_folder_outside_is_refused(run, folder):
    assert_refused(run, WRITES[0], folder)


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
@pytest.mark.parametrize("statement", READS + WRITES)
def test_a_link_does_not_lead_outside(run, statement):
    Path("inside/link").symlink_to(Path("outside").absolute())

    assert_refused(run, statement, "inside/link/in.tsv")


@pytest.mark.parametrize(
    "statement",
    [
        "FROM tsv_strict_verify('{inside}/in.tsv', {})",
        "FROM tsv_strict_convert('{inside}/in.tsv', {}, filename := true, partition_by := 'n')",
    ],
)
@pytest.mark.parametrize("folder", ["outside", "inside/../outside/"])
def test_a_data_set_outside_is_refused(run, statement, folder):
    assert_refused(run, statement, folder)


def test_a_data_set_may_be_the_allowed_folder_itself(run):
    run("FROM tsv_strict_convert('{inside}/in.tsv', {}, filename := true, partition_by := 'n')", "inside")

    assert run("SELECT bool_and(ok) FROM tsv_strict_verify('{inside}/in.tsv', {}, filename := true)", "inside") == [
        (True,)
    ]
