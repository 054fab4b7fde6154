"""Interrupts, scans that end early, and connections that work at once."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pytest

from child import HANG_SECONDS

ROWS = 200_000
# One file many times over: far more work than a test could wait for, so only the interrupt can end it.
ENDLESS = "list_resize(['in.tsv'], 100000, 'in.tsv')"
ENDLESS_ROWS = "SELECT i::VARCHAR AS n, md5(i::VARCHAR) AS code FROM range(1000000000000) t(i)"

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="finds threads in /proc")


@pytest.fixture(autouse=True)
def table(connection):
    connection.execute("SET threads = 4")
    connection.execute(f"COPY (SELECT i, md5(i::VARCHAR) AS code FROM range({ROWS}) t(i)) TO 'in.tsv' (DELIMITER '\t')")


def our_threads():
    def name(task):
        try:
            return (task / "comm").read_text()
        except (FileNotFoundError, ProcessLookupError):
            return None

    return [name(task) for task in Path("/proc/self/task").iterdir()].count("tsv_strict\n")


def wait_until(condition):
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def interrupt(connection, statement, once):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(lambda: connection.execute(statement).fetchall())
        try:
            wait_until(lambda: once() or running.done())
        finally:
            connection.interrupt()
        with pytest.raises(duckdb.InterruptException):
            running.result(HANG_SECONDS)


@on_linux
@pytest.mark.parametrize(
    "statement",
    [
        f"FROM read_tsv_strict({ENDLESS})",
        f"FROM tsv_strict_profile({ENDLESS})",
        f"FROM tsv_strict_convert({ENDLESS}, 'out.parquet')",
        f"COPY ({ENDLESS_ROWS}) TO 'out.parquet' (FORMAT tsv_strict_parquet)",
        f"COPY ({ENDLESS_ROWS}) TO 'out.parquet' (FORMAT tsv_strict_parquet, INFER false, SORT_KEY code)",
    ],
    ids=["read", "profile", "convert", "copy", "sorted copy"],
)
def test_an_interrupt_leaves_no_thread_and_no_file(connection, statement):
    Path("out.parquet").write_bytes(b"earlier")
    connection.execute("SET memory_limit = '200MB'")

    interrupt(connection, statement, once=our_threads)

    wait_until(lambda: our_threads() == 0)
    assert sorted(path.name for path in Path().rglob("*") if path.is_file()) == ["in.tsv", "out.parquet"]
    assert Path("out.parquet").read_bytes() == b"earlier"
    assert connection.sql("SELECT count(*) FROM read_tsv_strict('in.tsv')").fetchall() == [(ROWS,)]


@on_linux
@pytest.mark.parametrize("options", ["", ", sort_key := 'i'"])
def test_a_limit_leaves_no_thread(connection, options):
    assert connection.execute(f"SELECT i FROM read_tsv_strict('in.tsv'{options}) LIMIT 2").fetchall() == [(0,), (1,)]

    wait_until(lambda: our_threads() == 0)


@on_linux
def test_a_result_that_is_given_up_leaves_no_thread(connection):
    assert connection.execute("FROM read_tsv_strict('in.tsv', sort_key := 'i')").fetchone()[0] == 0

    assert connection.execute("SELECT 1").fetchall() == [(1,)]
    wait_until(lambda: our_threads() == 0)


def test_eight_connections_convert_at_once(connection):
    for n in range(8):
        rows = f"SELECT i * 8 + {n} AS i, md5(i::VARCHAR) AS code FROM range(60000) t(i)"
        connection.execute(f"CREATE TABLE t{n} AS {rows}; COPY t{n} TO '{n}.tsv' (DELIMITER '\t')")

    def convert(n):
        with connection.cursor() as own:
            own.execute(f"FROM tsv_strict_convert('{n}.tsv', 'direct{n}.parquet', sort_key := 'code')").fetchall()
            own.execute(f"COPY (FROM read_tsv_strict('{n}.tsv')) TO 'copied{n}.parquet' (FORMAT tsv_strict_parquet)")
            own.execute(f"FROM tsv_strict_convert('{n}.tsv', 'shared.parquet')").fetchall()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(convert, range(8), timeout=HANG_SECONDS))

    tables = [connection.sql(f"FROM t{n}").fetchall() for n in range(8)]
    for n, rows in enumerate(tables):
        assert connection.sql(f"FROM 'copied{n}.parquet'").fetchall() == rows
        assert connection.sql(f"FROM 'direct{n}.parquet'").fetchall() == sorted(rows, key=lambda row: row[1])
    assert connection.sql("FROM 'shared.parquet'").fetchall() in tables
