"""With no level given, the writer chooses zstd's effort from the data."""

from pathlib import Path

import polars
import pytest
from pyarrow import parquet

WORD = "substr(md5((hash(i, {}) % 3000)::VARCHAR), 1, 6)"
COLUMNS = {
    "row numbers": "i",
    "few integers": "hash(i) % 40",
    "a cycle": "hash(i % 5000) % 100000",
    "decimals": "(hash(i) % 1000000 / 1e6)::DOUBLE",
    "prices": "(hash(i) % 10000000 / 100)::DOUBLE",
    "whole doubles": "(3e9 + 9000 * i + hash(i) % 9000)::DOUBLE",
    "halves": "(hash(i) % 1000000 / 2)::DOUBLE",
    "few decimals": "(hash(i) % 1000 / 1e3)::DOUBLE",
    "ids": "'rs' || hash(i) % 900000000",
    "phrases": " || ' ' || ".join(WORD.format(n) for n in range(8)),
    "fields": "'AC=' || hash(i) % 90 || ';AN=5008;DP=' || 18000 + hash(i, 1) % 500 || ';MQ=' || hash(i, 2) % 60",
}


def written(connection, column, options=""):
    query = f"SELECT {column} AS c FROM range(100000) AS t(i)"
    connection.execute(f"COPY ({query}) TO 't.parquet' (FORMAT tsv_strict_parquet{options})")
    return Path("t.parquet").read_bytes()


@pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
def test_a_file_is_about_as_small_as_at_level_9_and_the_same_on_any_threads(connection, column):
    connection.execute("SET threads = 1")
    default = written(connection, column)
    assert len(default) <= 1.03 * len(written(connection, column, ", COMPRESSION_LEVEL 9"))
    connection.execute("SET threads = 5")
    assert written(connection, column) == default


def test_a_table_of_mixed_columns_is_about_as_small_as_at_level_9(connection):
    columns = ", ".join(COLUMNS[name] for name in ("phrases", "ids", "decimals", "few integers"))
    assert len(written(connection, columns)) <= 1.03 * len(written(connection, columns, ", COMPRESSION_LEVEL 9"))


def test_pages_that_our_own_search_compressed_read_the_same_elsewhere(connection):
    columns = f"{COLUMNS['phrases']} AS phrase, {COLUMNS['prices']} AS price, {COLUMNS['decimals']}"
    written(connection, columns)
    expected = connection.sql(f"SELECT {columns} AS c FROM range(100000) AS t(i)").fetchall()
    assert connection.sql("FROM 't.parquet'").fetchall() == expected
    assert [tuple(row.values()) for row in parquet.read_table("t.parquet").to_pylist()] == expected
    assert polars.read_parquet("t.parquet").rows() == expected


def test_row_numbers_take_about_a_byte_each(connection):
    assert len(written(connection, "i")) < 110_000
