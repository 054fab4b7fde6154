"""What the SQL tests cannot show about the reader: plans, pipes and open files."""

import gzip
import json
import os
import sys
import threading
from pathlib import Path

import duckdb
import pytest

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs named pipes and resource limits")


def test_the_planner_gets_the_row_count_and_the_scan_only_the_columns_in_use(connection):
    Path("t.tsv").write_text("# remark\na\tb\tc\n" + '1\t"two\nlines"\t3\n\n' * 12345 + "\t\t\n")
    [(_, plan)] = connection.execute("EXPLAIN (FORMAT json) SELECT c FROM read_tsv_strict('t.tsv')").fetchall()
    [scan] = json.loads(plan)
    assert scan["extra_info"]["Estimated Cardinality"] == "12345"
    assert scan["extra_info"]["Projections"] == "c"


@pytest.fixture
def few_handles():
    import resource

    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (128, limits[1]))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)


@posix_only
@pytest.mark.usefixtures("few_handles")
def test_thousands_of_files_need_few_handles(connection):
    Path("out").mkdir()
    for number in range(5000):
        Path(f"{number:04}.tsv").write_text(f"id\tv\n{number}\t{0.5 if number == 4999 else 1}\n")
    rows = [(number, 1.0) for number in range(4999)] + [(4999, 0.5)]
    assert connection.execute("FROM read_tsv_strict('*.tsv')").fetchall() == rows
    assert connection.execute("SELECT rows FROM tsv_strict_convert('*.tsv', 'all.parquet')").fetchall() == [(5000,)]
    assert connection.execute("SELECT count(*) FROM tsv_strict_convert('0[0-2]*.tsv', 'out/')").fetchall() == [(300,)]


@posix_only
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_pipe_is_read_whole(connection, pack):
    os.mkfifo("pipe")
    content = pack(b"a\tb\n" + b"1\tx\n" * 500_000 + b"0.5\ty\n")
    threading.Thread(target=Path("pipe").write_bytes, args=[content], daemon=True).start()
    assert connection.execute("SELECT count(*), sum(a) FROM read_tsv_strict('pipe')").fetchall() == [
        (500_001, 500_000.5)
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/fd")
def test_a_pipe_serves_one_query(connection):
    reading, writing = os.pipe()
    os.write(writing, b"a\tb\n1\t2\n")
    os.close(writing)
    query = f"FROM read_tsv_strict('/dev/fd/{reading}')"
    assert connection.execute(query).fetchall() == [(1, 2)]
    with pytest.raises(duckdb.InvalidInputException, match="one query"):
        connection.execute(query)
    os.close(reading)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file system that takes any bytes for a name")
@pytest.mark.parametrize("pattern", ["in/*.tsv", "in/*", "in/caf*.tsv", "*/*.tsv", "**/[a-c]*.tsv"])
def test_a_glob_does_not_pass_over_a_name_that_is_not_utf8(connection, pattern):
    Path("in").mkdir()
    for name in [b"a.tsv", b"caf\xe9.tsv"]:
        Path("in", os.fsdecode(name)).write_text("n\n1\n")
    with pytest.raises(duckdb.IOException, match=r"in/caf\\xe9\.tsv is not UTF-8"):
        connection.execute("FROM read_tsv_strict(?)", [pattern])
    assert connection.execute("FROM read_tsv_strict('in/a*.tsv')").fetchall() == [(1,)]
