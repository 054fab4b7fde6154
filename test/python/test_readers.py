"""Default output reads back equal in other libraries. Spark's turn is in test/integration."""

from pathlib import Path

import fastparquet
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


@pytest.fixture(scope="module")
def written_as_v2(tmp_path_factory):
    with tsv_strict.connect() as connection:
        return varied_table.write_parquet(connection, tmp_path_factory.mktemp("readers"), ", PARQUET_VERSION 'V2'")


def with_pyarrow(path):
    return parquet.read_table(path).to_pydict()


def with_pandas(path):
    return pandas.read_parquet(path, dtype_backend="numpy_nullable").to_dict("list")


def with_fastparquet(path):
    with Path(path).open("rb") as file:
        frame = fastparquet.ParquetFile(file).to_pandas()
    # It reads a missing DOUBLE as NaN, and the table has no NaN of its own.
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


def with_polars(path):
    return polars.read_parquet(path).to_dict(as_series=False)


def with_duckdb(path):
    with tsv_strict.connect() as connection:
        return connection.read_parquet(path).to_arrow_table().to_pydict()


@pytest.mark.parametrize("read", [with_pyarrow, with_pandas, with_fastparquet, with_polars, with_duckdb])
def test_reads_back_equal(written, read):
    path, expected = written
    varied_table.assert_equal(read(path), expected)


@pytest.mark.parametrize("read", [with_pyarrow, with_polars, with_duckdb])
def test_delta_encodings_read_back_equal(written_as_v2, read):
    path, expected = written_as_v2
    varied_table.assert_equal(read(path), expected)


def test_each_version_uses_just_its_encodings(written, written_as_v2, connection):
    for version, (path, _) in {"V1": written, "V2": written_as_v2}.items():
        used = connection.execute("SELECT DISTINCT unnest(split(encodings, ', ')) FROM parquet_metadata(?)", [path])
        assert {name for (name,) in used.fetchall()} == varied_table.ENCODINGS[version]


def test_encoding_stats_show_which_chunks_a_dictionary_covers(written):
    data_page, dictionary_page, plain, rle_dictionary = 0, 2, 0, 8
    chunks = fastparquet.ParquetFile(written[0]).row_groups[0].columns
    pages = {
        chunk.meta_data.path_in_schema[0]: [
            (of.page_type, of.encoding, of.count) for of in chunk.meta_data.encoding_stats
        ]
        for chunk in chunks
    }
    assert pages["few_words"] == [(dictionary_page, plain, 1), (data_page, rle_dictionary, 1)]
    assert pages["any_number"] == [(data_page, plain, 1)]
