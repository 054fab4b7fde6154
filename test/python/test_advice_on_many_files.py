"""Advice for one file loses no value and adds no row anywhere in the call."""

from pathlib import Path

import duckdb
import pytest
from test_advice import ADVICE

NOTE = "id\ta\nx\t1\n\nnote here\n"
FOOTER = "id\ta\nx\t1\n(1 row)\n"
REMARK = "id\ta\nx\t1\n(checked)\ny\t2\n"
MARKED = "id\ta\n(none)\t3\nq\t5\n"
SHORT = "id\ta\nx\t1\ny\n"
UNITS = "p\tq\nm\ts\n1\t2\n3\t4\n5\t6\n"
NUMBERS = [(1, 2), (3, 4), (5, 6)]
PLAIN = "id\ta\nq\t5\n"
# More than an excerpt has of each end.
FILLER = "r\t0\n" * 200_000


def read(connection, options=""):
    return connection.execute(f"FROM read_tsv_strict('*.tsv'{options and ', '}{options})").fetchall()


def error_for(connection, contents):
    for number, content in enumerate(contents):
        Path(f"{number}.tsv").write_text(content)
    with pytest.raises(duckdb.InvalidInputException) as error:
        read(connection)
    return str(error.value).split("\n\nLINE ")[0]


UNSUITED = {
    "a blank line among rows": [NOTE, "id\ta\np\t3\n\nq\t5\n"],
    "the same in an earlier file": ["id\ta\np\t3\n\nq\t5\n", NOTE],
    "the same far down": [NOTE, f"id\ta\n{FILLER}\n{FILLER}"],
    "a row with the mark": [REMARK, MARKED],
    "the same in a file that has a fault of its own": [REMARK, "id\ta\nq\t5\n(none)\t3\nr\n"],
    "the same far down, in a file with the same fault": [REMARK, f"id\ta\n{FILLER}(none)\t3\n{FILLER}(a)\nq\t5\n"],
    "no units": [UNITS, "p\tq\n7\t8\n"],
    "a footer that would be padded": [SHORT, FOOTER],
    "a header in one file only": [PLAIN, "x\t8\ny\t9\n"],
}


@pytest.mark.parametrize("contents", UNSUITED.values(), ids=UNSUITED)
def test_advice_that_would_misread_another_file_is_not_given(connection, contents):
    error = error_for(connection, contents)
    assert "read the files apart" in error
    assert not ADVICE.findall(error)


@pytest.mark.parametrize("unseen", ["(none)\t3\n", "\n"])
def test_advice_drops_no_row_in_the_middle_of_a_long_file(connection, unseen):
    error = error_for(connection, [f"id\ta\n{FILLER}{unseen}{FILLER}\n(1 row)\n"])
    counts = [len(read(connection, advice)) for advice in ADVICE.findall(error)]
    assert counts == [400_000 + bool(unseen.strip())]


SUITED = {
    "a sound file": ([FOOTER, PLAIN], [[("x", 1), ("q", 5)]]),
    "another way to the same table": ([FOOTER, MARKED], [[("x", 1), ("(none)", 3), ("q", 5)]]),
    "the same fault": ([NOTE, NOTE, PLAIN], [[("x", 1), ("x", 1), ("q", 5)]]),
    "units in each": ([UNITS, UNITS], [NUMBERS * 2] * 2),
    "short rows": ([PLAIN, SHORT], [[("q", 5), ("x", 1), ("y", None)]]),
    "commas, and a header alone": (["p,q\n1,2\n", "p,q\n"], [[(1, 2)], [("1,2",)]]),
    "no header in any": (["a\t1\nb\t2\n", "c\td\n"], [[("a", "1"), ("b", "2"), ("c", "d")]]),
}


@pytest.mark.parametrize(("contents", "tables"), SUITED.values(), ids=SUITED)
def test_advice_that_suits_every_file_is_given(connection, contents, tables):
    assert [read(connection, advice) for advice in ADVICE.findall(error_for(connection, contents))] == tables


def test_advice_may_leave_another_files_fault_for_the_next_error(connection):
    [first] = ADVICE.findall(error_for(connection, [FOOTER, SHORT]))
    with pytest.raises(duckdb.InvalidInputException, match=r"1\.tsv.*try null_padding := true"):
        read(connection, first)
    assert read(connection, f"{first}, null_padding := true") == [("x", 1), ("x", 1), ("y", None)]


def test_advice_is_not_given_untried(connection):
    with Path("huge.tsv").open("wb") as sparse:
        sparse.truncate(513 << 20)
    error = error_for(connection, [FOOTER])
    assert "too large to try advice on" in error
    assert not ADVICE.findall(error)
