"""Running a statement while showing its progress and listening for signals."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from types import FrameType

import duckdb

from tsv_strict.interrupts import run_interruptibly
from tsv_strict.statement import Row, Statement

# Windows has no SIGHUP.
STOP_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def run_with_progress(connection: duckdb.DuckDBPyConnection, query: Statement, quiet: bool) -> list[Row]:
    # DuckDB is to measure progress but not draw it, since it would draw on standard output.
    connection.execute("SET enable_progress_bar = true; SET enable_progress_bar_print = false")
    connection.execute("SET progress_bar_time = 0")
    bar = _bar(connection) if sys.stderr.isatty() and not quiet else nullcontext(lambda: None)
    with _ending_by_signal(), bar as draw:
        return run_interruptibly(connection, query, draw)


@contextmanager
def _bar(connection: duckdb.DuckDBPyConnection) -> Iterator[Callable[[], None]]:
    # Imported late, as it takes longer than converting a small file.
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    columns = [BarColumn(), TaskProgressColumn(), TimeElapsedColumn()]
    with Progress(*columns, console=Console(stderr=True), auto_refresh=False, transient=True) as bar:
        task = bar.add_task("", total=None)

        def draw() -> None:
            if (percent := connection.query_progress()) > 0:
                bar.update(task, total=100, completed=percent)
            bar.refresh()

        yield draw


@contextmanager
def _ending_by_signal() -> Iterator[None]:
    """A signal unwinds the block, and then ends the process, which is how a calling shell knows to stop its loop."""
    received: list[int] = []

    def unwind(number: int, _frame: FrameType | None) -> None:
        # A closing terminal sends SIGHUP twice, and the second must not cut the clean-up short.
        if not received:
            received.append(number)
            raise KeyboardInterrupt

    # What the caller ignores, as nohup does SIGHUP, stays ignored.
    heeded = [number for number in STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    try:
        for number in heeded:
            signal.signal(number, unwind)
        yield
    finally:
        for number in heeded:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
