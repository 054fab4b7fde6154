"""A pin in the reader holds through the COPY of the same statement, and through no other."""

import re
from pathlib import Path

import duckdb
import pytest

PINNED = "read_tsv_strict('t.tsv', types := {'v': 'VARCHAR', 'id': 'BIGINT'}, normalize_empty := false)"
# The same names and types as the pinned columns, from no reader.
LOOKALIKE = "SELECT '1.10' AS v, 1::BIGINT AS id, '' AS s"


@pytest.fixture(autouse=True)
def table():
    Path("t.tsv").write_text("v\tid\tn\ts\n1.10\t1\t5000000001\t\n1.1\t2\t2\tx\n")


def written(connection):
    return {name: type_ for name, type_, *_ in connection.execute("DESCRIBE FROM 'o.parquet'").fetchall()}


def copy(connection, query, options=""):
    connection.execute(f"COPY ({query}) TO 'o.parquet' (FORMAT tsv_strict_parquet{options})")
    return written(connection)


def rows(connection):
    return connection.execute("FROM 'o.parquet'").fetchall()


def test_pins_and_empty_text_hold(connection):
    assert copy(connection, f"FROM {PINNED}") == {"v": "VARCHAR", "id": "BIGINT", "n": "DOUBLE", "s": "VARCHAR"}
    assert rows(connection) == [("1.10", 1, 5000000001, ""), ("1.1", 2, 2, "x")]


@pytest.mark.parametrize("pin", ["TINYINT", "SMALLINT", "UINTEGER", "UBIGINT", "FLOAT", "DOUBLE", "DECIMAL(4,1)"])
def test_every_number_pin_holds(connection, pin):
    assert copy(connection, f"SELECT id FROM read_tsv_strict('t.tsv', types := {{'id': '{pin}'}})") == {"id": pin}


@pytest.mark.parametrize("column", ["v AS w", "trim(v) AS w", "coalesce(v, '0') AS w", "split_part(v, ';', 1) AS v"])
def test_pinned_text_holds_under_a_new_name_and_through_functions(connection, column):
    copy(connection, f"SELECT {column} FROM {PINNED}")
    assert rows(connection) == [("1.10",), ("1.1",)]


def test_pins_hold_through_a_view_a_union_and_partitions(connection):
    connection.execute(f"CREATE VIEW pinned AS FROM {PINNED}")
    query = "SELECT '2' AS v, 3::BIGINT AS id, 'a' AS p UNION ALL SELECT v, id, 'a' FROM pinned"
    connection.execute(f"COPY ({query}) TO 'parts' (FORMAT tsv_strict_parquet, PARTITION_BY p)")
    found = connection.execute("SELECT v, typeof(id) FROM 'parts/*/*.parquet' ORDER BY id").fetchall()
    assert found == [("1.10", "BIGINT"), ("1.1", "BIGINT"), ("2", "BIGINT")]


def test_what_nobody_pinned_is_still_typed(connection):
    reader = "read_tsv_strict('t.tsv', infer := false, types := {'id': 'BIGINT'})"
    types = copy(connection, f"SELECT v, id, count(*) OVER () AS total, '7' COLLATE C AS seven FROM {reader}")
    assert types == {"v": "DOUBLE", "id": "BIGINT", "total": "INTEGER", "seven": "INTEGER"}


def test_the_options_of_copy_go_first(connection):
    copy(connection, f"SELECT v, id, s FROM {PINNED}", ", TYPES {'v': 'DOUBLE', 'id': 'VARCHAR'}, NORMALIZE_EMPTY true")
    assert rows(connection) == [(1.1, "1", None), (1.1, "2", "x")]


def test_the_types_of_a_schema_hold(connection):
    connection.execute("COPY (SELECT 'x' AS v, 1::BIGINT AS id, 1::BIGINT AS n, 'x' AS s) TO 'last.parquet'")
    types = copy(connection, "FROM read_tsv_strict('t.tsv', schema_of := 'last.parquet')")
    assert types == {"v": "VARCHAR", "id": "BIGINT", "n": "BIGINT", "s": "VARCHAR"}


def test_big_integers_hold(connection):
    reader = "read_tsv_strict('t.tsv', big_integers := true)"
    assert copy(connection, f"SELECT id, n FROM {reader} WHERE n = 2") == {"id": "INTEGER", "n": "BIGINT"}
    assert copy(connection, f"SELECT n AS renamed FROM {reader}") == {"renamed": "BIGINT"}


