"""Verifying what other tools wrote. test/rust/publishing.rs damages one cell at a time."""

from pathlib import Path

import polars
import pytest
from pyarrow import csv, parquet

TEXT = "n\tx\tword\tat\tday\tclock\tnothing\n"
TEXT += "".join(
    f"{n}\t{n}.50\tw{n % 3}\t2024-03-04 10:00:0{n}.00000000{n}\t2024-03-0{n}\t10:00:0{n}\t\n" for n in range(1, 9)
)


def differences(connection):
    return connection.sql(
        "SELECT column_name, count FROM tsv_strict_verify('t.tsv', 't.parquet') WHERE NOT ok"
    ).fetchall()


@pytest.fixture(autouse=True)
def table():
    Path("t.tsv").write_text(TEXT)


@pytest.mark.parametrize("options", [{}, {"compression": "gzip", "data_page_version": "2.0", "row_group_size": 3}])
def test_pyarrow_loses_nothing_here(connection, options):
    parquet.write_table(csv.read_csv("t.tsv", parse_options=csv.ParseOptions(delimiter="\t")), "t.parquet", **options)

    assert differences(connection) == []


def test_polars_loses_the_nanoseconds(connection):
    polars.read_csv("t.tsv", separator="\t", try_parse_dates=True).write_parquet("t.parquet")

    assert differences(connection) == [("at", 8)]
