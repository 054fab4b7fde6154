"""Convert one TSV file with plain SQL, and show its schema and both sizes. `make demo` runs this.

variants.tsv, the default input, is made up. It has what trips a guesser: sample ids with leading zeros,
an X among the chromosomes, a 0.5 under 499 whole depths, and one NA in `info`.
"""

import argparse
import sys
from pathlib import Path

import duckdb

import tsv_strict

DESCRIBE = "DESCRIBE SELECT * FROM read_tsv_strict($source)"
COPY = """COPY (FROM read_tsv_strict($source)) TO $target
  (FORMAT tsv_strict_parquet, SORT_KEY {sort_key}, NORMALIZE_EMPTY true,
   COMPRESSION zstd, COMPRESSION_LEVEL 9, ROW_GROUP_SIZE 50000)"""
# The demo sorts by these columns if the file has them.
PLACE = ["chrom", "pos"]


def demo(source: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / f"{source.stem}.parquet"
    with tsv_strict.connect() as connection:
        print(f"\n{DESCRIBE};\n")
        columns = connection.execute(DESCRIBE, {"source": str(source)}).fetchall()
        for name, column_type, *_ in columns:
            print(f"  {column_type:<8} {name}")
        has_place = {name.lower() for name, *_ in columns}.issuperset(PLACE)
        copy = COPY.format(sort_key=PLACE if has_place else [])
        print(f"\n{copy};\n")
        [(rows,)] = connection.execute(copy, {"source": str(source), "target": str(target)}).fetchall()
    print(f"  {rows:>13,} rows")
    for path in (source, target):
        print(f"  {path.stat().st_size:>13,} bytes  {path}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Convert one TSV file, and show its schema and both sizes.")
    parser.add_argument("source", type=Path)
    parser.add_argument("folder", type=Path, help="where to write the Parquet file")
    arguments = parser.parse_args()
    try:
        demo(arguments.source.expanduser(), arguments.folder)
    except duckdb.Error as error:
        sys.exit(str(error))
