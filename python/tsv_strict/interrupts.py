"""Running a statement so that Ctrl-C stops it."""

import threading
from collections.abc import Callable

import duckdb

from tsv_strict.statement import Row, Statement

POLL_SECONDS = 0.1
# How long an interrupted statement gets to remove its files. One that waits on a silent pipe would never return.
CLEANUP_POLLS = 30


def run_interruptibly(
    connection: duckdb.DuckDBPyConnection, query: Statement, while_waiting: Callable[[], None] = lambda: None
) -> list[Row]:
    """Python handles a signal only in its main thread, and not while that is in the extension. So another runs `query`.

    Whatever is raised in this thread meanwhile, such as KeyboardInterrupt, stops the statement first.
    """
    rows: list[Row] = []
    errors: list[Exception] = []
    has_ended = threading.Event()

    def run() -> None:
        try:
            rows.extend(query.run(connection))
        except Exception as error:
            errors.append(error)
        finally:
            has_ended.set()

    try:
        threading.Thread(target=run, daemon=True).start()
        while not has_ended.wait(POLL_SECONDS):
            while_waiting()
    except BaseException:
        # More than once, because DuckDB forgets an interrupt that comes before the statement starts.
        for _ in range(CLEANUP_POLLS):
            connection.interrupt()
            if has_ended.wait(POLL_SECONDS):
                break
        raise
    if errors:
        raise errors[0]
    return rows
