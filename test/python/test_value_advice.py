"""The advice on values does what it promises when pasted, and what is called safe loses nothing."""

from datetime import date, datetime
from decimal import Decimal
from math import inf
from pathlib import Path

import duckdb
import pytest
from test_advice import ADVICE, advice_in_error, call, read


def write_column(cells):
    Path("t.tsv").write_text("key\tit's\n" + "".join(f"k\t{cell}\n" for cell in cells), encoding="utf-8")


def column(connection, *options):
    return ["NaN" if str(value) == "nan" else value for _, value in read(connection, *options)]


def profile(connection, field, *options):
    return [
        row[0] for row in connection.execute(f"SELECT {field} FROM {call('tsv_strict_profile', *options)}").fetchall()
    ]


# The cells of a column, and the values that each piece of advice gives. The first piece is safe to take unread.
SAFE = {
    "markers": (["1", "NA", ".", "\\N"], [[1, None, None, None]]),
    "marker among booleans": (["true", "?", "false"], [[True, None, False]]),
    "NaN": (["1", "NaN", "NA"], [[1, "NaN", None], [1, None, None]]),
    "infinity": (["1", "-Inf", "NA"], [[1, -inf, None]]),
    "tiny p-value and a marker": (["0.5", "6.1e-512", "NA"], [["0.5", "6.1e-512", None]]),
    "code and a marker": (["007", "NA"], [["007", None]]),
    "money": (["1,50", "2,25"], [[1.5, 2.25]]),
    "thousands": (["1,234.5", "2"], [[1234.5, 2]]),
    "both separators and a marker": (["1.234,5", "-"], [[1234.5, None]]),
    "apostrophe": (["1'234", "2"], [[1234, 2]]),
    "space": (["1 234,5", "2"], [[1234.5, 2]]),
    "no-break space": (["12\u00a0000", "7", "8"], [[12000, 7, 8]]),
    "narrow no-break space": (["1\u202f234,5", "7"], [[1234.5, 7]]),
    "past 32 bits": (["5000000001", "1"], [[5000000001, 1]]),
    "past 2^53": (["9007199254740993", "1"], [[9007199254740993, 1]]),
    "past 2^63": (["9" * 30, "1"], [[Decimal("9" * 30), 1]]),
    "nanoseconds": (
        ["17000000000", "1700000000.123456789"],
        [[17000000000, Decimal("1700000000.123456789")], [17e9, 1700000000.1234567]],
    ),
    "dates": (["2024-03-04", "NA"], [[date(2024, 3, 4), None]]),
    "day first": (["04/03/2024", "31/01/2020"], [[date(2024, 3, 4), date(2020, 1, 31)]]),
    "timestamps": (["2024-03-04T05:06:07"], [[datetime(2024, 3, 4, 5, 6, 7)]]),
    "clock of 12 hours": (["1/31/2020 5:06 PM"], [[datetime(2020, 1, 31, 17, 6)]]),
}
# The same, where no piece is.
DOUBTFUL = {
    "decimal comma or pairs": (["10,5", "8,8"], [[10.5, 8.8]]),
    "comma with two readings": (["1,234", "2"], [[1.234, 2], [1234, 2]]),
    "a point among decimal commas": (["1.500", "2,25"], [[1500, 2.25]]),
    "leading zeros": (["007", "12"], []),
    "ids": (["3E10", "12"], []),
    "not detected": (["1", "ND"], [[1, None]]),
    "March or April": (["04/03/2024"], [[date(2024, 3, 4)], [date(2024, 4, 3)]]),
    "no century": (["31/01/20"], [[date(2020, 1, 31)]]),
    "an offset": (["2024-03-04T05:06+01:00"], [[datetime(2024, 3, 4, 4, 6)]]),
    "a chromosome": (["1", "2", "X", "NA"], []),
    "a tiny p-value": (["0.5", "0.25", "6.1e-512"], []),
    "a unit": (["1", "2", "5.6 p"], []),
    "a date among numbers": (["1", "2", "2024-03-04"], []),
    "Namibia": (["BW", "NA"], []),
    "whole numbers with points": (["5000000001.0"], []),
    "numbers": (["1", "2"], []),
}


@pytest.mark.parametrize("name", SAFE | DOUBTFUL)
def test_the_advice_in_a_reason(connection, name):
    cells, columns = (SAFE | DOUBTFUL)[name]
    write_column(cells)
    pieces = ADVICE.findall(profile(connection, "reason")[-1])
    assert [column(connection, piece) for piece in pieces] == columns
    assert profile(connection, "suggested_options")[0] == (pieces[0] if name in SAFE else "")


