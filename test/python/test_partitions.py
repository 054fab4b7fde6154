"""Partitions as other readers see them, and many of them."""

import sys
from pathlib import Path

import polars
import pytest
from pyarrow import parquet

import child
import partitioned_table


@pytest.mark.parametrize("values", partitioned_table.KEYS.values(), ids=partitioned_table.KEYS)
def test_each_reader_gets_the_values_back(connection, values):
    folder, rows = partitioned_table.write(connection, values)

    assert sorted(connection.execute("FROM read_parquet(?)", [f"{folder}/*/*.parquet"]).fetchall()) == rows
    assert sorted(polars.read_parquet(folder).rows()) == rows
    assert sorted(tuple(row.values()) for row in parquet.read_table(folder).to_pylist()) == rows
    assert {path.parent.parent for path in Path().absolute().rglob("*.parquet")} == {folder}


def test_values_that_differ_in_case_have_folders_that_differ_in_more(connection):
    folder, _ = partitioned_table.write(connection, ["ab", "Ab", "aB", "X"])

    assert sorted(path.name for path in folder.iterdir()) == ["#key=%41b", "#key=X", "#key=a%42", "#key=ab"]


def test_a_stale_partition_takes_its_folder_with_it(connection):
    partitioned_table.write(connection, ["a", "b"])
    folder, _ = partitioned_table.write(connection, ["b"])

    assert [str(path.relative_to(folder)) for path in folder.rglob("*")] == ["#key=b", "#key=b/by_#key.parquet"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits")
def test_many_partitions_need_few_open_files(connection):
    connection.execute("COPY (SELECT range % 300 AS k, range AS n FROM range(3000)) TO 'in.tsv' (DELIMITER '\t')")

    convert = "tsv_strict_convert('in.tsv', 'out', partition_by := 'k', verify := true)"
    assert child.run(f"SELECT count(*), sum(rows) FROM {convert}", NOFILE=40) == [[[300, 3000]]]
