"""Measures other than time and memory. Each wraps one job, and puts its figure in `found`. Two need Linux."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

Found = dict[str, float]


def of_each_thread(file: str) -> dict[str, str]:
    contents = {}
    for thread in Path("/proc/self/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):
            contents[thread.name] = (thread / file).read_text()
    return contents


@contextmanager
def busiest_thread(found: Found) -> Iterator[None]:
    """The largest share of the CPU time that one of DuckDB's threads had. Ours have ended by then, and all share."""

    def seconds() -> dict[str, float]:
        return {thread: int(stat.split()[0]) / 1e9 for thread, stat in of_each_thread("schedstat").items()}

    before = seconds()
    start = time.process_time()
    yield
    busiest = max(spent - before.get(thread, 0) for thread, spent in seconds().items())
    found["serial_share"] = busiest / (time.process_time() - start)


@contextmanager
def threads(found: Found) -> Iterator[None]:
    """The most threads of ours that were seen at once."""
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.02):
            count = sum(name.strip() == "tsv_strict" for name in of_each_thread("comm").values())
            found["threads"] = max(found.get("threads", 0), count)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


@contextmanager
def s3(found: Found, path: Path) -> Iterator[tuple[Any, str]]:
    """Serves `path` from moto on loopback, and counts the bytes sent. Gives the file system and the address."""
    from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
    from s3fs import S3FileSystem
    from werkzeug.serving import make_server

    moto = DomainDispatcherApplication(create_backend_app)
    sent: list[int] = []

    def counting(request: Any, start_response: Any) -> Iterator[bytes]:
        for piece in moto(request, start_response):
            sent.append(len(piece))
            yield piece

    server = make_server("127.0.0.1", 0, counting, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    storage = S3FileSystem(endpoint_url=f"http://127.0.0.1:{server.port}", key="testing", secret="testing")
    address = f"s3://bench/{path.name}"
    storage.mkdir("bench")
    storage.put(str(path), address)
    sent.clear()
    yield storage, address
    found["fetched_share"] = sum(sent) / path.stat().st_size
    server.shutdown()
