"""A table that draws every encoding from the writer, for other readers to read back."""

import random

ROWS = 60_000  # more than one row group
ENCODINGS = {"V1": {"PLAIN", "RLE", "RLE_DICTIONARY"}}
ENCODINGS["V2"] = ENCODINGS["V1"] | {"DELTA_BINARY_PACKED", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"}


def columns():
    draw = random.Random(1)
    makers = {
        "flag": lambda i: draw.random() < 0.3,
        "rising": lambda i: 1_000_000 + 7 * i + draw.randrange(7),
        "positions": lambda i: i // 50 * 1000 + (i % 2 << 30),  # far apart, as no delta miniblock packs well
        "repeated_numbers": lambda i: i // 3 * 7919 % 1009,  # a dictionary with 16-bit ids
        "few_numbers": lambda i: draw.choice([-2_147_483_648, 0, 17, 2_147_483_647]),
        "any_number": lambda i: draw.randrange(-(2**31), 2**31),
        "small_number": lambda i: int(draw.expovariate(0.01)),
        "few_decimals": lambda i: draw.choice([0.5, -1.25, 5e-324, 1.7976931348623157e308]),
        "any_decimal": lambda i: draw.gauss(0, 1e3),
        "few_words": lambda i: draw.choice(["NA", "007", "Zürich", "東京", " padded "]),
        "sorted_words": lambda i: f"https://example.org/pages/{i:09}",
        "any_words": lambda i: f"x{draw.getrandbits(draw.randrange(8, 160)):x}",
        "doc_id": lambda i: f"doc-{draw.getrandbits(48)}",  # by its name, has a Bloom filter
        "body": lambda i: f"<p>{'text ' * draw.randrange(40)}{i}</p>",  # by its name, a blob
    }
    whole = {name: [make(i) for i in range(ROWS)] for name, make in makers.items()}
    gappy = {
        f"{name}_with_gaps": [None if draw.random() < 0.2 else value for value in values]
        for name, values in whole.items()
    }
    return whole | gappy | {"no_values": [None] * ROWS}


def write_parquet(connection, folder, options=""):
    """Convert the table. Gives the file's name and the columns that it must hold."""
    table = columns()
    lines = ["\t".join("" if cell is None else str(cell) for cell in row) for row in zip(*table.values(), strict=True)]
    source, target = folder / "varied.tsv", str(folder / "varied.parquet")
    source.write_text("\n".join(["\t".join(table), *lines, ""]), encoding="utf-8")
    copy = f"COPY (FROM read_tsv_strict($1)) TO $2 (FORMAT tsv_strict_parquet{options})"
    connection.execute(copy, [str(source), target])
    return target, table


def assert_equal(actual, expected):
    assert list(actual) == list(expected)
    for name, values in expected.items():
        # By repr, since 1 == 1.0 == True.
        pairs = enumerate(zip(map(repr, actual[name]), map(repr, values), strict=True))
        assert next(((name, row, got, wanted) for row, (got, wanted) in pairs if got != wanted), None) is None
