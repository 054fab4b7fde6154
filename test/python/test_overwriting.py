"""No output replaces an input, another output or a file of another kind, however its path is spelled."""

import sys
from pathlib import Path

import duckdb
import pytest

CONVERT = "FROM tsv_strict_convert('a.tsv', {})"
WITH_CSV_COPY = {
    "copy": "COPY (FROM read_tsv_strict('{0}', schema_of := 'schema')) TO '{1}' "
    "(FORMAT tsv_strict_parquet, CSV_COPY '{2}')",
    "convert": "FROM tsv_strict_convert('{0}', '{1}', schema_of := 'schema', csv_copy := '{2}')",
}
REJECTS = "'x1/o.parquet', max_rejects := 1, rejects := "


@pytest.fixture(autouse=True)
def files(connection):
    for name in ["a.tsv", "b.tsv", "text.parquet"]:
        Path(name).write_text("k\tn\na\t1\nb\t2\n")
    for name in ["schema", "other", "old.parquet"]:
        connection.execute(CONVERT.format(repr(name))).fetchall()


def assert_refused(connection, statement, words):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    before = contents()
    with pytest.raises(duckdb.InvalidInputException, match=words):
        connection.execute(statement).fetchall()
    assert contents() == before


@pytest.mark.parametrize("statement", WITH_CSV_COPY)
@pytest.mark.parametrize("detour", ["", "z/../", "y/z/../../"])
@pytest.mark.parametrize(
    ("source", "target", "csv_copy", "words"),
    [
        ("a.tsv", "o.parquet", "{}a.tsv", "overwrite the input a.tsv"),
        ("a.tsv", "{}a.tsv", "o.csv", "overwrite the input a.tsv"),
        ("text.parquet", "{}text.parquet", "o.csv", "overwrite the input text.parquet"),
        ("a.tsv", "{}b.tsv", "o.csv", "b.tsv exists and is not Parquet"),
        ("a.tsv", "o.parquet", "{}other", "other, which is Parquet"),
        ("a.tsv", "o.parquet", "{}schema", "overwrite the input schema"),
        ("a.tsv", "same", "{}same", "would both be written"),
        ("a.tsv", "o.parquet", "{}old.parquet", "plain text"),
        ("a.tsv", "o.parquet", "{}x.CSV.GZ", "plain text"),
    ],
)
def test_copy_and_the_conversion_refuse_alike(connection, statement, detour, source, target, csv_copy, words):
    statement = WITH_CSV_COPY[statement].format(source, target.format(detour), csv_copy.format(detour))
    assert_refused(connection, statement, words)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (REJECTS + "'x1/../a.tsv'", "overwrite the input a.tsv"),
        (REJECTS + "'x1/../b.tsv'", "b.tsv, which holds something else"),
        ("'z/../old.parquet', overwrite := false", "exists already"),
        ("'z/../b.tsv', partition_by := 'k'", "is a file"),
    ],
)
def test_a_missing_folder_hides_no_file_from_a_conversion(connection, arguments, words):
    # Dask relies on the plan alone.
    assert_refused(connection, "EXPLAIN " + CONVERT.format(arguments), words)


def test_the_csv_copy_is_not_duckdbs_temporary_file(connection):
    assert_refused(connection, WITH_CSV_COPY["copy"].format("a.tsv", "other", "tmp_other"), "would both be written")


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
@pytest.mark.parametrize(
    ("link", "leads_to", "arguments"),
    [
        ("o.parquet", "z/../a.tsv", "'o.parquet', csv_copy := 'z/o.csv'"),
        ("parts/k=a/by_k.parquet", "../../a.tsv", "'parts', partition_by := 'k'"),
    ],
)
def test_a_link_hides_no_input(connection, link, leads_to, arguments):
    Path(link).parent.mkdir(parents=True, exist_ok=True)
    Path(link).symlink_to(leads_to)
    assert_refused(connection, CONVERT.format(arguments), "overwrite the input a.tsv")


def test_earlier_partitions_are_replaced_through_a_missing_folder(connection):
    connection.execute(CONVERT.format("'parts', partition_by := 'k'")).fetchall()
    connection.execute(CONVERT.format("'z/../parts', partition_by := 'n'")).fetchall()
    assert sorted(path.name for path in Path("parts").iterdir()) == ["n=1", "n=2"]


def test_what_may_be_replaced(connection):
    arguments = "'z/../schema', schema_of := 'schema', csv_copy := 'z/../b.tsv', nullstr := 'b'"
    connection.execute(CONVERT.format(arguments)).fetchall()
    assert connection.execute("FROM read_parquet('schema')").fetchall() == [("a", 1), (None, 2)]
    assert Path("b.tsv").read_text() == "k\tn\na\t1\n\t2\n"
