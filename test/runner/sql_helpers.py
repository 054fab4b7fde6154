"""SQL functions with which a test makes its own input files. test/sql/README.md lists them."""

import gzip
import struct
import zlib
from pathlib import Path

import pyarrow

BGZIP_BLOCK_BYTES = 65_280

# `bytes` lets every helper take text, as UTF-8, as well as a BLOB.
MACROS = """
CREATE MACRO bytes(content) AS CASE typeof(content) WHEN 'BLOB' THEN content::BLOB ELSE encode(content::VARCHAR) END;
CREATE MACRO write_file(path, content) AS write_blob(path, bytes(content));
CREATE MACRO gzip(content) AS gzip_blob(bytes(content));
CREATE MACRO bgzip(content) AS bgzip_blob(bytes(content));
CREATE MACRO zstd(content) AS zstd_blob(bytes(content));
"""


def make_folder(path: str) -> str:
    Path(path).mkdir(parents=True, exist_ok=True)
    return path


def write_blob(path: str, content: bytes) -> int:
    make_folder(str(Path(path).parent))
    return Path(path).write_bytes(content)


def encode_as(text: str, codec: str) -> bytes:
    return text.encode(codec)


def gzip_blob(content: bytes) -> bytes:
    return gzip.compress(content, mtime=0)


def zstd_blob(content: bytes) -> bytes:
    return pyarrow.compress(content, "zstd", asbytes=True)


def bgzip_blob(content: bytes) -> bytes:
    blocks = [content[start : start + BGZIP_BLOCK_BYTES] for start in range(0, len(content), BGZIP_BLOCK_BYTES)]
    return b"".join(map(bgzip_member, [*blocks, b""]))


def bgzip_member(block):
    """A gzip member whose extra field `BC` gives its own size, less one."""
    deflated = zlib.compress(block, wbits=-15)
    header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(deflated) + 25)
    return header + deflated + struct.pack("<II", zlib.crc32(block), len(block))


def register(connection):
    for function in (make_folder, write_blob, encode_as, gzip_blob, bgzip_blob, zstd_blob):
        connection.create_function(function.__name__, function, side_effects=True)
    connection.execute(MACROS)
