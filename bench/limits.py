"""What no converter can avoid: reading the input once, and zstd on the pages that we write."""

import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import duckdb
import zstandard

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def pages(parquet: bytes) -> Iterator[bytes]:
    at = 0
    while (at := parquet.find(ZSTD_MAGIC, at)) >= 0:
        frame = zstandard.ZstdDecompressor().decompressobj()
        window = parquet[at : at + (2 << 20)]
        yield frame.decompress(window)
        at += len(window) - len(frame.unused_data)


def row(name: str, path: Path, extension: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        connection = duckdb.connect(config={"allow_unsigned_extensions": True})
        connection.load_extension(extension)
        connection.execute("FROM tsv_strict_convert(?, ?)", [str(path), f"{folder}/out.parquet"]).fetchall()
        bodies = list(pages(Path(folder, "out.parquet").read_bytes()))
    compressor, buffer = zstandard.ZstdCompressor(level=9), bytearray(256 << 10)
    start = time.thread_time()
    with path.open("rb", buffering=0) as file:
        while file.readinto(buffer):
            pass
    read = time.thread_time()
    for body in bodies:
        compressor.compress(body)
    end = time.thread_time()
    floor = (end - start) / (os.cpu_count() or 1)
    return f"| {name} | {read - start:.3f} | {sum(map(len, bodies)) / 1e6:.0f} | {end - read:.2f} | {floor:.2f} |"


def markdown(tables: dict[str, Path], extension: str) -> str:
    header = "| | reading, CPU s | MB of pages | zstd 9, CPU s | both, over all cores, s |\n" + "| --- " * 5 + "|"
    return "\n".join([header, *(row(name, path, extension) for name, path in tables.items())])
