"""Random tables, damaged as people damage them. No advice may give a junk row or lose a real one."""

import random
from pathlib import Path

import duckdb
import pytest
from test_advice import ADVICE, read

CELLS = {
    "whole": lambda draw: str(draw.randrange(1000)),
    "decimal": lambda draw: f"{draw.random():.2f}",
    "gappy": lambda draw: draw.choice(["NA", "1", "22"]),
    "word": lambda draw: "".join(draw.choices("aeiou", k=5)),
    "id": lambda draw: f"g{draw.randrange(10**6)}",
    "date": lambda draw: f"2024-03-{draw.randrange(10, 29)}",
}


def remarks(draw, lines, rows):
    mark = draw.choice("#!@%;")
    for _ in range(draw.randrange(1, 4)):
        lines.insert(draw.randrange(2, len(lines) + 1), f"{mark}{draw.choice(['', ' '])}checked {draw.randrange(9)}")


def footer(draw, lines, rows):
    lines += [""] * draw.randrange(2) + [draw.choice(["Source: our survey", f"({len(rows)} rows)", "END", "Total\t12"])]


def second_table(draw, lines, rows):
    lines += ["", "## Sizes", "size\tcount", "1\t25", "2\t30"]


def details_above(draw, lines, rows):
    lines[:0] = ["made\ttoday", "by\tus", *[""] * draw.randrange(2)]


def short_rows(draw, lines, rows):
    for at in draw.sample(range(1, len(rows)), 2):
        lines[lines.index("\t".join(rows[at]))] = "\t".join(rows[at][:-1])
        rows[at][-1] = None


def broken_row(draw, lines, rows):
    row = draw.choice(rows[1:])
    lines[lines.index("\t".join(row))] = "\t".join([row[0], f"{row[1]}\nand more", *row[2:]])
    row[1] += "\nand more"


def tab_in_a_cell(draw, lines, rows):
    row = draw.choice(rows[1:])
    lines[lines.index("\t".join(row))] = "\t".join([row[0], f"{row[1]}\tmore", *row[2:]])
    row[1] += "\tmore"


def joined_with_cat(draw, lines, rows):
    lines.insert(lines.index("\t".join(rows[-1])), lines[0])


# These can be mended by options, and so must get advice.
MENDABLE = [
    [remarks],
    [footer],
    [second_table],
    [details_above],
    [short_rows],
    [short_rows, footer],
    [short_rows, remarks],
    [joined_with_cat, footer],
]
UNMENDABLE = [[broken_row], [tab_in_a_cell], [broken_row, footer], [tab_in_a_cell, remarks]]


def tables_after_advice(connection):
    with pytest.raises(duckdb.InvalidInputException) as error:
        read(connection)
    pieces = ADVICE.findall(str(error.value).split("\n\nLINE ")[0])
    for advice in pieces:
        try:
            yield advice, [list(row) for row in read(connection, advice, "infer := false")]
        except duckdb.InvalidInputException:
            yield advice, None


@pytest.mark.parametrize("damages", MENDABLE + UNMENDABLE, ids=lambda damages: " ".join(d.__name__ for d in damages))
def test_pasted_advice_gives_the_table_or_another_error(connection, damages):
    for seed in range(25):
        draw = random.Random(seed)
        kinds = [draw.choice(list(CELLS)), "word", *draw.choices(list(CELLS), k=draw.randrange(3)), "whole"]
        # The last is too long for the excerpt on which advice is tried to hold all of it.
        count = 60_000 if seed == 24 else draw.choice([12, 30, 200])
        rows = [[CELLS[kind](draw) for kind in kinds] for _ in range(count)]
        lines = ["\t".join(f"{kind}_{at}" for at, kind in enumerate(kinds)), *map("\t".join, rows)]
        for damage in damages[:1] if count > 200 and remarks in damages else damages:
            damage(draw, lines, rows)
        Path("t.tsv").write_text("\n".join(lines) + "\n")

        tables = dict(tables_after_advice(connection))

        other_table = [[["1", "25"], ["2", "30"]]] if second_table in damages else []
        wrong = [advice for advice, table in tables.items() if table not in [rows, None, *other_table]]
        assert wrong == [], f"seed {seed}"
        assert (rows in tables.values()) == (damages in MENDABLE), f"seed {seed}: {list(tables)}"
