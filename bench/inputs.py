"""The benchmark's input files: a table, saved in one of several ways. Each is made once and kept."""

import gzip
import shutil
import struct
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from polars import DataFrame

PARTS = 5000
MONTHS = 12
BAD_ROWS = 5
BGZIP_BLOCK = 65280
# The forms that are folders, and the files in each.
PATTERNS = {"parts": "*.tsv", "months": "*/*.tsv", "drifting": "*/*.tsv"}


@dataclass(frozen=True)
class Input:
    table: str
    form: str = "plain"
    megabytes: float = 100

    def __str__(self) -> str:
        unit, size = next(pair for pair in [("GB", 1000), ("MB", 1), ("KB", 0.001)] if self.megabytes >= pair[1])
        parts = [self.table, f"{self.megabytes / size:g} {unit}", self.form]
        return ", ".join(part for part in parts if part not in ("100 MB", "plain"))

    def path(self, folder: Path) -> Path:
        ending = {"gzip": ".tsv.gz", "bgzip": ".tsv.gz", "zstd": ".tsv.zst"}.get(self.form, ".tsv")
        return folder / f"{self.table}-{self.form}-{self.megabytes:g}{'' if self.form in PATTERNS else ending}"

    def make(self, folder: Path) -> None:
        # Imported here, as a child process reports the peak memory of its parent if that is higher.
        import zstandard

        import tables

        draft = folder / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.unlink(missing_ok=True)
        if self.table == "digits":
            tables.write_digits(draft, self.megabytes)
        else:
            self.write(tables.table(self.table, self.megabytes), draft)
        packers: dict[str, Callable[[bytes], bytes]] = {
            "gzip": lambda text: gzip.compress(text, 6),
            "bgzip": bgzip,
            "zstd": zstandard.compress,
            "damaged": damaged,
        }
        if self.form in packers:
            draft.write_bytes(packers[self.form](draft.read_bytes()))
        draft.rename(self.path(folder))

    def write(self, frame: "DataFrame", draft: Path) -> None:
        if self.form == "grouped":
            frame = frame.with_columns(frame["n"].cast(str).str.replace(r"\d{3}$", ",$0"))
        if self.form not in PATTERNS:
            frame.write_csv(draft, separator="\t", quote_style="non_numeric" if self.form == "quoted" else "never")
            return
        for number, part in enumerate(frame.iter_slices(len(frame) // (PARTS if self.form == "parts" else MONTHS) + 1)):
            file = draft / (f"{number:04}.tsv" if self.form == "parts" else f"month={number + 1}/part.tsv")
            file.parent.mkdir(parents=True, exist_ok=True)
            # Each month has its columns in another order, and lacks one.
            columns = (part.columns * 2)[number + 1 :][: part.width - 1] if self.form == "drifting" else part.columns
            part.select(columns).write_csv(file, separator="\t", quote_style="never")


def damaged(text: bytes) -> bytes:
    """With a few rows that have a cell too many."""
    ends = [text.index(b"\n", len(text) * (row + 1) // (BAD_ROWS + 1)) for row in range(BAD_ROWS)]
    return b"\tstray".join(text[start:end] for start, end in pairwise([0, *ends, len(text)]))


def bgzip(text: bytes) -> bytes:
    def member(block: bytes) -> bytes:
        deflated = zlib.compress(block, 6, wbits=-15)
        header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(deflated) + 25)
        return header + deflated + struct.pack("<II", zlib.crc32(block), len(block))

    return b"".join(member(text[at : at + BGZIP_BLOCK]) for at in range(0, len(text), BGZIP_BLOCK)) + member(b"")
