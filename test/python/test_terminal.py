"""The command on a pseudo-terminal: its progress bar, and stopping it."""

import json
import os
import shlex
import signal
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import duckdb
import pexpect
import pytest

from child import HANG_SECONDS
from command import COMMAND

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminals")


@pytest.fixture
def slow_conversion():
    duckdb.execute(r"COPY (SELECT i, md5(i::VARCHAR) FROM range(1_000_000) t(i)) TO 'long.tsv' (DELIMITER '\t')")
    return (
        f"{shlex.join(COMMAND)} convert long.tsv out.parquet --threads 2 --compression-level 19 --row-group-size 5000"
    )


@pytest.fixture
def terminal():
    """Starts a shell command in a terminal, and ends it with the test."""
    with ExitStack() as stack:
        yield lambda command: stack.enter_context(
            pexpect.spawn("sh", ["-c", f"exec {command}"], env={**os.environ, "TERM": "xterm"}, timeout=60)
        )


def ending(process):
    process.expect(pexpect.EOF)
    assert b"Traceback" not in process.before
    process.wait()
    return process.exitstatus, process.signalstatus


def test_the_bar_moves_and_stays_out_of_standard_output(terminal, slow_conversion):
    process = terminal(f"{slow_conversion} --json > summary.json")
    process.expect(r" [1-9]\d%")
    assert ending(process) == (0, None)
    assert json.loads(Path("summary.json").read_text())[0]["rows"] == 1_000_000


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_stops_a_conversion_and_leaves_the_earlier_file(terminal, slow_conversion, name):
    number = signal.Signals[name]
    Path("out.parquet").write_text("earlier")
    process = terminal(slow_conversion)
    while len(list(Path().iterdir())) == 2:  # until the partial file is there
        process.expect("0:00:")
    process.kill(number)
    assert ending(process) == (None, number)
    assert sorted(path.name for path in Path().iterdir()) == ["long.tsv", "out.parquet"]
    assert Path("out.parquet").read_text() == "earlier"


def wait_for_the_draft():
    deadline = time.monotonic() + HANG_SECONDS
    while not any(Path().glob(".tsv_strict*")):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_closing_the_terminal_leaves_no_draft(terminal, slow_conversion):
    process = terminal(slow_conversion)
    wait_for_the_draft()
    process.ptyproc.fileobj.close()
    process.wait()
    assert [path.name for path in Path().iterdir()] == ["long.tsv"]


def test_nohup_keeps_a_conversion_going(terminal, slow_conversion):
    process = terminal(f"nohup {slow_conversion.replace('level 19', 'level 12')}")
    wait_for_the_draft()
    process.kill(signal.SIGHUP)
    assert ending(process) == (0, None)
    assert Path("out.parquet").exists()


def test_ctrl_c_stops_the_python_function(terminal, slow_conversion):
    script = """
import tsv_strict
try:
    tsv_strict.convert('long.tsv', 'out.parquet', compression_level=19, row_group_size=5000)
except KeyboardInterrupt:
    raise SystemExit(7)
"""
    process = terminal(shlex.join([sys.executable, "-c", script]))
    wait_for_the_draft()
    process.sendintr()
    assert ending(process) == (7, None)
    assert [path.name for path in Path().iterdir()] == ["long.tsv"]


def test_parquet_is_not_written_to_a_terminal(terminal):
    process = terminal(f"{shlex.join(COMMAND)} convert any.tsv -")
    process.expect("not for a terminal")
    assert ending(process) == (2, None)


def test_ctrl_c_stops_a_wait_on_silent_input(terminal):
    process = terminal(f"{shlex.join(COMMAND)} describe -")
    process.expect(r"0:00:(?!00)\d\d")
    process.sendintr()
    assert ending(process) == (None, signal.SIGINT)
