"""A real disk that fills, and a real kill. test/rust/faults.rs fails every single call."""

import contextlib
import sys
import time
from pathlib import Path

import pytest

import child

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits and signals")

ROWS = 300_000
EARLIER = b"the earlier file"
COPY = "COPY (FROM read_tsv_strict('in.tsv')) TO '{target}' (FORMAT tsv_strict_parquet, "
WRITES = {
    "convert": "FROM tsv_strict_convert('in.tsv', '{target}', compression := 'gzip')",
    "convert with a copy": "FROM tsv_strict_convert('in.tsv', '{target}', csv_copy := 'out.csv')",
    "copy": COPY + "COMPRESSION gzip)",
    "copy in place": COPY + "USE_TMP_FILE false)",
}
each_write = pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
each_scheme = pytest.mark.parametrize("scheme", ["", "file://"])


@pytest.fixture(autouse=True)
def table(connection):
    connection.execute(f"COPY (SELECT i, md5(i::VARCHAR) AS code FROM range({ROWS}) t(i)) TO 'in.tsv' (DELIMITER '\t')")


def files():
    return sorted(str(path) for path in Path().rglob("*") if path.is_file())


@each_write
@pytest.mark.parametrize("limit", [10, 1_000_000])
@each_scheme
def test_a_file_size_limit_leaves_the_earlier_file_and_a_working_connection(write, limit, scheme):
    target = Path("out.parquet").absolute()
    target.write_bytes(EARLIER)

    count = "SELECT count(*) FROM read_tsv_strict('in.tsv')"
    error, after = child.run(write.format(target=f"{scheme}{target}"), count, FSIZE=limit)

    assert "File too large" in error
    assert after == [[ROWS]]
    assert target.read_bytes() == EARLIER
    assert files() == ["in.tsv", "out.parquet"]


@each_write
def test_a_file_size_limit_leaves_no_new_file(write):
    [error] = child.run(write.format(target="out.parquet"), FSIZE=1_000_000)

    assert "File too large" in error
    assert files() == ["in.tsv"]


def test_a_file_size_limit_leaves_no_part_of_a_partitioned_write():
    query = "SELECT *, i < 10 AS part FROM read_tsv_strict('in.tsv')"
    [error] = child.run(f"COPY ({query}) TO 'out' (FORMAT tsv_strict_parquet, PARTITION_BY part)", FSIZE=1_000_000)

    assert "File too large" in error
    assert [file for file in files() if "part=true" not in file or not file.endswith(".parquet")] == ["in.tsv"]


def test_a_spill_that_fails_names_the_folder_and_the_reason():
    sort = "SELECT count(code) FROM read_tsv_strict('in.tsv', sort_key := 'code')"
    _, error, _, after = child.run("SET memory_limit = '20MB'", sort, "RESET memory_limit", sort, FSIZE=1_000_000)

    assert "temp_directory" in error
    assert "File too large" in error
    assert after == [[ROWS]]
    assert files() == ["in.tsv"]


def bytes_in_drafts():
    with contextlib.suppress(FileNotFoundError):
        return sum(draft.stat().st_size for draft in Path().glob(".tsv_strict_*.tmp"))
    return 0


@each_write
@each_scheme
def test_a_kill_in_mid_write_leaves_the_old_file_or_the_whole_new_one(connection, write, scheme):
    target = Path("out.parquet").absolute()
    target.write_bytes(EARLIER)

    # The statement repeats, so that a slow poll cannot miss it.
    with child.start(*[write.format(target=f"{scheme}{target}")] * 100) as writer:
        while bytes_in_drafts() == 0 and writer.poll() is None:
            time.sleep(0.001)
        writer.kill()

    assert writer.returncode == -9
    if target.read_bytes() != EARLIER:
        assert connection.sql("SELECT count(DISTINCT code) FROM 'out.parquet'").fetchall() == [(ROWS,)]
    # What is left must not be taken for a part of the data.
    assert connection.sql("FROM glob('*.parquet')").fetchall() == [("out.parquet",)]
