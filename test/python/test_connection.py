import os
import shutil
from pathlib import Path

import duckdb
import pytest

import append_footer
import build_extension
import tsv_strict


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
    Path("library").write_bytes(b"never opened")
    append_footer.append_footer(Path("library"), "9.8.7", Path("tsv_strict.duckdb_extension"))
    monkeypatch.setenv("TSV_STRICT_EXTENSION", "tsv_strict.duckdb_extension")
    with pytest.raises(
        tsv_strict.LoadError, match=f"this is DuckDB {duckdb.__version__}. Run: pip install duckdb==9.8.7"
    ):
        tsv_strict.connect()


def test_the_package_picks_the_build_for_the_installed_duckdb(monkeypatch):
    def bundle(version):
        path = Path("bundled", build_extension.in_repository(version))
        append_footer.append_footer(Path("library"), version, path)
        return path

    monkeypatch.delenv("TSV_STRICT_EXTENSION")
    monkeypatch.setattr(tsv_strict.connection, "_REPOSITORY", Path("bundled"))
    Path("library").write_bytes(b"never opened")
    bundle("9.10.0")
    bundle("9.9.0")
    with pytest.raises(tsv_strict.LoadError, match=r"for DuckDB 9\.9\.0, 9\.10\.0, .* pip install duckdb==9\.10\.0$"):
        tsv_strict.extension_path()
    assert bundle(duckdb.__version__) == tsv_strict.extension_path()


def test_load_says_how_to_build_a_missing_extension(monkeypatch):
    monkeypatch.setenv("TSV_STRICT_EXTENSION", "missing.duckdb_extension")
    with pytest.raises(tsv_strict.LoadError, match="make release"):
        tsv_strict.connect()


def test_the_extension_may_be_in_a_folder_of_any_name(monkeypatch):
    Path("it's here").mkdir()
    monkeypatch.setenv("TSV_STRICT_EXTENSION", shutil.copy(os.environ["TSV_STRICT_EXTENSION"], "it's here"))
    with tsv_strict.connect() as connection:
        assert type_of_a_half(connection) == [("DOUBLE",)]


def test_convert_writes_at_once_and_returns_the_summary():
    Path("a.tsv").write_text("id\tn\n007\tNA\n")
    Path("b.tsv").write_text("id\tn\n12\t0.5\n")
    [summary] = tsv_strict.convert([Path("a.tsv"), "b.tsv"], Path("out.parquet"), nullstr="NA", csv_copy=Path("o.csv"))
    assert (summary["file"], summary["rows"]) == ("out.parquet", 2)
    assert duckdb.execute("FROM 'out.parquet'").fetchall() == [("007", None), ("12", 0.5)]
    assert Path("o.csv").is_file()
    with pytest.raises(duckdb.Error, match="line 2"):
        tsv_strict.convert("a.tsv", "out.parquet", types={"n": "INTEGER"}, config={"threads": 1})
