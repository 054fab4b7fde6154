"""Each option that an error suggests does what it promises when pasted into the query."""

import re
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


# The file, and the rows that each piece of advice gives, in the order of the message.
ERRORS = {
    "short row": (b"p\tq\n1\t2\n3\n", [[(1, 2), (3, None)]]),
    "long row": (b"p\tq\n1\t2\n3\t4\t5\t6\n", [[(1, 2, None, None), (3, 4, 5, 6)]]),
    "unnamed column": (b"p\tq\t\n1\t2\n3\t4\t5\n", [[(1, 2, None), (3, 4, 5)]]),
    "remark among rows": (b"p\tq\n1\t2\n# end\n", [[(1, 2)]]),
    "preamble": (b"# a\nmade\ttoday\nby\tme\n\np\tq\tr\n1\t2\t3\n", [[(1, 2, 3)]]),
    "preamble over rows that end in a tab": (b"by\tme\np\tq\tr\n1\t2\t3\t\n", [[(1, 2, 3)]]),
    "a stray NUL": (b"p\0\tq\n1\t2\n", []),
    "title": (b"\nx\t\np\tq\na\tb\n", [[("a", "b")], [("p", "q"), ("a", "b")]]),
    "header or remark": (
        b"##\n#p\tq\n#a\tb\nc\td\ne\tf\n",
        [[("#p", "q"), ("#a", "b"), ("c", "d"), ("e", "f")], [("e", "f")], [("#a", "b"), ("c", "d"), ("e", "f")]],
    ),
    "header or data": (b"a\t1\nb\t2\n", [[("a", 1), ("b", 2)], [("b", 2)]]),
    "commas": (b"p,q\n1,2\n", [[(1, 2)], [("1,2",)]]),
    "bars": (b"p|q\n1|2\n", [[(1, 2)], [("1|2",)]]),
    "two readings": (b'p\tq\n1\t"a\n2\tb"\n', [[(1, "a\n2\tb")], [(1, '"a'), (2, 'b"')]]),
    "backslash": (b'"p"\t"q"\n1\t"a\\"b"\n', [[(1, 'a"b')], [(1, '"a\\"b"')]]),
    "closing mark": (b"!begin\nid\tv\tw\n1\t2\t3\n!end\n", [[(1, 2, 3)]]),
    "two kinds of remark": (b"p\tq\n1\t2\n! a\n3\t4\n@ b\n5\t6\n", [[(1, 2), (3, 4), (5, 6)]]),
    "remark under a marked header": (b"#p\tq\n1\t2\n# a\n3\t4\n", [[(1, 2), (3, 4)]]),
    "records of another kind": (
        b"@SQ\tSN:c\n@PG\tID:x\nr1\t0\tc\nr2\t16\tc\tNM:i:0\n",
        [[("r1", 0, "c", None), ("r2", 16, "c", "NM:i:0")]],
    ),
    "footer": (b"p\tq\n1\t2\n(1 row)\n", [[(1, 2)]]),
    "notes under a blank line": (b"p\tq\nPeru\t2\n\nNotes\n* estimate\n", [[("Peru", 2)]]),
    "remark as wide as the rows": (
        b"p q r\na b 1\nc d 2\n#\n# made by\n",
        [[("a", "b", 1), ("c", "d", 2)], [("a b 1",), ("c d 2",), ("#",), ("# made by",)]],
    ),
    "text of many widths": (
        b"a\tb\tc\nd\te\nf\tg\th\ti\n",
        [
            [("a", "b", "c", None), ("d", "e", None, None), ("f", "g", "h", "i")],
            [("d", "e", None, None), ("f", "g", "h", "i")],
        ],
    ),
    "a sign under the table": (b"p\tq\n1\t2\n-\n", [[(1, 2)]]),
    "short row and a footer": (b"p\tq\tr\n1\t2\t3\n4\t5\nTotal\t7\n", [[(1, 2, 3), (4, 5, None)]]),
    "two tables": (b"a\tb\tc\n1\t2\t3\n\n## SIZES\tInteger\nsize\tn\n2\t25\n", [[(1, 2, 3)], [(2, 25)]]),
    "two tables of one width": (b"a\tb\n1\t2\n# next\nc\td\n3\t4\n", [[(1, 2)], [(3, 4)]]),
    "broken row": (b"id\ts\tn\n1\ta\t5\n2\tb\nc\t6\n", []),
    "line end for a tab": (b"id\tn\talias\tp\nrs1\t1\trs1\t0.5\nrs2\t1\nrs2\t0.25\n", []),
    "two short rows": (
        b"id\tn\talias\tp\nrs1\t1\trs1\t0.5\nrs2\t1\nrs3\t2\n",
        [[("rs1", 1, "rs1", 0.5), ("rs2", 1, None, None), ("rs3", 2, None, None)]],
    ),
    "marked lines over rows of many widths": (
        b"!a\n!b\nx\t1\tk\ny\t2\tk\tm\n",
        [[("x", 1, "k", None), ("y", 2, "k", "m")]],
    ),
    "lost cell": (b"id\ts\tn\n1\ta\t5\nb\t6\n", []),
    "lost tabs": (b"id\ts\tn\n1\ta\t5\n2 b 6\n", []),
    "dump": (b"id\ts\tn\n1\ta\\\nb\t\\N\n", [[(1, "a\nb", None)]]),
    "extra cell": (b"p\tq\n1\ta\t5\n1\tb\t6\n", [[(1, "a", 5), (1, "b", 6)]] * 2),
    "units": (b"p\tq\nm\ts\n1\t2\n3\t4\n5\t6\n", [[(1, 2), (3, 4), (5, 6)]] * 2),
    "commas under a title": (b"Stock, May\n\np,q\n1,2\n", [[(1, 2)], [(None,), ("p,q",), ("1,2",)]]),
    "spaces": (b" p  q\n a  1\n", [[("a", 1)], [(" a  1",)]]),
    "points beside commas": (b"p\tq\n2,25\t1.500\n", [[(2.25, 1500)], [("2,25", 1.5)]]),
    "one bad byte in UTF-8": ("p\tq\n1\té\n2\t".encode() + b"\xe9\n", []),
    "latin1": ("p\tq\n1\té\n".encode("latin1"), [[(1, "é")]]),
    "utf-16le": ("p\tq\n1\tx\n".encode("utf-16-le"), [[(1, "x")]]),
    "utf-16be": ("p\tq\n1\tx\n".encode("utf-16-be"), [[(1, "x")]]),
}


@pytest.mark.parametrize(("content", "tables"), ERRORS.values(), ids=ERRORS)
def test_the_advice_in_an_error(connection, content, tables):
    Path("t.tsv").write_bytes(content)
    assert [read(connection, advice) for advice in advice_in_error(connection)] == tables


def test_the_advice_for_the_end_of_a_postgresql_dump(connection):
    Path("t.tsv").write_bytes(b"1\ta\n\\N\tb\n\\.\n")
    given = "backslash_escapes := true, header := false"
    [advice] = advice_in_error(connection, given)
    assert read(connection, given, advice) == [(1, "a"), (None, "b")]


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
