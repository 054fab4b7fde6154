"""Running `tsv-strict` in a process of its own."""

import json
import subprocess
import sys

COMMAND = [sys.executable, "-m", "tsv_strict"]


def run(*arguments, stdin=b""):
    result = subprocess.run([*COMMAND, *arguments], input=stdin, capture_output=True, timeout=120, check=False)
    result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
    return result


def rows(*arguments, stdin=b""):
    result = run(*arguments, "--json", stdin=stdin)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)
