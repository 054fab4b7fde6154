"""What the SQL tests cannot show about the writer: every type, the footer, skipped row groups and racing files."""

import json
import re
from pathlib import Path

import duckdb
import pytest
from pyarrow import parquet

with duckdb.connect() as plain:
    ALL_TYPES = [name for name, *_ in plain.execute("DESCRIBE FROM test_all_types()").fetchall()]
INTEGERS = {"tinyint", "smallint", "int", "bigint", "utinyint", "usmallint", "uint", "ubigint"}
WIDE_INTEGERS = {"hugeint", "uhugeint", "bignum"}
REFUSED = {"interval", "time_tz", "bit", "union", "geometry", "tuple", "empty_struct"}


def copy(connection, query, options="", target="t.parquet"):
    connection.execute(f"COPY ({query}) TO '{target}' (FORMAT tsv_strict_parquet{options and ', '}{options})")


def types_of(connection, query):
    return [column_type for _, column_type, *_ in connection.execute(f"DESCRIBE {query}").fetchall()]


@pytest.mark.parametrize("infer", [True, False])
@pytest.mark.parametrize("column", ALL_TYPES)
def test_a_type_comes_back_equal_or_is_refused_by_name(connection, column, infer):
    connection.execute(f'CREATE VIEW source AS SELECT "{column}" FROM test_all_types()')
    [source_type] = types_of(connection, "source")
    if column in REFUSED or (column in WIDE_INTEGERS and not infer):
        with pytest.raises(duckdb.InvalidInputException, match=re.escape(f"'{column}' has the type {source_type}")):
            copy(connection, "FROM source", f"INFER {infer}")
        assert not list(Path().iterdir())
        return

    copy(connection, "FROM source", f"INFER {infer}")
    same = f"""SELECT ours."{column}"::{source_type} IS NOT DISTINCT FROM source."{column}"
        FROM 't.parquet' AS ours POSITIONAL JOIN source"""
    assert connection.execute(same).fetchall() == [(True,)] * 3
    assert parquet.read_table("t.parquet").num_rows == 3
    if not (infer and column in INTEGERS | WIDE_INTEGERS):
        connection.execute("COPY source TO 'duckdb.parquet' (FORMAT parquet)")
        assert types_of(connection, "FROM 't.parquet'") == types_of(connection, "FROM 'duckdb.parquet'")


def test_pyarrow_reads_the_inferred_types(connection):
    Path("t.tsv").write_text("b\ti\td\ts\nTRUE\t-1\t1e3\t007\n\t\t\t\n false \t2\t0.5\té\n", encoding="utf-8")
    copy(connection, "FROM read_tsv_strict('t.tsv')")
    table = parquet.read_table("t.parquet")
    assert [str(field.type) for field in table.schema] == ["bool", "int32", "double", "string"]
    assert table.to_pydict() == {
        "b": [True, None, False],
        "i": [-1, None, 2],
        "d": [1000, None, 0.5],
        "s": ["007", None, "é"],
    }


@pytest.mark.parametrize(("options", "columns"), [("SORT_KEY ['b', 'lost', 'a DESC']", {3: False, 2: True}), ("", {})])
def test_the_footer_has_the_sort_order(connection, options, columns):
    # The footer counts leaves, of which the struct has two.
    copy(connection, "SELECT {x: 1, y: 2} AS nested, i AS a, i % 7 AS b FROM range(60000) AS t(i)", options)
    footer = parquet.read_metadata("t.parquet")
    order = tuple(parquet.SortingColumn(column, descending=columns[column], nulls_first=False) for column in columns)
    assert [footer.row_group(group).sorting_columns for group in range(footer.num_row_groups)] == [order, order]


def test_columns_have_page_indexes(connection):
    copy(connection, "SELECT i, 'x' || i AS text FROM range(1000) AS t(i)")
    group = parquet.read_metadata("t.parquet").row_group(0)
    assert [(group.column(at).has_column_index, group.column(at).has_offset_index) for at in (0, 1)] == [
        (True, True)
    ] * 2


@pytest.mark.parametrize(
    ("condition", "options", "without"),
    [("n = 54321", "SORT_KEY n", "SORT_KEY []"), ("doc_id = md5('54321')", "INFER true", "BLOOM_FILTER []")],
    ids=["sorted statistics", "Bloom filter"],
)
def test_duckdb_skips_row_groups(connection, condition, options, without):
    def groups_scanned(options):
        shuffled = "SELECT i * 7919 % 102400 AS n, md5(n::VARCHAR) AS doc_id FROM range(102400) AS t(i)"
        copy(connection, shuffled, f"ROW_GROUP_SIZE 10240, {options}")
        query = f"SELECT n FROM 't.parquet' WHERE {condition}"
        assert connection.execute(query).fetchall() == [(54321,)]
        [(_, plan)] = connection.execute(f"EXPLAIN (ANALYZE, FORMAT json) {query}").fetchall()
        return json.loads(plan)["query"]["total_row_groups_scanned"]

    assert (groups_scanned(options), groups_scanned(without)) == (1, 10)


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("odd_row", [0, 299_999])
@pytest.mark.parametrize(
    "split", ["PARTITION_BY part", "PER_THREAD_OUTPUT", "ROW_GROUP_SIZE 51200, ROW_GROUPS_PER_FILE 2"]
)
def test_files_have_one_schema_or_the_error_says_what_to_pin(connection, split, odd_row, threads):
    """Which of the two happens depends on whether a file is finished before the odd row comes."""
    rows = f"SELECT i // 100000 AS part, if(i = {odd_row}, '0.5', '1') AS v FROM range(300000) AS t(i)"
    connection.execute(f"SET threads = {threads}; CREATE TABLE source AS {rows}")
    try:
        copy(connection, "FROM source", split, "out")
    except duckdb.InvalidInputException as error:
        [pin] = re.findall(r"TYPES \{.*?\}", str(error).split("\n\nLINE ")[0])
        assert not [path for path in Path().rglob("*") if path.is_file()]
        copy(connection, "FROM source", f"{split}, {pin}", "out")
    assert {str(parquet.read_schema(path).field("v").type) for path in Path("out").rglob("*.parquet")} == {"double"}
    assert connection.execute("SELECT count(*), sum(v) FROM 'out/**/*.parquet'").fetchall() == [(300_000, 299_999.5)]


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT max(filler) FROM read_tsv_strict('t.tsv', sort_key := 'key')",
        "COPY (FROM read_tsv_strict('t.tsv')) TO 't.parquet' (FORMAT tsv_strict_parquet, SORT_KEY key)",
        "FROM tsv_strict_convert('t.tsv', 't.parquet', sort_key := 'key')",
    ],
)
def test_a_sort_past_memory_goes_to_temp_directory(connection, statement):
    """test/sql/sort.test checks the order. A temp_directory that cannot be made shows that such a sort does spill."""
    Path("t.tsv").write_text("key\tfiller\n" + "".join(f"{i % 1000}\t{'x' * 140}\n" for i in range(200_000)))
    connection.execute("SET threads = 2; SET memory_limit = '48MB'; SET temp_directory = 't.tsv/spill'")
    with pytest.raises(duckdb.IOException, match="temp_directory"):
        connection.execute(statement).fetchall()
    assert [path.name for path in Path().iterdir()] == ["t.tsv"]
