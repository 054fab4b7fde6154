"""Notes reach a Python user with no set-up."""

from pathlib import Path

import duckdb
import pytest

import tsv_strict

READ = "FROM read_tsv_strict('titled.tsv')"
NOTE = "tsv_strict: titled.tsv: skipped 2 lines above the table\n"


@pytest.fixture(autouse=True)
def titled(in_empty_folder):
    Path("titled.tsv").write_text("Report\n\nname\tn\nann\t1\n")


@pytest.mark.parametrize(
    "use",
    [
        pytest.param(lambda con: con.execute(READ).fetchall(), id="execute"),
        pytest.param(lambda con: con.execute("FROM read_tsv_strict(?)", ["titled.tsv"]).fetchall(), id="parameters"),
        pytest.param(lambda con: con.cursor().execute(READ).fetchall(), id="cursor"),
        pytest.param(lambda con: con.sql(READ).fetchall(), id="sql"),
        pytest.param(lambda con: con.sql(READ).filter("n > 0").show(), id="show"),
        pytest.param(lambda con: con.sql(f"COPY ({READ}) TO 'o.parquet' (FORMAT tsv_strict_parquet)"), id="copy"),
        pytest.param(lambda _: tsv_strict.convert("titled.tsv", "o.parquet"), id="convert"),
    ],
)
def test_a_note_shows_once_for_each_statement(connection, capfd, use):
    for _ in range(2):
        use(connection)
        assert capfd.readouterr().err == NOTE


def test_a_cell_in_a_note_cannot_drive_the_terminal(connection, capfd):
    Path("titled.tsv").write_text("name\tn\nann\t1\nbob\t2\ncy\t\x1b[2J\n")
    connection.execute(READ).fetchall()
    note = capfd.readouterr().err
    assert "[2J" in note
    assert "\x1b" not in note


def test_notes_can_be_turned_off_and_are_off_on_other_connections(capfd):
    with tsv_strict.connect(config={"tsv_strict_print_notes": False}) as connection:
        connection.execute(READ).fetchall()
    with duckdb.connect(config={"allow_unsigned_extensions": True}) as connection:
        tsv_strict.load(connection)
        connection.execute(READ).fetchall()
    assert capfd.readouterr().err == ""
