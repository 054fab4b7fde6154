"""The command on a pseudo-terminal: its progress bar, and stopping it."""

import json
import os
import shlex
import signal
import sys
from contextlib import ExitStack
from pathlib import Path

import duckdb
import pexpect
import pytest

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


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_a_conversion_and_leaves_the_earlier_file(terminal, slow_conversion, number):
    Path("out.parquet").write_text("earlier")
    process = terminal(slow_conversion)
    while len(list(Path().iterdir())) == 2:  # until the partial file is there
        process.expect("0:00:")
    process.kill(number)
    assert ending(process) == (None, number)
    assert sorted(path.name for path in Path().iterdir()) == ["long.tsv", "out.parquet"]
    assert Path("out.parquet").read_text() == "earlier"


def test_ctrl_c_stops_a_wait_on_silent_input(terminal):
    process = terminal(f"{shlex.join(COMMAND)} describe -")
    process.expect(r"0:00:(?!00)\d\d")
    process.sendintr()
    assert ending(process) == (None, signal.SIGINT)
