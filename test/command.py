"""Running `tsv-strict` in a process of its own."""

import json
import os
import shlex
import subprocess
import sys

import pexpect
import pytest

COMMAND = [sys.executable, "-m", "tsv_strict"]


def run(*arguments, stdin=b""):
    result = subprocess.run([*COMMAND, *arguments], input=stdin, capture_output=True, timeout=120, check=False)
    result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
    return result


def rows(*arguments, stdin=b""):
    result = run(*arguments, "--json", stdin=stdin)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)


def in_terminal(line):
    """What a wide terminal shows for a line that is pasted into a shell, and the exit status."""
    if sys.platform == "win32":
        pytest.skip("Windows has no pseudo-terminals")
    script = f'tsv-strict() {{ {shlex.join(COMMAND)} "$@"; }}; set -o pipefail\n{line}'
    environment = {**os.environ, "TERM": "dumb", "COLUMNS": "500", "LINES": "50"}
    return pexpect.run(shlex.join(["bash", "-c", script]), 120, withexitstatus=True, env=environment, encoding="utf-8")
