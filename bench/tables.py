"""Synthetic tables, shaped like real ones. Each function gives the columns of so many rows."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.random import Generator

Columns = dict[str, Any]


def words(rng: Generator, count: int) -> list[str]:
    letters = np.array(list("eeettaaooiinnsshhrrdlcumwfgypbvk"))
    return ["".join(rng.choice(letters, rng.integers(3, 11))) for _ in range(count)]


def zipf(rng: Generator, pool: list[str], rows: int) -> pl.Series:
    weights = 1 / np.arange(1, len(pool) + 1)
    return pl.Series(pool).gather(rng.choice(len(pool), rows, p=weights / weights.sum()))


def phrase(rng: Generator, pool: list[str], rows: int, length: int, separator: str = " ") -> pl.Series:
    parts = pl.DataFrame({str(i): zipf(rng, pool, rows) for i in range(length)})
    return parts.select(pl.concat_str(pl.all(), separator=separator)).to_series()


def text(values: Any) -> pl.Series:
    return pl.Series(values).cast(pl.String)


def with_gaps(rng: Generator, values: Any, share: float) -> pl.Series:
    return pl.Series(values).scatter(np.flatnonzero(rng.random(len(values)) < share), None)


def variants(rng: Generator, rows: int) -> Columns:
    """GWAS summary statistics: X turns up late in `chrom`, and one NA in the last row of `info`."""
    chrom = np.arange(rows) * 23 // rows
    position = np.cumsum(rng.integers(1, 600, rows))
    position -= position[np.searchsorted(chrom, chrom)] - 10_000
    return {
        "chrom": pl.Series([*map(str, range(1, 23)), "X"]).gather(chrom),
        "pos": position,
        "rsid": "rs" + text(rng.integers(1, 900_000_000, rows)),
        "ref": zipf(rng, ["G", "C", "A", "T", "CT", "GA", "TAA"], rows),
        "alt": zipf(rng, ["A", "T", "G", "C", "AT", "CA", "GTT"], rows),
        "af": rng.beta(0.4, 1.2, rows).round(4),
        "beta": rng.normal(0, 0.02, rows).round(6),
        "se": rng.gamma(2, 0.006, rows).round(6),
        "p": pl.Series(rng.random(rows) ** 1.3).round_sig_figs(4),
        "n": 450_000 - rng.poisson(900, rows),
        "genotyped": rng.random(rows) < 0.08,
        "info": text((1 - rng.beta(1, 20, rows)).round(3)).scatter(rows - 1, "NA"),
    }


def genes(rows: int) -> Columns:
    return {"gene_id": "ENSG" + text(np.arange(rows) * 7 + 3).str.zfill(11)}


def counts(rng: Generator, rows: int) -> Columns:
    """A gene-by-sample matrix of whole numbers, 2,000 columns."""
    level = rng.lognormal(2, 2.5, rows).clip(max=1e6)
    return genes(rows) | {f"S{i:04}": rng.poisson(level * rng.gamma(3, 1 / 3, rows)) for i in range(2000)}


def tpm(rng: Generator, rows: int) -> Columns:
    """A gene-by-sample matrix of decimals, 500 columns."""
    level = rng.lognormal(0.5, 2, rows) * (rng.random(rows) > 0.25)
    return genes(rows) | {f"S{i:04}": (level * rng.gamma(3, 1 / 3, rows)).round(3) for i in range(500)}


def filings(rng: Generator, rows: int) -> Columns:
    """70 columns of tax filings: zero-padded ids, free text, three cells in ten empty."""
    pool = [word.upper() for word in words(rng, 20_000)]
    table: Columns = {
        "ORG_EIN": text(rng.integers(10_000_000, 990_000_000, rows)).str.zfill(9),
        "OBJECTID": "OID-" + text(202300000000000000 + rng.integers(0, 10**14, rows)),
        "ORG_NAME": phrase(rng, pool, rows, 4),
        "ADDRESS": text(rng.integers(1, 9999, rows)) + " " + phrase(rng, pool, rows, 2),
        "STATE": zipf(rng, [word[:2] for word in pool[:52]], rows),
        "ZIP": text(rng.integers(600, 99_950, rows)).str.zfill(5),
        "PERIOD_END": zipf(rng, [f"2023-{month:02}-28" for month in range(1, 13)], rows),
        "MISSION": with_gaps(rng, phrase(rng, pool, rows, 12), 0.2),
        "RECEIPTS": rng.lognormal(13, 2.6, rows).astype(np.int64),
        "YEAR": np.full(rows, 2023),
    }
    for i in range(15):
        table[f"AMOUNT_{i}"] = with_gaps(rng, rng.lognormal(9, 2, rows).astype(np.int64), 0.35)
        table[f"FLAG_{i}"] = with_gaps(rng, rng.random(rows) < 0.2, 0.3)
        table[f"CODE_{i}"] = with_gaps(rng, zipf(rng, pool[: 3 + 20 * i], rows), 0.35)
        table[f"COUNT_{i}"] = with_gaps(rng, rng.poisson(4 + i, rows), 0.35)
    return table


def events(rng: Generator, rows: int) -> Columns:
    """An ad platform's export: URLs, user agents, timestamps, ids past 2^53."""
    pool = words(rng, 30_000)
    agents = [
        f"Mozilla/5.0 ({word}; rv:{i % 40 + 90}.0) Gecko/20100101 {word}/{i}" for i, word in enumerate(pool[:400])
    ]
    moments = pl.Series(1_700_000_000_000 + np.cumsum(rng.integers(0, 400, rows))).cast(pl.Datetime("ms"))
    return {
        "event_id": rng.integers(2**60, 2**62, rows),
        "time": moments.dt.strftime("%Y-%m-%d %H:%M:%S"),
        "campaign": zipf(rng, [f"{a} - {b}, exact; US" for a, b in zip(pool[:300], pool[300:600], strict=True)], rows),
        "query": phrase(rng, pool, rows, 3),
        "url": "https://shop.example/" + phrase(rng, pool, rows, 3, "/") + "?id=" + text(rng.integers(1, 10**6, rows)),
        "user_agent": zipf(rng, agents, rows),
        "impressions": rng.geometric(0.02, rows),
        "clicks": rng.poisson(0.7, rows),
        "cost": with_gaps(rng, rng.gamma(1.2, 0.8, rows).round(2), 0.4),
        "converted": rng.random(rows) < 0.03,
    }


