"""The rows of the Parquet and those of the rejects add up to the input."""

import csv
import gzip
import random
from pathlib import Path

import pytest

BAD_ROWS = [b"%d", b"%d\ta\tb", b"%d\t\xff\xfe", b"x%d\ta", b'%d\t"a ""b""\r\nc"\td', b" %d,\t,\t\\"]


@pytest.mark.parametrize("seed", range(30))
def test_good_rows_and_rejects_add_up_to_the_input(connection, seed):
    draw = random.Random(seed)
    line_end = draw.choice([b"\n", b"\r\n"])
    bad_share = draw.choice([0, 0.01, 0.3])
    good, bad = [], []
    for name in ["a.tsv", "b.tsv"]:
        rows, line = [b"id\tword", b"0\tfirst"], 3
        good.append((0, "first"))
        for number in range(draw.choice([0, 10, 10, 20_000])):
            if draw.random() < bad_share:
                rows.append(draw.choice(BAD_ROWS) % number)
                bad.append((name, line, rows[-1]))
            else:
                rows.append(b"%d\tword %d" % (number, number))
                good.append((number, f"word {number}"))
            line += 1 + rows[-1].count(b"\n")
        text = line_end.join(rows) + draw.choice([line_end, b""])
        Path(name).write_bytes(gzip.compress(text, 1) if draw.random() < 0.3 else text)

    summary = connection.execute(
        """SELECT rows, rejects FROM tsv_strict_convert('?.tsv', 'out.parquet', header := true, quote := '"',
        types := {'id': 'INTEGER'}, max_rejects := $1, rejects := 'rejects.csv', verify := true)""",
        [len(bad)],
    ).fetchall()

    assert summary == [(len(good), len(bad))]
    assert connection.sql("FROM 'out.parquet'").fetchall() == good
    # Latin-1 has a character for every byte.
    with Path("rejects.csv").open(encoding="latin-1", newline="") as file:
        assert [(row["file"], int(row["line"]), row["text"].encode("latin-1")) for row in csv.DictReader(file)] == bad
