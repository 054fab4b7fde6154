"""Files at and past the limits, in a process that may have 2 GB. Quadratic work on any of them would be a hang."""

import gzip
import sys
from pathlib import Path

import pytest

import child

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")

MIB = 1 << 20
COUNT = "SELECT count(*) FROM read_tsv_strict('in')"


def capped(*statements):
    return child.run(*statements, DATA=2_000_000_000)


def write_bomb(start, unit, mebibytes, end=b""):
    """A small gzip file that expands to `start`, so many MiB of `unit`, and `end`."""
    piece = unit * max(1, MIB // len(unit))
    Path("in").write_bytes(
        gzip.compress(start) + gzip.compress(piece) * (mebibytes * MIB // len(piece)) + gzip.compress(end)
    )


@pytest.mark.parametrize(
    ("start", "unit"),
    [
        (b"", b"x"),
        (b"a\tb\n1\t", b"x"),
        (b"a\tb\n1\t2\n3\t", b"x"),
        (b'a\tb\n1\t2\n3\t"', b"x"),
        (b"a\tb\n1\t2\n", b"\t"),
    ],
    ids=["header", "first row", "later row", "quoted", "tabs"],
)
def test_a_row_of_gigabytes_is_refused(start, unit):
    write_bomb(start, unit, 8192)

    [error] = capped(COUNT)

    assert "the row passes the limit of 256 MiB" in error


def test_a_row_of_exactly_the_limit_is_read():
    write_bomb(b"a\tb\n1\t2\n3\t", b"x", 255, b"x" * (MIB - 2) + b"\r\n")

    assert capped("SELECT a, strlen(b) FROM read_tsv_strict('in')") == [[[1, 1], [3, 256 * MIB - 2]]]


def test_rows_that_together_pass_the_memory_limit_are_sorted():
    write_bomb(b"a\tb\n", b"1\t" + b"x" * (70 * MIB - 3) + b"\n", 280)

    sort = "SELECT sum(strlen(b)) FROM read_tsv_strict('in', sort_key := 'a')"
    assert capped("SET memory_limit = '256MB'", sort)[1] == [[280 * MIB - 12]]


def test_one_column_of_long_cells_is_not_taken_for_titles():
    write_bomb(b"body\n", b"x" * (3 * MIB - 1) + b"\n", 300)

    assert capped(COUNT) == [[[100]]]


@pytest.mark.parametrize(
    "unit", [b"#" * 63 + b"\n", b"#\t\n", b"#\n\n", b"\t\n"], ids=["long", "tabs", "mixed", "bare"]
)
def test_gigabytes_above_the_table_are_refused(unit):
    write_bomb(b"", unit, 8192)

    [error] = capped(COUNT)

    assert "the lines above the table pass the limit" in error


@pytest.mark.parametrize(
    "start", [b"", b"a\tb\n", b"a\tb\n1\t2\n", b'a\t"b\n"'], ids=["header", "first", "later", "quoted"]
)
def test_a_row_of_a_hundred_million_cells_is_refused(start):
    write_bomb(start, b"\t", 250, b"x\n")

    [error] = capped(COUNT)

    assert "the limit of 100000 columns" in error


def test_short_rows_after_a_long_one_are_not_all_split_at_once():
    write_bomb(b"a\n", b"x", 129)
    with Path("in").open("ab") as file:
        file.write(gzip.compress(b"\n" * MIB) * 127)

    assert capped(COUNT) == [[[127 * MIB]]]


@pytest.mark.parametrize("options", ["", ", header := false, null_padding := true"])
def test_one_column_too_many_is_refused(options):
    Path("in").write_text("a\tb\n" * bool(options) + "\t".join(["x"] * 100_001) + "\n")

    [error] = capped(f"FROM read_tsv_strict('in'{options})")

    assert "the limit of 100000 columns" in error


def test_the_most_columns_may_all_have_one_name():
    Path("in").write_text("\t".join(["x"] * 100_000) + "\n" + "\t".join(map(str, range(100_000))) + "\n")

    read, converted = capped(
        "SELECT x, x_99999 FROM read_tsv_strict('in')", "SELECT rows, columns FROM tsv_strict_convert('in', 'out')"
    )

    assert (read, converted) == ([[0, 99_999]], [[1, 100_000]])


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("{}a\tb\n1\t2\n".format, ""),
        ("a\tb\n{}1\t2\n".format, ""),
        ("a\tb\n1\t2\n{}".format, ", comment := '#'"),
        ("{}a\tb\n1\t2\n".format, ", skip := 1000000"),
    ],
    ids=["above", "under", "comment", "skip"],
)
def test_a_million_comment_lines_are_skipped(text, options):
    Path("in").write_text(text('## a "remark\n' * 1_000_000))

    assert capped(f"FROM read_tsv_strict('in'{options})") == [[[1, 2]]]


def test_a_million_comment_lines_with_tabs_are_skipped():
    Path("in").write_text("##key\tvalue\n" * 1_000_000 + "a\tb\n1\t2\n")

    assert capped("FROM read_tsv_strict('in')") == [[[1, 2]]]


@pytest.mark.parametrize("start", [b'"a\tb\n', b'a\tb\n"1\t2\n', b'a\tb\n1\t2\n"3\t4\n'])
def test_a_quote_that_stays_open_past_the_limit_is_a_character(start):
    write_bomb(start, b"x" * 61 + b"\ty\n", 300)

    assert capped(COUNT) == [[[start.count(b"\n") - 1 + 300 * MIB // 64]]]


def test_a_text_cell_past_the_limit_is_refused_by_copy():
    cell = f"SELECT repeat('x', n) AS body FROM (VALUES ({256 * MIB + 1})) t(n)"

    [error] = child.run(f"COPY ({cell}) TO 'out' (FORMAT tsv_strict_parquet)")

    assert "'body' has a cell past the limit of 256 MiB" in error
    assert list(Path().iterdir()) == []