def decimals(rng: Generator, rows: int) -> Columns:
    """Decimals of 17 digits, some with exponents."""
    return {f"x{i}": rng.normal(0, 10.0 ** (i % 12 - 7), rows) for i in range(20)}


def genotypes(rng: Generator, rows: int) -> Columns:
    """3,000 columns of short text."""
    return genes(rows) | {f"S{i:04}": zipf(rng, ["0/0", "0/1", "1/1", "./."], rows) for i in range(3000)}


def codes(rng: Generator, rows: int) -> Columns:
    """300 columns of short text."""
    pool = words(rng, 400)
    return genes(rows) | {f"S{i:04}": zipf(rng, pool[i : i + 3 + i % 40], rows) for i in range(300)}


def documents(rng: Generator, rows: int) -> Columns:
    """Long text, 3 KB a cell."""
    pool = words(rng, 30_000)
    return {"number": np.arange(rows), "title": phrase(rng, pool, rows, 6), "text": phrase(rng, pool, rows, 400)}


def narrow(rng: Generator, rows: int) -> Columns:
    """One column of whole numbers."""
    return {"depth": rng.poisson(300, rows)}


def sparse(rng: Generator, rows: int) -> Columns:
    """200 columns, with 19 cells in 20 empty."""
    return genes(rows) | {f"S{i:04}": with_gaps(rng, rng.gamma(2, 9, rows).round(i % 3), 0.95) for i in range(200)}


def wide(rng: Generator, rows: int) -> Columns:
    """20,000 columns of small counts."""
    return genes(rows) | {f"S{i:04}": rng.poisson(1 + i % 50, rows) for i in range(20_000)}


SHAPES: dict[str, Callable[[Generator, int], Columns]] = {
    shape.__name__: shape
    for shape in (variants, counts, tpm, filings, events, decimals, codes, genotypes, documents, narrow, sparse, wide)
}


def table(name: str, megabytes: float) -> pl.DataFrame:
    rng = np.random.default_rng(1)
    sample = pl.DataFrame(SHAPES[name](rng, 1000)).write_csv(separator="\t", include_header=False)
    return pl.DataFrame(SHAPES[name](rng, max(10, int(megabytes * 1e9 / len(sample)))))


def write_digits(path: Path, megabytes: float) -> None:
    """50,000 columns of one digit, which is too many to go through a data frame."""
    width = 50_000
    rng = np.random.default_rng(1)
    line = np.full(2 * width, ord("\t"), np.uint8)
    line[-1] = ord("\n")
    with path.open("wb") as file:
        file.write("\t".join(f"S{i:04}" for i in range(width)).encode() + b"\n")
        for _ in range(int(megabytes * 1e6 / len(line))):
            line[::2] = rng.integers(ord("0"), ord("3"), width, np.uint8)
            file.write(line.tobytes())
