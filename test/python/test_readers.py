"""Default output reads back equal in other libraries. Spark's turn is in test/integration."""

import pandas
import polars
import pytest
from pyarrow import parquet

import tsv_strict
import varied_table


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    with tsv_strict.connect() as connection:
        return varied_table.write_parquet(connection, tmp_path_factory.mktemp("readers"))


def with_pyarrow(path):
    return parquet.read_table(path).to_pydict()


def with_pandas(path):
    return pandas.read_parquet(path, dtype_backend="numpy_nullable").to_dict("list")


def with_polars(path):
    return polars.read_parquet(path).to_dict(as_series=False)


def with_duckdb(path):
    with tsv_strict.connect() as connection:
        return connection.read_parquet(path).to_arrow_table().to_pydict()


@pytest.mark.parametrize("read", [with_pyarrow, with_pandas, with_polars, with_duckdb])
def test_reads_back_equal(written, read):
    path, expected = written
    varied_table.assert_equal(read(path), expected)


def test_the_table_has_every_default_encoding(written, connection):
    used = connection.execute("SELECT DISTINCT unnest(split(encodings, ', ')) FROM parquet_metadata(?)", [written[0]])
    assert {name for (name,) in used.fetchall()} == varied_table.ENCODINGS
