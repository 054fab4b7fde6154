import os
import shutil
from pathlib import Path

import duckdb
import pytest

import append_footer
import tsv_strict
from versions import DUCKDB_VERSION


def type_of_a_half(connection):
    Path("half.tsv").write_text("x\ty\n1\ta\n0.5\tb\n")
    return connection.execute("SELECT DISTINCT typeof(x) FROM read_tsv_strict('half.tsv')").fetchall()


def test_a_bare_load_succeeds_on_our_connection(connection):
    connection.execute("LOAD tsv_strict")
    assert type_of_a_half(connection) == [("DOUBLE",)]


def test_connect_takes_a_database_and_settings():
    with tsv_strict.connect("kept.duckdb", config={"threads": 1}) as connection:
        connection.execute("CREATE TABLE t AS SELECT current_setting('threads') AS threads")
    with tsv_strict.connect(Path("kept.duckdb"), read_only=True) as connection:
        assert connection.execute("FROM t").fetchall() == [(1,)]
        with pytest.raises(duckdb.Error, match="read-only"):
            connection.execute("DROP TABLE t")


def test_load_serves_an_existing_connection_any_number_of_times():
    with duckdb.connect(config={"allow_unsigned_extensions": True}) as connection:
        tsv_strict.load(connection)
        tsv_strict.load(connection)
        assert type_of_a_half(connection) == [("DOUBLE",)]


def test_load_says_how_to_allow_unsigned_extensions():
    with duckdb.connect() as connection, pytest.raises(tsv_strict.LoadError, match="'allow_unsigned_extensions': True"):
        tsv_strict.load(connection)


def test_load_says_which_duckdb_to_install(monkeypatch):
    monkeypatch.setattr(append_footer, "DUCKDB_VERSION", "9.8.7")
    Path("library").write_bytes(b"never opened")
    append_footer.append_footer(Path("library"), Path("tsv_strict.duckdb_extension"))
    monkeypatch.setenv("TSV_STRICT_EXTENSION", "tsv_strict.duckdb_extension")
    with pytest.raises(tsv_strict.LoadError, match=f"this is DuckDB v{DUCKDB_VERSION}. Run: pip install duckdb==9.8.7"):
        tsv_strict.connect()


def test_load_says_how_to_build_a_missing_extension(monkeypatch):
    monkeypatch.setenv("TSV_STRICT_EXTENSION", "missing.duckdb_extension")
    with pytest.raises(tsv_strict.LoadError, match="make release"):
        tsv_strict.connect()


def test_the_extension_may_be_in_a_folder_of_any_name(monkeypatch):
    Path("it's here").mkdir()
    monkeypatch.setenv("TSV_STRICT_EXTENSION", shutil.copy(os.environ["TSV_STRICT_EXTENSION"], "it's here"))
    with tsv_strict.connect() as connection:
        assert type_of_a_half(connection) == [("DOUBLE",)]
