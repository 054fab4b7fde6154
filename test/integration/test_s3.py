import gzip
import random
from pathlib import Path

import duckdb
import pytest
from pyarrow import parquet

import tsv_strict.dask
from command import rows, run


@pytest.fixture
def parts(s3, bucket):
    s3.pipe(f"{bucket}/in/a.tsv", b"id\tn\n007\t1\n")
    s3.pipe(f"{bucket}/in/b.tsv.gz", gzip.compress(b"id\tn\n12\t0.5\n"))
    return f"{bucket}/in/*"


@pytest.fixture
def connection(connection, s3):
    connection.register_filesystem(s3)
    return connection


def read_back(s3, path):
    with s3.open(path) as file:
        return parquet.read_table(file).to_pydict()


def names(s3, folder):
    return [path.rpartition("/")[2] for path in s3.find(folder)]


@pytest.mark.parametrize(
    "sql",
    ["COPY (FROM read_tsv_strict($1)) TO $2 (FORMAT tsv_strict_parquet)", "FROM tsv_strict_convert($1, $2)"],
)
def test_sql_reads_a_glob_and_replaces_an_object(connection, s3, bucket, parts, sql):
    s3.pipe(f"{bucket}/out/all.parquet", b"earlier")
    connection.execute(sql, [parts, f"{bucket}/out/all.parquet"]).fetchall()
    assert read_back(s3, f"{bucket}/out/all.parquet") == {"id": ["007", "12"], "n": [1.0, 0.5]}
    assert names(s3, f"{bucket}/out") == ["all.parquet"]


def test_an_object_of_many_blocks(connection, s3, bucket):
    draw = random.Random(1)
    table = {"n": list(range(300_000)), "text": [f"x{draw.randbytes(32).hex()}" for _ in range(300_000)]}
    s3.pipe(
        f"{bucket}/long.tsv",
        ("n\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in zip(*table.values(), strict=True))).encode(),
    )
    connection.execute("FROM tsv_strict_convert(?, ?)", [f"{bucket}/long.tsv", f"{bucket}/long.parquet"]).fetchall()
    assert read_back(s3, f"{bucket}/long.parquet") == table


def test_a_failed_conversion_leaves_no_object(connection, s3, bucket, parts):
    with pytest.raises(duckdb.Error, match=r"0\.5"):
        connection.execute(
            "FROM tsv_strict_convert(?, ?, types := {'n': 'INTEGER'})", [parts, f"{bucket}/out/all.parquet"]
        ).fetchall()
    assert names(s3, f"{bucket}/out") == []


def test_the_command_takes_its_settings_from_the_environment(s3, bucket, parts):
    assert [row["column_type"] for row in rows("describe", parts)] == ["VARCHAR", "DOUBLE"]
    rows("convert", parts, f"{bucket}/out/")
    assert names(s3, f"{bucket}/out") == ["a.parquet", "b.parquet"]
    assert read_back(s3, f"{bucket}/out/b.parquet") == {"id": ["12"], "n": [0.5]}


@pytest.mark.parametrize("arguments", [["{}/missing.tsv", "out.parquet"], ["{}/in/*", "{}-missing/out.parquet"]])
def test_the_command_fails_plainly(bucket, parts, arguments):
    result = run("convert", *(argument.format(bucket) for argument in arguments))
    assert result.returncode == 1
    assert "missing" in result.stderr
    assert "Traceback" not in result.stderr


def test_dask_takes_an_object_that_exists_for_no_pattern(s3, s3_endpoint, bucket, client):
    s3.pipe_file(f"{bucket}/a[1].tsv", b"id\tn\nmeant\t1\n")
    s3.pipe_file(f"{bucket}/a1.tsv", b"id\tn\nother\t2\n")
    tsv_strict.dask.convert(client, f"{bucket}/a[1].tsv", "out", storage_options={"endpoint_url": s3_endpoint})
    assert [path.name for path in Path("out").iterdir()] == ["a[1].parquet"]
    assert parquet.ParquetFile("out/a[1].parquet").read()["id"].to_pylist() == ["meant"]


def test_dask_workers_read_and_write_objects(s3, s3_endpoint, bucket, parts, client):
    tsv_strict.dask.convert(client, parts, f"{bucket}/out", storage_options={"endpoint_url": s3_endpoint})
    assert read_back(s3, f"{bucket}/out/a.parquet") == {"id": ["007"], "n": [1.0]}
    assert read_back(s3, f"{bucket}/out/b.parquet") == {"id": ["12"], "n": [0.5]}
