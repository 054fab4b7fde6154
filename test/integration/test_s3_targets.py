"""Failed uploads, and names that an object store could take for something else."""

from pathlib import Path

import duckdb
import pytest
from s3fs import S3File


@pytest.fixture
def connection(connection, s3):
    connection.register_filesystem(s3)
    Path("in.tsv").write_text("n\n1\n")
    return connection


@pytest.mark.parametrize("failing_call", ["commit", "write"])
@pytest.mark.parametrize(
    "sql", ["COPY (SELECT 1 AS n) TO $1 (FORMAT tsv_strict_parquet)", "FROM tsv_strict_convert('in.tsv', $1)"]
)
def test_a_failed_upload_leaves_every_object(connection, s3, bucket, monkeypatch, sql, failing_call):
    names = [f"{bucket}/a[1].parquet", f"{bucket}/a1.parquet"]
    for name in names:
        s3.pipe_file(name, b"earlier")

    def refuse(*_):
        raise PermissionError("refused")

    monkeypatch.setattr(S3File, failing_call, refuse)
    with pytest.raises(duckdb.Error, match=r"(?s)part of it may have been stored.*refused"):
        connection.execute(sql, [names[0]]).fetchall()

    assert [s3.cat_file(name) for name in names] == [b"earlier", b"earlier"]


def test_an_object_that_exists_is_no_pattern(connection, s3, bucket):
    for name, text in {"a[1].tsv": b"n\n1\n", "a1.tsv": b"n\n2\n", "w?.tsv": b"n\n3\n", "wx.tsv": b"n\n4\n"}.items():
        s3.pipe_file(f"{bucket}/{name}", text)

    rows = connection.execute("FROM read_tsv_strict($1)", [[f"{bucket}/a[1].tsv", f"{bucket}/w?.tsv"]]).fetchall()

    assert rows == [(1,), (3,)]


@pytest.mark.parametrize("prefix", ["in", "in/"])
def test_a_prefix_is_called_a_folder_and_the_advice_works(connection, s3, bucket, prefix):
    s3.call_s3("put_object", Bucket=bucket.removeprefix("s3://"), Key="in/", Body=b"")
    s3.pipe_file(f"{bucket}/in/a.tsv", b"n\n1\n")

    with pytest.raises(duckdb.Error, match=rf"it is a folder.*'{bucket}/in/\*'"):
        connection.execute("FROM read_tsv_strict($1)", [f"{bucket}/{prefix}"])

    assert connection.execute("FROM read_tsv_strict($1)", [f"{bucket}/in/*"]).fetchall() == [(1,)]


def test_partitions_replace_the_earlier_ones_and_are_verified(connection, s3, bucket):
    s3.pipe_file(f"{bucket}/out/README", b"mine")
    for text in ["k\tn\na\t1\nb\t2\n", "k\tn\nb\t3\nc/d\t4\n"]:
        Path("in.tsv").write_text(text)
        sql = "FROM tsv_strict_convert('in.tsv', $1, partition_by := 'k', verify := true)"
        connection.execute(sql, [f"{bucket}/out"]).fetchall()

    names = [path.partition("/out/")[2] for path in s3.find(bucket)]
    assert names == ["README", "k=b/by_k.1.parquet", "k=c%2Fd/by_k.1.parquet"]
    findings = connection.execute("SELECT finding, count FROM tsv_strict_verify('in.tsv', $1)", [f"{bucket}/out"])
    assert findings.fetchall() == [("identical", 2), ("identical", 2)]


@pytest.mark.parametrize(("target", "options"), [("in/a.tsv", ""), ("in", ", PARTITION_BY k, OVERWRITE")])
def test_copy_spares_an_object_that_it_reads(connection, s3, bucket, target, options):
    source = f"{bucket}/in/a.tsv"
    s3.pipe_file(source, b"k\tn\na\t1\n")

    with pytest.raises(duckdb.InvalidInputException, match="the input"):
        connection.execute(
            f"COPY (FROM read_tsv_strict('{source}')) TO '{bucket}/{target}' (FORMAT tsv_strict_parquet{options})"
        )

    assert s3.cat_file(source) == b"k\tn\na\t1\n"
