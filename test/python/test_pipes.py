"""A named pipe gives its bytes once, however often a query is planned."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pytest

from child import HANG_SECONDS

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs named pipes")

QUERY = "FROM read_tsv_strict('pipe')"


@pytest.fixture
def unhung():
    """Runs a function that might wait on the pipe for ever, and frees it if it does."""

    def run(function):
        with ThreadPoolExecutor() as pool:
            running = pool.submit(function)
            try:
                return running.result(HANG_SECONDS)
            finally:
                if not running.done():
                    Path("pipe").write_text("")

    os.mkfifo("pipe")
    return run


def feed(text):
    threading.Thread(target=Path("pipe").write_text, args=[text], daemon=True).start()


def test_a_relation_reads_each_feed_once(connection, unhung):
    for n in (1, 2):
        feed(f"a\tb\n{n}\tx\n")
        assert unhung(lambda: connection.sql(QUERY).fetchall()) == [(n, "x")]


def test_a_plan_that_fails_leaves_the_rows_for_the_next(connection, unhung):
    feed("a\tb\nNA\tx\n")
    with pytest.raises(duckdb.InvalidInputException, match="does not fit"):
        connection.execute("FROM read_tsv_strict('pipe', types := {'a': 'INTEGER'})")
    assert unhung(lambda: connection.execute(QUERY).fetchall()) == [("NA", "x")]


def test_a_new_writer_goes_before_rows_that_were_only_described(connection, unhung):
    feed("a\tb\n1\told\n")
    connection.execute(f"DESCRIBE {QUERY}").fetchall()
    # Holding the pipe open makes this a writer before the query starts, without a race.
    descriptor = os.open("pipe", os.O_RDWR)

    def write():
        os.write(descriptor, b"a\tb\n2\tnew\n")
        os.close(descriptor)

    threading.Timer(0.3, write).start()
    assert unhung(lambda: connection.execute(QUERY).fetchall()) == [(2, "new")]