@pytest.mark.parametrize(
    "earlier",
    [
        f"FROM {PINNED}",
        f"DESCRIBE FROM {PINNED}",
        f"PREPARE earlier AS FROM {PINNED}",
        f"PREPARE earlier AS COPY (FROM {PINNED}) TO 'other.parquet' (FORMAT tsv_strict_parquet)",
        f"BEGIN; PREPARE earlier AS FROM {PINNED}; EXECUTE earlier",
        f"BEGIN; PREPARE earlier AS FROM {PINNED}",
        f"BEGIN; CREATE VIEW earlier AS FROM {PINNED}",
        f"BEGIN; COPY (FROM {PINNED}) TO 'other.parquet' (FORMAT tsv_strict_parquet)",
    ],
)
@pytest.mark.parametrize("is_elsewhere", [False, True], ids=["this connection", "another"])
def test_an_earlier_statement_changes_nothing(connection, earlier, is_elsewhere):
    other = connection.cursor() if is_elsewhere else connection
    other.execute(earlier)
    assert copy(connection, LOOKALIKE) == {"v": "DOUBLE", "id": "INTEGER", "s": "VARCHAR"}
    assert rows(connection) == [(1.1, 1, None)]


def test_a_prepared_copy_keeps_its_own_pins(connection):
    connection.execute(f"PREPARE own AS COPY (SELECT v, id FROM {PINNED}) TO 'o.parquet' (FORMAT tsv_strict_parquet)")
    for _ in range(2):
        copy(connection, LOOKALIKE)
        connection.execute("EXECUTE own")
        assert written(connection) == {"v": "VARCHAR", "id": "BIGINT"}


def test_a_reader_that_gives_no_row_still_pins(connection):
    assert copy(connection, f"SELECT v, id FROM {PINNED} LIMIT 0") == {"v": "VARCHAR", "id": "BIGINT"}


def test_rows_that_come_before_the_reader_starts_get_its_pins_too(connection):
    query = f"SELECT i AS id, '' AS s FROM range(10000) t(i) UNION ALL SELECT id, s FROM {PINNED}"
    assert copy(connection, query) == {"id": "BIGINT", "s": "VARCHAR"}
    assert rows(connection) == [*((i, "") for i in range(10000)), (1, ""), (2, "x")]


def test_a_prepared_reader_that_has_run_is_no_part_of_a_prepared_copy(connection):
    connection.execute(f"PREPARE earlier AS FROM {PINNED}")
    connection.execute(f"PREPARE later AS COPY ({LOOKALIKE}) TO 'o.parquet' (FORMAT tsv_strict_parquet)")
    connection.execute("EXECUTE earlier").fetchall()
    connection.execute("EXECUTE later")
    assert rows(connection) == [(1.1, 1, None)]


def test_pinned_text_looks_and_compares_as_other_text_does(connection):
    query = f"SELECT typeof(v), v < '1.10', v COLLATE NOCASE = '1.1' FROM {PINNED}"
    assert connection.execute(query).fetchall() == [("VARCHAR", False, False), ("VARCHAR", True, True)]


@pytest.mark.parametrize(
    ("select", "reader", "options", "values"),
    [
        ("Menge", "", "", ["1.500", "12.000"]),
        ("Menge AS renamed", "", "", ["1.500", "12.000"]),
        ("Menge", ", thousands := '.'", "", ["1.500", "12.000"]),
        ("Menge", ", infer := false", ", THOUSANDS ' '", ["1.500", "12.000"]),
        ("Menge", "", ", DECIMAL_SEPARATOR {'Preis': ','}", ["1.500", "12.000"]),
        ("Menge", "", ", DECIMAL_SEPARATOR ',', THOUSANDS '.'", [1500, 12000]),
        ("Menge", "", ", DECIMAL_SEPARATOR '.'", [1.5, 12]),
        ("n", "", "", [1, 2]),
    ],
)
def test_a_point_in_text_is_no_decimal_point_after_decimal_commas(connection, select, reader, options, values):
    Path("de.tsv").write_text("Menge\tPreis\tn\n1.500\t2,50\t1\n12.000\t3,25\t2\nNA\t1\tNA\n")
    source = f"read_tsv_strict('de.tsv', decimal_separator := ','{reader})"
    copy(connection, f"SELECT {select}, Preis FROM {source} WHERE n <> 'NA'", options)
    assert [value for value, _ in rows(connection)] == values


def test_a_pin_in_copy_asks_what_a_point_means_after_decimal_commas(connection):
    Path("de.tsv").write_text("Menge\tPreis\n1.500\t2,50\n")
    query, pin = "FROM read_tsv_strict('de.tsv', decimal_separator := ',')", ", TYPES {'Menge': 'DOUBLE'}"
    with pytest.raises(duckdb.InvalidInputException) as error:
        copy(connection, query, pin)
    found = []
    for advice in re.findall(r"try (DECIMAL_SEPARATOR [^;]*)", str(error.value)):
        copy(connection, query, f"{pin}, {advice}")
        found += rows(connection)
    assert found == [(1500, 2.5), (1.5, 2.5)]
