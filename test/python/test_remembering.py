"""An unchanged local file is typed once, and no change goes unseen for that."""

import gzip
import mmap
import os
import sys
import time
from pathlib import Path

import duckdb
import pytest

import tsv_strict

ROWS = 200_000
TEXT = b"k\tv\n" + b"x\t11\n" * ROWS
CHANGED = TEXT[:-3] + b"NA\n"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc, and Linux's times for a mapped file")


def settle():
    """A file that has only just changed is not remembered."""
    time.sleep(0.15)


def type_of_v(connection, options=""):
    return connection.execute(f"DESCRIBE SELECT v FROM read_tsv_strict('in.tsv'{options})").fetchone()[1]


def bytes_read():
    return int(Path("/proc/self/io").read_text().split()[1])


@on_linux
@pytest.mark.parametrize("stored", [TEXT, gzip.compress(TEXT, 0)], ids=["plain", "gzip"])
def test_a_second_plan_reads_nothing_and_gives_the_same_rows(connection, stored):
    Path("in.tsv").write_bytes(stored)
    settle()
    before = bytes_read()
    type_of_v(connection)
    first = bytes_read() - before
    assert type_of_v(connection) == "INTEGER"
    assert bytes_read() - before - first < 10_000 < len(TEXT) <= first
    assert connection.execute("SELECT sum(v) FROM read_tsv_strict(['in.tsv', 'in.tsv'])").fetchone() == (22 * ROWS,)


@on_linux
def test_a_survey_serves_a_schema_only_if_its_cells_fit(connection):
    Path("in.tsv").write_bytes(TEXT)
    settle()
    type_of_v(connection)
    before = bytes_read()
    query = "SELECT max(v) FROM read_tsv_strict('in.tsv', schema_of := {'k': 'VARCHAR', 'v': 'DOUBLE'})"
    assert repr(connection.execute(query).fetchone()) == "(11.0,)"
    assert bytes_read() - before < 1.5 * len(TEXT)
    with pytest.raises(duckdb.InvalidInputException, match="'11' does not fit"):
        type_of_v(connection, ", schema_of := {'k': 'VARCHAR', 'v': 'BOOLEAN'}")


def test_other_options_get_their_own_survey(connection):
    Path("in.tsv").write_bytes(CHANGED)
    settle()
    types = [type_of_v(connection, options) for options in ["", ", nullstr := 'NA'", ", nullstr := 'N'", ""]]
    assert types == ["VARCHAR", "INTEGER", "VARCHAR", "VARCHAR"]


@pytest.mark.skipif(sys.platform == "win32", reason="has no time of change")
def test_a_change_that_keeps_the_size_and_the_time_of_modification_is_seen(connection):
    for text, wanted in [(TEXT, "INTEGER"), (CHANGED, "VARCHAR")]:
        Path("in.tsv").write_bytes(text)
        os.utime("in.tsv", (1, 1))
        settle()
        assert type_of_v(connection) == wanted


def test_the_same_name_in_another_folder_is_another_file(connection, monkeypatch, tmp_path):
    for folder, text in [("a", TEXT), ("b", CHANGED)]:
        Path(folder).mkdir()
        Path(folder, "in.tsv").write_bytes(text)
    settle()
    for folder, wanted in [("a", "INTEGER"), ("b", "VARCHAR")]:
        monkeypatch.chdir(tmp_path / folder)
        assert type_of_v(connection) == wanted


@on_linux
def test_a_change_that_shows_in_no_time_fails_one_scan_at_most(connection):
    Path("in.tsv").write_bytes(TEXT)
    query = "SELECT max(v) FROM read_tsv_strict('in.tsv')"
    with Path("in.tsv").open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        # Only the first write to a page sets the file's times.
        mapped[-3:] = b"12\n"
        settle()
        assert connection.execute(query).fetchone() == (12,)
        mapped[-3:] = b"NA\n"
        try:
            found = connection.execute(query).fetchone()
        except duckdb.InvalidInputException:
            found = connection.execute(query).fetchone()
    assert found == ("NA",)


def test_the_sandbox_is_asked_about_a_remembered_file(connection):
    Path("in.tsv").write_bytes(TEXT)
    settle()
    type_of_v(connection)
    with tsv_strict.connect() as confined:
        confined.execute("SET enable_external_access = false")
        with pytest.raises(duckdb.PermissionException):
            type_of_v(confined)
