"""A file that changes under a plan gives the new table or an error. test/rust/changes.rs changes it at every read."""

import gzip
import os
from pathlib import Path

import duckdb
import pytest

ROWS = 1000
CHANGES = {
    "grows": ["11"] * (ROWS + 1),
    "shrinks": ["11"] * (ROWS - 1),
    "same size": ["11"] * (ROWS - 1) + ["22"],
    "same size, other type": ["11"] * (ROWS - 1) + ["NA"],
    "same size, other rows": ["11"] * (ROWS - 2) + ["1111111"],
}
# Stored uncompressed, so that a change of the same size stays so.
PACKINGS = {"plain": bytes, "gzip": lambda text: gzip.compress(text, compresslevel=0, mtime=0)}
QUERIES = ["FROM {}", "SELECT count(*) FROM {}", "SELECT max(value) FROM {}", "FROM {} WHERE value::VARCHAR <> '11'"]
READ = "read_tsv_strict('in.tsv')"

each_change = pytest.mark.parametrize("cells", CHANGES.values(), ids=CHANGES)
each_query = pytest.mark.parametrize("query", QUERIES)


@pytest.fixture(params=PACKINGS.values(), ids=PACKINGS)
def rewrite(request):
    def write(cells):
        Path("in.tsv").write_bytes(request.param("".join(f"x\t{cell}\n" for cell in ["value", *cells]).encode()))
        # Nothing may depend on the time of the change.
        os.utime("in.tsv", (0, 0))

    write(["11"] * ROWS)
    return write


def assert_right_or_refused(connection, statement, query):
    wanted = connection.execute(query.format("read_csv('in.tsv', sample_size := -1, compression := " + packing() + ")"))
    wanted = wanted.fetchall()
    try:
        outcome = connection.execute(statement).fetchall()
    except duckdb.Error as error:
        outcome = str(error)
    assert outcome == wanted or "changed after the query was planned" in outcome
    assert connection.execute(query.format(READ)).fetchall() == wanted


def packing():
    return "'gzip'" if Path("in.tsv").read_bytes().startswith(b"\x1f\x8b") else "'none'"


@each_change
@each_query
def test_a_prepared_statement_never_gives_the_old_answer(connection, rewrite, cells, query):
    connection.execute(f"PREPARE planned AS {query.format(READ)}")
    connection.execute("EXECUTE planned").fetchall()
    rewrite(cells)

    assert_right_or_refused(connection, "EXECUTE planned", query)


@each_change
def test_a_view_never_gives_the_old_answer(connection, rewrite, cells):
    connection.execute(f"CREATE VIEW planned AS FROM {READ}")
    connection.execute("FROM planned").fetchall()
    rewrite(cells)

    assert_right_or_refused(connection, "FROM planned", "FROM {}")


@each_change
def test_a_prepared_conversion_converts_the_new_file(connection, rewrite, cells):
    connection.execute("PREPARE planned AS FROM tsv_strict_convert('in.tsv', 'out.parquet')")
    connection.execute("EXECUTE planned").fetchall()
    rewrite(cells)
    connection.execute("EXECUTE planned").fetchall()

    assert connection.sql("SELECT list(value::VARCHAR ORDER BY file_row_number) FROM 'out.parquet'").fetchall() == [
        (cells,)
    ]


def test_a_prepared_glob_does_not_miss_a_new_file(connection):
    Path("a.tsv").write_text("n\n1\n")
    connection.execute("PREPARE planned AS SELECT sum(n) FROM read_tsv_strict('*.tsv')")
    Path("b.tsv").write_text("n\n2\n")

    try:
        outcome = connection.execute("EXECUTE planned").fetchall()
    except duckdb.Error as error:
        outcome = str(error)
    assert outcome == [(3,)] or "changed after the query was planned" in outcome


@pytest.mark.parametrize("tail", [b"x\t22\n", b"x\t\xff\xfe\n", b"", b"x\t11\nx\t11\n"])
def test_a_change_ahead_of_a_running_scan_is_an_error(connection, tail):
    Path("in.tsv").write_bytes(b"x\tvalue\n" + b"x\t11\n" * 1_000_000)
    connection.execute("SET threads = 1; SET streaming_buffer_size = '100KB'")
    connection.execute(f"FROM {READ}").fetchone()

    with Path("in.tsv").open("r+b") as file:
        file.seek(-5, os.SEEK_END)
        file.write(tail)
        file.truncate()

    with pytest.raises(duckdb.Error, match="changed after the query was planned"):
        connection.fetchall()
