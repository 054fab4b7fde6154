"""What holds for a statement as a whole: its notes, its threads, its room to spill, and its interrupt."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pytest
from test_stopping import interrupt, on_linux, our_threads


def write_table(connection, rows):
    connection.execute(f"COPY (SELECT i, md5(i::VARCHAR) AS code FROM range({rows}) t(i)) TO 'in.tsv' (DELIMITER '\t')")


@pytest.mark.parametrize(
    "query",
    [
        "FROM read_tsv_strict('t.tsv')",
        "COPY (SELECT 1 AS a) TO 'o.parquet' (FORMAT tsv_strict_parquet, SORT_KEY ['a', 'other'])",
    ],
)
def test_a_note_is_logged_once_however_often_its_query_is_planned(connection, query):
    Path("t.tsv").write_text("##title\na\tb\n1\t2\n")
    connection.execute("CALL enable_logging(level := 'warning', storage := 'memory')")
    for runs in (1, 2):
        relation = connection.sql(query)
        if relation is not None:
            relation.fetchall()
        assert connection.execute("SELECT count(*) FROM duckdb_logs WHERE message LIKE 'tsv_strict:%'").fetchall() == [
            (runs,)
        ]


@pytest.mark.parametrize("infer", [True, False])
def test_a_cell_that_makes_a_column_text_is_noted_by_the_reader_or_by_copy(connection, capfd, infer):
    Path("t.tsv").write_text("a\tn\nk\t1\nk\tx\nk\t2\n")
    connection.execute(f"COPY (FROM read_tsv_strict('t.tsv', infer := {infer})) TO 'o' (FORMAT tsv_strict_parquet)")
    assert capfd.readouterr().err.count("makes column 'n' text") == 1


def test_the_notation_of_advice_is_a_setting(connection):
    query = "FROM read_tsv_strict('t.tsv', null_padding := 'maybe')"
    with pytest.raises(duckdb.InvalidInputException, match="null_padding must be"):
        connection.execute(query)
    connection.execute("SET tsv_strict_notation = 'flags'")
    with pytest.raises(duckdb.InvalidInputException, match="--null-padding must be"):
        connection.execute(query)
    with pytest.raises(duckdb.InvalidInputException, match="'sql' or 'flags'"):
        connection.execute("SET tsv_strict_notation = 'prose'")


@on_linux
@pytest.mark.parametrize("options", ["", ", PER_THREAD_OUTPUT"])
def test_the_readers_and_the_copy_of_a_statement_share_their_threads(connection, options):
    write_table(connection, 500_000)
    connection.execute("SET threads = 8")
    query = "FROM read_tsv_strict('in.tsv') UNION ALL FROM read_tsv_strict('in.tsv')"
    most = 0
    with ThreadPoolExecutor() as pool:
        running = pool.submit(connection.execute, f"COPY ({query}) TO 'out' (FORMAT tsv_strict_parquet{options})")
        while not running.done():
            most = max(most, our_threads())
        running.result()
    assert 0 < most <= 8


def test_a_spill_keeps_to_max_temp_directory_size(connection):
    write_table(connection, 1_000_000)
    connection.execute("SET memory_limit = '40MB'; SET max_temp_directory_size = '2MB'")
    with pytest.raises(duckdb.Error, match="max_temp_directory_size"):
        connection.execute("FROM tsv_strict_convert('in.tsv', 'out.parquet', sort_key := 'code')").fetchall()
    assert not Path("out.parquet").exists()


SANDBOXES = {
    "none": "RESET threads",
    "folder": "SET allowed_directories = ['{here}']; SET enable_external_access = false",
    "locked": "SET allowed_directories = ['{here}']; SET enable_external_access = false; SET lock_configuration = true",
}


@on_linux
@pytest.mark.parametrize("sandbox", SANDBOXES)
def test_an_interrupt_stops_the_first_pass_in_any_sandbox(connection, sandbox):
    write_table(connection, 200_000)
    connection.execute("SET threads = 4")
    connection.execute(SANDBOXES[sandbox].format(here=Path.cwd()))
    path = Path("in.tsv").absolute()
    statement = f"FROM read_tsv_strict(list_resize(['{path}'], 10000, '{path}'))"
    interrupt(connection, statement, once=our_threads)


@pytest.mark.parametrize("sandbox", SANDBOXES)
def test_an_interrupt_stops_a_sorted_copy_that_has_all_its_rows(connection, sandbox):
    connection.execute(SANDBOXES[sandbox].format(here=Path.cwd()))
    rows = "SELECT md5(i::VARCHAR) AS code FROM range(1500000) t(i)"
    # A slow level, so that much work is left when the first bytes reach the draft.
    options = "FORMAT tsv_strict_parquet, SORT_KEY code, COMPRESSION_LEVEL 15"
    statement = f"COPY ({rows}) TO '{Path.cwd()}/out.parquet' ({options})"
    interrupt(connection, statement, once=lambda: any(draft.stat().st_size for draft in Path().glob(".tsv_strict_*")))
    assert not any(path.is_file() for path in Path().iterdir())
