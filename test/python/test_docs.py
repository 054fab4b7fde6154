"""Runs the examples in the manual, each page from top to bottom in one database.

A `text` block right under an `sql` block is what the last statement gives: an error, or a table whose cells are two or
more spaces apart. In a `console` block, the lines under a `$` command are what a terminal shows, with `...` for any
text. A command with none must succeed.
"""

import re
import shutil
from pathlib import Path

import duckdb
import pytest

import build_extension
import tsv_strict
from command import in_terminal
from versions import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```(sql|python|console)\n(.*?)^```\n(?:\n?```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL)
COMMAND_AND_OUTPUT = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
# test/integration covers these.
NEEDS_A_CLUSTER_OR_A_BUCKET = re.compile(r"import (s3fs|tsv_strict\.dask)")


def examples(page):
    found = EXAMPLE.findall(page.read_text(encoding="utf-8"))
    return [example for example in found if not NEEDS_A_CLUSTER_OR_A_BUCKET.search(example[1])]


def check_console(block):
    commands = COMMAND_AND_OUTPUT.findall(block)
    assert commands, block
    for command, shown in commands:
        printed, status = in_terminal(command)
        if shown:
            pattern = ".*".join(map(re.escape, " ".join(shown.split()).split("...")))
            assert re.fullmatch(pattern, " ".join(printed.split())), f"{command}\n{printed}"
        else:
            assert status == 0, f"{command}\n{printed}"


def run(connection, sql):
    """The last statement's names and rows, as DuckDB's own text."""
    for statement in connection.extract_statements(sql):
        relation = connection.sql(statement)
        table = None if relation is None else relation.to_arrow_table()
    if table is None:
        return []
    rows = connection.from_arrow(table).project("coalesce(COLUMNS(*)::VARCHAR, 'NULL')").fetchall()
    return [table.column_names, *map(list, rows)]


def make_repository(connection):
    """What `make release` leaves for INSTALL, which then installs into this folder."""
    Path("library").write_bytes(tsv_strict.extension_path().read_bytes()[:-512])
    build_extension.lay_out(Path("library"), duckdb.__version__, Path("build/release"))
    connection.execute("SET extension_directories = [?]", [str(Path("installed").resolve())])


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_give_what_the_page_shows(connection, page):
    shutil.copytree(ROOT / "examples", "examples")
    variables = {}
    for language, code, shown in examples(page):
        if "INSTALL tsv_strict" in code:
            make_repository(connection)
        if language == "python":
            exec(code, variables)
        elif language == "console":
            check_console(code)
        elif re.match(r"[\w ]+ Error: ", shown):
            with pytest.raises(duckdb.Error) as error:
                run(connection, code)
            assert str(error.value).split("\n\nLINE ")[0].split() == shown.split(), code
        else:
            result = run(connection, code)
            assert not shown or result == [re.split(" {2,}", line) for line in shown.splitlines()], code


def test_the_examples_in_the_catalog_run(connection):
    shutil.copy(ROOT / "examples/variants.tsv", ".")
    catalog = "SELECT function_type, unnest(examples) FROM duckdb_functions() WHERE function_name LIKE '%tsv_strict%'"
    # By name, so that the conversion writes the file that is verified.
    found = connection.execute(f"{catalog} ORDER BY function_name").fetchall()
    assert found
    for function_type, example in found:
        assert connection.execute(f"SELECT {example}" if function_type == "scalar" else example).fetchall()


def test_every_option_is_in_a_table_of_options(connection):
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES).lower()
    options = "SELECT unnest(parameters[3:]) FROM duckdb_functions() WHERE function_name = 'tsv_strict_convert'"
    assert [name for (name,) in connection.execute(options).fetchall() if f"\n| `{name}` |" not in manual] == []
