"""Each option that an error or a profile's reason suggests does what it promises when pasted into the query."""

import datetime
import re
from decimal import Decimal
from pathlib import Path

import duckdb
import pytest

STRING = r"'(?:[^']|'')*'"
VALUE = rf"(?:{STRING}|\{{(?:{STRING}|[^'}}])*\}}|\[(?:{STRING}|[^'\]])*\]|chr\(\d+\)|\w+)"
OPTION = rf"\w+ := {VALUE}"
# Options with only a comma between them are one piece of advice.
ADVICE = re.compile(rf"{OPTION}(?:, {OPTION})*")


def call(function, *options):
    return f"{function}({', '.join([repr('t.tsv'), *filter(None, options)])})"


def read(connection, *options):
    return connection.execute(f"FROM {call('read_tsv_strict', *options)}").fetchall()


def advice_in_error(connection, *options):
    with pytest.raises(duckdb.InvalidInputException) as error:
        read(connection, *options)
    return ADVICE.findall(str(error.value).split("\n\nLINE ")[0])


def advice_in_reason(connection, *options):
    reasons = connection.execute(f"SELECT reason FROM {call('tsv_strict_profile', *options)}").fetchall()
    return ADVICE.findall(reasons[-1][0])


# The file, and the rows that each piece of advice gives, in the order of the message.
ERRORS = {
    "short row": (b"p\tq\n1\t2\n3\n", [[(1, 2), (3, None)]]),
    "long row": (b"p\tq\n1\t2\n3\t4\t5\n", [[("p", "q", None), ("1", "2", None), ("3", "4", 5)]]),
    "unnamed column": (b"p\tq\t\n1\t2\n3\t4\t5\n", [[(1, 2, None), (3, 4, 5)]]),
    "remark among rows": (b"p\tq\n1\t2\n# end\n", [[(1, 2)]]),
    "preamble": (b"# a\nmade\ttoday\nby\tme\n\np\tq\tr\n1\t2\t3\n", [[(1, 2, 3)]]),
    "title": (b"\nx\t\np\tq\na\tb\n", [[("a", "b")], [("p", "q"), ("a", "b")]]),
    "header or remark": (b"##\n#p\tq\n#a\tb\nc\td\ne\tf\n", [[("e", "f")], [("#a", "b"), ("c", "d"), ("e", "f")]]),
    "header or data": (b"a\t1\nb\t2\n", [[("a", 1), ("b", 2)], [("b", 2)]]),
    "commas": (b"p,q\n1,2\n", [[(1, 2)], [("1,2",)]]),
    "bars": (b"p|q\n1|2\n", [[(1, 2)], [("1|2",)]]),
    "two readings": (b'p\tq\n1\t"a\n2\tb"\n', [[(1, "a\n2\tb")], [(1, '"a'), (2, 'b"')]]),
    "backslash": (b'"p"\t"q"\n1\t"a\\"b"\n', [[(1, 'a"b')], [(1, '"a\\"b"')]]),
    "latin1": ("p\tq\n1\té\n".encode("latin1"), [[(1, "é")]]),
    "utf-16le": ("p\tq\n1\tx\n".encode("utf-16-le"), [[(1, "x")]]),
    "utf-16be": ("p\tq\n1\tx\n".encode("utf-16-be"), [[(1, "x")]]),
}


@pytest.mark.parametrize(("content", "tables"), ERRORS.values(), ids=ERRORS)
def test_the_advice_in_an_error(connection, content, tables):
    Path("t.tsv").write_bytes(content)
    assert [read(connection, advice) for advice in advice_in_error(connection)] == tables


@pytest.mark.parametrize("given", ["", "nullstr := 'NA'", "nullstr := {'it''s': ['NA']}"])
def test_the_advice_for_a_misfit_keeps_the_markers_already_given(connection, given):
    Path("t.tsv").write_text("it's\n1\nn/a\n" + "NA\n" * bool(given))
    pin = "types := {'it''s': 'INTEGER'}"
    [advice] = advice_in_error(connection, pin, given)
    assert read(connection, pin, advice) == [(1,), (None,)] + [(None,)] * bool(given)


def test_the_advice_for_a_misfit_in_copy(connection):
    copy = "COPY (SELECT unnest(['1', 'NA', 'n/a']) AS v) TO 'v.parquet' (FORMAT tsv_strict_parquet, TYPES {v: 'INT'}, "
    with pytest.raises(duckdb.InvalidInputException) as error:
        connection.execute(f"{copy} NULLSTR 'NA')")
    [advice] = re.findall(rf"try (NULLSTR {VALUE})", str(error.value))
    connection.execute(f"{copy} {advice})")
    assert connection.execute("FROM 'v.parquet'").fetchall() == [(1,), (None,), (None,)]


# The cells of a column, and the values that each piece of advice gives.
REASONS = {
    "markers": (["1", "NA", ".", "\\N"], [[1, None, None, None]]),
    "marker among booleans": (["true", "?", "false"], [[True, None, False]]),
    "rare word": (["1", "2", "don't know"], [[1, 2, None]]),
    "decimal comma": (["1,5", "2"], [[1.5, 2]]),
    "thousands": (["1,234.5", "2"], [[1234.5, 2]]),
    "both separators and a marker": (["1.234,5", "-"], [[1234.5, None]]),
    "comma with two readings": (["1,234", "2"], [[1.234, 2], [1234, 2]]),
    "apostrophe": (["1'234", "2"], [[1234, 2]]),
    "space": (["1 234,5", "2"], [[1234.5, 2]]),
    "no-break space": (["12\u00a0000", "7", "8"], [[12000, 7, 8]]),
    "narrow no-break space": (["1\u202f234,5", "7"], [[1234.5, 7]]),
    "leading zeros": (["007", "12"], [[7, 12]]),
    "past 2^53": (["9007199254740993", "1"], [[9007199254740993, 1]]),
    "past 2^63": (["9" * 30, "1"], [[Decimal("9" * 30), 1]]),
    "dates": (["2024-03-04", "NA"], [[datetime.date(2024, 3, 4), None]]),
    "timestamps": (["2024-03-04T05:06:07"], [[datetime.datetime(2024, 3, 4, 5, 6, 7)]]),
    "words": (["red", "green"], []),
    "numbers": (["1", "2"], []),
}


@pytest.mark.parametrize(("cells", "columns"), REASONS.values(), ids=REASONS)
def test_the_advice_in_a_reason(connection, cells, columns):
    Path("t.tsv").write_text("key\tit's\n" + "".join(f"k\t{cell}\n" for cell in cells), encoding="utf-8")
    assert [[value for _, value in read(connection, advice)] for advice in advice_in_reason(connection)] == columns


def test_a_reason_keeps_markers_that_were_given_for_every_column(connection):
    Path("t.tsv").write_text("a\tb\n1\t2\nNA\t.\n")
    [advice] = advice_in_reason(connection, "nullstr := 'NA'")
    assert read(connection, advice) == [(1, 2), (None, None)]