@pytest.mark.parametrize(
    ("given", "cells", "columns"),
    [
        ({"decimal_separator": ","}, ["1.500", "12.000"], [[1500, 12000], [1.5, 12]]),
        ({"decimal_separator": ",", "thousands": "."}, ["1.500", "1.5"], [[1.5, 1.5]]),
        ({"thousands": ","}, ["1,234", "1,05"], [[1.234, 1.05]]),
    ],
)
def test_advice_that_depends_on_what_a_mark_means_is_never_safe(connection, given, cells, columns):
    def beside(piece):
        return ", ".join(f"{name} := '{mark}'" for name, mark in given.items() if f"{name} :=" not in piece)

    write_column(cells)
    pieces = ADVICE.findall(profile(connection, "reason", beside(""))[-1])
    assert [column(connection, piece, beside(piece)) for piece in pieces] == columns
    assert profile(connection, "suggested_options", beside(""))[0] == beside("")


def test_a_marker_that_is_added_is_for_its_column_alone(connection):
    Path("t.tsv").write_text("strand\tn\n-\t1\nNA\t-\n+\tNA\n")
    [suggested, _] = profile(connection, "suggested_options", "nullstr := 'NA'")
    assert read(connection, suggested) == [("-", 1), (None, None), ("+", None)]
    assert profile(connection, "has_problem", suggested) == [False, False]


# A pin, a cell that it refuses, and the value that each piece of advice gives.
MISFITS = [
    ("INTEGER", "n/a", [None]),
    ("INTEGER", "NaN", ["NaN", None]),
    ("INTEGER", "X", ["X"]),
    ("INTEGER", "Inf", [inf, "Inf"]),
    ("INTEGER", "0.5", [0.5, "0.5"]),
    ("INTEGER", "5000000001", [5000000001, "5000000001"]),
    ("INTEGER", "1,234", [1234, "1,234"]),
    ("INTEGER", "1.500", [1.5, 1500, "1.500"]),
    ("DECIMAL(9,2)", "1.005", [Decimal("1.005"), 1005, "1.005"]),
    ("DOUBLE", "6.1e-512", ["6.1e-512"]),
    ("DOUBLE", "5.6 p", ["5.6 p"]),
    ("DATE", "31/01/2020", [date(2020, 1, 31), "31/01/2020"]),
    ("DATE", "2020-01-31 10:00", [datetime(2020, 1, 31, 10), "2020-01-31 10:00"]),
    ("TIMESTAMP", "01/02/2020", [datetime(2020, 2, 1), datetime(2020, 1, 2), "01/02/2020"]),
]


@pytest.mark.parametrize(("pin", "cell", "values"), MISFITS)
def test_the_advice_for_a_misfit(connection, pin, cell, values):
    write_column([cell])
    given = f"types := {{'it''s': '{pin}'}}"
    pieces = advice_in_error(connection, given)
    assert [column(connection, piece, "" if "types :=" in piece else given)[0] for piece in pieces] == values


LONG = "1700000000.123456789"


@pytest.mark.parametrize(
    ("first", "columns"),
    [
        ("1.5", [[Decimal("1.5"), Decimal(LONG)], [1.5, float(LONG)], ["1.5", LONG]]),
        ("Inf", [[inf, float(LONG)], ["Inf", LONG]]),
    ],
)
@pytest.mark.parametrize("rows_between", [0, 100_000])
def test_the_advice_for_a_misfit_allows_for_the_rest_of_the_column(connection, first, columns, rows_between):
    write_column([first, *["2000000000"] * rows_between, LONG])
    given = "types := {'it''s': 'INTEGER'}"
    [(listed,), _] = connection.execute(f"SELECT message FROM {call('tsv_strict_check', given)}").fetchall()
    pieces = advice_in_error(connection, given)
    assert ADVICE.findall(listed) == pieces
    assert "to round long decimals, try types := {'it''s': 'DOUBLE'}" in listed
    assert [column(connection, piece)[:: rows_between + 1] for piece in pieces] == columns


def test_copy_cannot_see_later_rows_and_so_advises_a_type_that_rounds_none(connection):
    with pytest.raises(duckdb.InvalidInputException, match=r"number, try TYPES \{'v': 'DECIMAL\(11,1\)'\}; to round"):
        connection.execute("COPY (SELECT '1.5' v) TO 'v.parquet' (FORMAT tsv_strict_parquet, TYPES {v: 'INTEGER'})")


@pytest.mark.parametrize(("cell", "values"), [("NaN", ["NaN", None]), ("Inf", [inf])])
def test_the_advice_for_what_only_a_pin_makes_a_double_under_a_schema(connection, cell, values):
    write_column([cell])
    given = "schema_of := {'key': 'VARCHAR', 'it''s': 'DOUBLE'}"
    assert [column(connection, given, piece)[0] for piece in advice_in_error(connection, given)] == values


def test_the_advice_for_a_misfit_in_copy_is_in_its_notation(connection):
    with pytest.raises(duckdb.InvalidInputException, match="try DATEFORMAT '%d/%m/%Y'"):
        connection.execute("COPY (SELECT '31/01/2020' v) TO 'v.parquet' (FORMAT tsv_strict_parquet, TYPES {v: 'DATE'})")
