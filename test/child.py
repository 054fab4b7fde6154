"""Runs statements in another process, which may be limited or killed."""

import json
import subprocess
import sys

import duckdb

import tsv_strict

# Only a hang takes this long.
HANG_SECONDS = 300


def start(*statements, **limits):
    """`limits` are named as in `resource`, less the `RLIMIT_`."""
    return subprocess.Popen([sys.executable, __file__, json.dumps([statements, limits])], stdout=subprocess.PIPE)


def run(*statements, **limits):
    """Each statement's rows, or the message of its error."""
    with start(*statements, **limits) as child:
        try:
            output, _ = child.communicate(timeout=HANG_SECONDS)
        finally:
            child.kill()
    assert child.returncode == 0
    return json.loads(output)


def _serve(statements, limits):
    connection = tsv_strict.connect(config={"threads": 2, "memory_limit": "1GB", "autoinstall_known_extensions": False})
    connection.execute("SET enable_progress_bar = false")
    for name, size in limits.items():
        import resource  # Windows has none.

        resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (size, size))
    results = []
    for statement in statements:
        try:
            results.append(connection.execute(statement).fetchall())
        except duckdb.Error as error:
            results.append(str(error))
    json.dump(results, sys.stdout)


if __name__ == "__main__":
    _serve(*json.loads(sys.argv[1]))
