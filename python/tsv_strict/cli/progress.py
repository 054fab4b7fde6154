"""Running a statement while showing its progress and listening for Ctrl-C."""

import signal
import sys
from concurrent.futures import Future, ThreadPoolExecutor, wait
from types import FrameType

import duckdb
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

from tsv_strict.statement import Row, Statement

POLL_SECONDS = 0.1
# How long an interrupted statement gets to remove its files. One that waits on a silent pipe would never return.
CLEANUP_SECONDS = 3


def run_with_progress(connection: duckdb.DuckDBPyConnection, query: Statement) -> list[Row]:
    # DuckDB is to measure progress but not draw it, since it would draw on standard output.
    connection.execute("SET enable_progress_bar = true; SET enable_progress_bar_print = false")
    connection.execute("SET progress_bar_time = 0")
    signals: list[int] = []

    def note_signal(number: int, _frame: FrameType | None) -> None:
        signals.append(number)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, note_signal)
    with ThreadPoolExecutor(max_workers=1) as pool:
        rows = pool.submit(query.run, connection)
        with _bar() as bar:
            task = bar.add_task("", total=None)
            while wait([rows], POLL_SECONDS).not_done and not signals:
                if (percent := connection.query_progress()) > 0:
                    bar.update(task, total=100, completed=percent)
                bar.refresh()
        if signals:
            _stop(connection, rows, signals[0])
        return rows.result()


def _bar() -> Progress:
    return Progress(
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        disable=not sys.stderr.isatty(),
    )


def _stop(connection: duckdb.DuckDBPyConnection, rows: Future[list[Row]], number: int) -> None:
    """End by the signal itself, which is how a calling shell knows to stop its loop too."""
    signal.signal(number, signal.SIG_DFL)
    connection.interrupt()
    wait([rows], CLEANUP_SECONDS)
    signal.raise_signal(number)
