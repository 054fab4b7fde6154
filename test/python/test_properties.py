"""Seeded random tables through SQL, against Python's parser and DuckDB's own sort."""

import random
import struct
from pathlib import Path

import pytest

# More than one of the stretches that DuckDB's threads scan side by side.
ROWS = 130_000
KEYS = ["flag", "whole", "number", "text", "flag, number", "text, whole"]
# Each as SQL over `n`, a small integer or NULL.
CARRIED_KEYS = [
    "n::FLOAT / (n % 3)",
    "(n / 7)::DECIMAL(30, 3)",
    "DATE '1970-01-01' + n",
    "TIMESTAMP '1970-01-01' + to_seconds(n)",
    "TIME '12:00:00' + to_seconds(n)",
    "unhex(md5(n::VARCHAR))",
    "md5(n::VARCHAR)::UUID",
]


def any_number(rng):
    digits = "".join(rng.choices("0123456789", k=rng.randrange(1, 25)))
    return rng.choice(
        [
            f"{rng.uniform(-1, 1) * 10 ** rng.randrange(9):.{rng.randrange(9)}f}",
            f"{rng.randrange(1, 10)}.{digits}e{rng.randrange(-322, 307)}",
            f"-.{digits[:17]}",
            rng.choice(["0", "-0", "0.0", "1.5"]),
        ]
    )


def random_rows(rng, count):
    def cell(value):
        return None if rng.random() < 0.05 else value

    def row(number):
        text = "".join(rng.choices(["a", "B", "é", "🦆", " ", '"', "\t", "\n", "twelve bytes"], k=rng.randrange(1, 5)))
        whole = rng.randrange(-(2**31), 2**31) >> rng.randrange(32)
        return number, cell(rng.random() < 0.5), cell(whole), cell(any_number(rng)), cell(text)

    return [row(number) for number in range(count)]


def write_tsv(path, rows):
    def written(cell):
        return "" if cell is None else '"' + str(cell).replace('"', '""') + '"'

    lines = ["row\tflag\twhole\tnumber\ttext", *("\t".join(map(written, row)) for row in rows)]
    path.write_bytes("\r\n".join(lines).encode())


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    path, rows = tmp_path_factory.mktemp("sample") / "in.tsv", random_rows(random.Random(1), ROWS)
    write_tsv(path, rows)
    return path, rows


def each_way(connection, path, key=None):
    """Yields what the reader, the conversion and the writer each make of the file, as a source for FROM."""
    sort = f", sort_key := {key.split(', ')}" if key else ""
    yield f"read_tsv_strict('{path}'{sort})"
    connection.execute(f"FROM tsv_strict_convert('{path}', 'direct.parquet', compression_level := 1{sort})").fetchall()
    yield "'direct.parquet'"
    options = f"FORMAT tsv_strict_parquet, COMPRESSION snappy{sort.replace(' :=', '')}"
    connection.execute(f"COPY (FROM read_tsv_strict('{path}', infer := false)) TO 'copied.parquet' ({options})")
    yield "'copied.parquet'"


def with_bits(rows):
    return [(*row[:3], None if row[3] is None else struct.pack("d", float(row[3])), row[4]) for row in rows]


@pytest.mark.parametrize("threads", [1, 4])
def test_every_value_comes_back_and_every_double_bit_for_bit(connection, sample, threads):
    path, rows = sample
    connection.execute(f"SET threads = {threads}")

    wanted = with_bits(rows)
    for source in each_way(connection, path):
        result = connection.execute(f"FROM {source}")
        assert [column[1] for column in result.description] == ["INTEGER", "BOOLEAN", "INTEGER", "DOUBLE", "VARCHAR"]
        assert with_bits(result.fetchall()) == wanted, source


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize(("threads", "memory"), [(4, "1GB"), (2, "24MB")])
def test_the_sort_equals_order_by_with_the_row_number_last(connection, sample, key, threads, memory):
    path, _ = sample
    wanted = connection.execute(f"SELECT row FROM read_tsv_strict('{path}') ORDER BY {key}, row").fetchall()
    connection.execute(f"SET threads = {threads}; SET memory_limit = '{memory}'")

    for source in each_way(connection, path, key):
        assert connection.execute(f"SELECT row FROM {source}").fetchall() == wanted, source


@pytest.mark.parametrize("key", CARRIED_KEYS)
def test_the_sort_of_other_types_equals_order_by(connection, key):
    numbers = "SELECT i AS row, nullif(hash(i) % 200, 7)::INTEGER - 100 AS n FROM range(5000) t(i)"
    connection.execute(f"CREATE TABLE t AS SELECT row, {key} AS key FROM ({numbers})")

    connection.execute("COPY t TO 'out.parquet' (FORMAT tsv_strict_parquet, SORT_KEY 'key')")

    wanted = connection.execute("SELECT row FROM t ORDER BY key, row").fetchall()
    assert connection.execute("SELECT row FROM 'out.parquet'").fetchall() == wanted


@pytest.mark.parametrize("cell", ["NaN", "-0.0", "0.0", "Inf"])
@pytest.mark.parametrize("comparison", ["= 0", "= -0.0::DOUBLE", "> 5", "= 'NaN'", "< 1"])
def test_statistics_and_bloom_filters_hide_no_double(connection, cell, comparison):
    Path("in.tsv").write_text(f"x\n1\n2\n{cell}\n")
    pin = "types := {'x': 'DOUBLE'}"
    connection.execute(f"FROM tsv_strict_convert('in.tsv', 'out.parquet', {pin}, bloom_filter := 'x')").fetchall()

    wanted = connection.execute(f"SELECT count_if(x {comparison}) FROM read_tsv_strict('in.tsv', {pin})").fetchall()
    assert connection.execute(f"SELECT count(*) FROM 'out.parquet' WHERE x {comparison}").fetchall() == wanted
