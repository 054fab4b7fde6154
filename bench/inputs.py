"""The benchmark's input files: a table, saved in one of several ways. Each is made once and kept."""

import gzip
import shutil
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

PARTS = 5000
BGZIP_BLOCK = 65280


@dataclass(frozen=True)
class Input:
    table: str
    form: str = "plain"
    megabytes: float = 100

    def __str__(self) -> str:
        size = "" if self.megabytes == 100 else f", {self.megabytes * 1000:g} KB"
        size = f", {self.megabytes / 1000:g} GB" if self.megabytes >= 1000 else size
        return self.table + ("" if self.form == "plain" else f", {self.form}") + size

    def path(self, folder: Path) -> Path:
        """A file, or for `parts` a folder of files."""
        ending = {"gzip": ".tsv.gz", "bgzip": ".tsv.gz", "zstd": ".tsv.zst", "parts": ""}.get(self.form, ".tsv")
        return folder / f"{self.table}-{self.form}-{self.megabytes:g}{ending}"

    def make(self, folder: Path) -> None:
        # Imported here, as a child process reports the peak memory of its parent if that is higher.
        import zstandard

        import tables

        frame, draft = tables.table(self.table, self.megabytes), folder / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        if self.form == "parts":
            draft.mkdir()
            for number, part in enumerate(frame.iter_slices(len(frame) // PARTS + 1)):
                part.write_csv(draft / f"{number:04}.tsv", separator="\t", quote_style="never")
        else:
            frame.write_csv(draft, separator="\t", quote_style="non_numeric" if self.form == "quoted" else "never")
        if self.form == "gzip":
            draft.write_bytes(gzip.compress(draft.read_bytes(), 6))
        elif self.form == "bgzip":
            draft.write_bytes(bgzip(draft.read_bytes()))
        elif self.form == "zstd":
            draft.write_bytes(zstandard.compress(draft.read_bytes()))
        draft.rename(self.path(folder))


def bgzip(text: bytes) -> bytes:
    def member(block: bytes) -> bytes:
        deflated = zlib.compress(block, 6, wbits=-15)
        header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(deflated) + 25)
        return header + deflated + struct.pack("<II", zlib.crc32(block), len(block))

    return b"".join(member(text[at : at + BGZIP_BLOCK]) for at in range(0, len(text), BGZIP_BLOCK)) + member(b"")
