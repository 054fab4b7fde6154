"""Partitions whose values are awkward as the names of folders, for every reader to read back."""

from pathlib import Path

KEYS = {
    "awkward": [None, "/", "..", "../../up", "a=b", "A", "a", "É", "é", "%41", "a b", "a+b", "a\\b", "x.", "NULL", "*"],
    "padded": ["007", "012", "7", None],
    "versions": ["1.10", "1.1", "inf", "NULL"],
    "dates": ["2024-03-04"],
    "integers": [1, -20, None],
}


def write(connection, values):
    """The folder, and the rows as (row, key)."""
    rows = list(enumerate(values * 2))
    lines = "".join(f"{row}\t{'' if value is None else value}\n" for row, value in rows)
    Path("in.tsv").write_text(f"row\t#key\n{lines}", encoding="utf-8")
    connection.execute("FROM tsv_strict_convert('in.tsv', 'out', partition_by := '#key', verify := true)").fetchall()
    return Path("out").absolute(), rows
