"""DuckDB's own shell on a pseudo-terminal, installed as the README says."""

import shutil
import sys
from pathlib import Path

import duckdb
import pexpect
import pytest
from pyarrow import parquet
from user import VARIABLES, Environment

from child import HANG_SECONDS
from versions import BINDINGS, ROOT

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminals")

SLOW = {
    "copy": """COPY (FROM read_tsv_strict('long.tsv')) TO 'out.parquet'
               (FORMAT tsv_strict_parquet, COMPRESSION_LEVEL 19, ROW_GROUP_SIZE 5000)""",
    "convert": "FROM tsv_strict_convert('long.tsv', 'out.parquet', compression_level := 19, row_group_size := 5000)",
}


class Shell:
    def __init__(self, process):
        self.process = process

    def send(self, sql):
        self.process.send(" ".join(sql.split()) + ";\r")

    def wait(self):
        """What the terminal shows until the shell answers again. The echo of this question is not its answer."""
        self.send("SELECT upper('ready')")
        self.process.expect("READY")
        return self.process.before

    def run(self, sql):
        self.send(sql)
        return self.wait()


@pytest.fixture(scope="module")
def program(wheel, tmp_path_factory):
    environment = Environment(tmp_path_factory.mktemp("shell"))
    environment.install(wheel, f"duckdb-cli=={[*BINDINGS][-1]}")
    return environment.programs / "duckdb"


@pytest.fixture
def shell(program, tmp_path_factory):
    variables = {**VARIABLES, "HOME": str(tmp_path_factory.mktemp("home")), "TERM": "xterm"}
    arguments = ["-unsigned", "-dark-mode"]  # Given no colours, it would ask the terminal for them.
    with pexpect.spawn(str(program), arguments, env=variables, encoding="utf-8", dimensions=(50, 250)) as process:
        process.timeout = HANG_SECONDS
        process.expect(" D ")
        shell = Shell(process)
        assert "Error" not in shell.run("LOAD tsv_strict; SET threads = 2; SET progress_bar_time = 0")
        yield shell


@pytest.fixture
def long_table():
    duckdb.execute(r"COPY (SELECT i, md5(i::VARCHAR) FROM range(1_000_000) t(i)) TO 'long.tsv' (DELIMITER '\t')")


def test_describe_and_copy(shell):
    shutil.copy(ROOT / "examples/variants.tsv", ".")
    described = shell.run("DESCRIBE FROM read_tsv_strict('variants.tsv')").lower()
    assert any("depth" in line and "double" in line for line in described.splitlines())
    shell.run("COPY (FROM read_tsv_strict('variants.tsv')) TO 'variants.parquet' (FORMAT tsv_strict_parquet)")
    assert parquet.read_table("variants.parquet")["depth"][-1].as_py() == 0.5


def test_a_note_is_one_warning(shell):
    Path("titled.tsv").write_text("Report\n\nname\tn\nann\t1\n")
    shown = shell.run("FROM read_tsv_strict('titled.tsv')")
    assert "WARNING" in shown
    assert shown.count("skipped 2 lines above the table") == 1


@pytest.mark.parametrize("sql", SLOW.values(), ids=SLOW)
def test_the_progress_bar_moves_and_ctrl_c_leaves_the_earlier_file(shell, long_table, sql):
    Path("out.parquet").write_text("earlier")
    shell.send(sql)
    shell.process.expect(r"\b[1-9]\d?% ")
    shell.process.sendintr()
    shell.wait()
    assert sorted(path.name for path in Path().iterdir()) == ["long.tsv", "out.parquet"]
    assert Path("out.parquet").read_text() == "earlier"
