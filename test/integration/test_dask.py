import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import psutil
import pytest
from pyarrow import parquet

import tsv_strict
from tsv_strict import statement
from tsv_strict.dask import convert


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def write(**files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(f"{name}.tsv").write_text(text)


def tables(folder):
    return {
        path.relative_to(folder).as_posix(): parquet.ParquetFile(path).read()
        for path in Path(folder).rglob("*.parquet")
    }


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"infer": False},
        {"types": {"whole": "BIGINT", "blank": "DATE"}, "nullstr": {"marked": ["NA"]}, "normalize_empty": False},
        {"filename": True, "sort_key": ["wider"], "compression": "snappy"},
    ],
)
def test_the_parts_are_those_that_one_machine_writes(client, connection, out, options):
    header = "whole\twider\tid\tsparse\tblank\tmixed\tmarked\n"
    write(
        a=header + "1\t9\t12\t\t\ttrue\t1\n2\t3\t13\t\t\tfalse\t2\n",
        b=header + "3\t0.5\t007\ttrue\t\t1\tNA\n",
        c=header,
    )
    parts = convert(client, "*.tsv", out, **options)
    Path("alone").mkdir()
    statement.convert(["*.tsv"], "alone/", options).run(connection)
    assert [(Path(part["file"]).name, part["rows"]) for part in parts] == [
        ("a.parquet", 2),
        ("b.parquet", 1),
        ("c.parquet", 0),
    ]
    assert tables(out) == tables("alone")
    assert len({table.schema for table in tables(out).values()}) == 1


def assert_as_on_one_machine(client, out, sources, **options):
    parts = convert(client, sources, out, **options)
    alone = tsv_strict.convert(sources, "alone/", **options)
    assert [part["rows"] for part in parts] == [part["rows"] for part in alone]
    assert tables(out) == tables("alone")
    return parts


def test_columns_that_drift_in_hive_folders(client, out):
    write(**{"y=1/feed": "id\tsold\na\t1\n", "y=0.5/m=01/feed": "Note\tunits\tID\n7\t0.5\tb\nNA\t2\tc\n"})
    options = {"rename": {"sold": "units"}, "nullstr": {"note": "NA"}, "dtypes": {"Note": "BIGINT"}, "sort_key": "note"}
    sources = ["y=1/feed.tsv", "y=0.5/*/feed.tsv"]
    assert_as_on_one_machine(client, out, sources, union_by_name=True, hive_partitioning=True, filename=True, **options)
    assert tables(out)["y=1/feed.parquet"].to_pylist() == [
        {"id": "a", "units": 1.0, "Note": None, "y": 1.0, "m": None, "filename": "y=1/feed.tsv"}
    ]


def test_big_integers_join_by_their_values(client, out):
    write(
        a="id\tsafe\thuge\twhole\nx\t5000000001\t9007199254740993\t5000000001\n",
        b="id\tsafe\thuge\twhole\ny\t0.5\t0.5\t1\n",
    )
    parts = assert_as_on_one_machine(client, out, "*.tsv", big_integers=True, verify=True)
    assert tables(out)["b.parquet"].schema.types[1:] == ["double", "string", "int64"]
    assert len(parts) == 2


def test_the_rejects_of_all_files_make_one_file_and_share_one_limit(client, out):
    write(a="id\tn\na\t1\nshort\nb\t2\n", b="id\tn\nc\t3\n", c="id\tn\nd\t4\ne\t5\tlong\nf\t6\n")
    with pytest.raises(duckdb.Error, match="max_rejects is 1, but 2 rows are bad"):
        convert(client, "?.tsv", out, max_rejects=1, rejects="bad/rows.tsv")
    assert list(out.iterdir()) == []
    parts = convert(client, "?.tsv", out, max_rejects=2, rejects="bad/rows.tsv")
    assert [(part["rows"], part["rejects"]) for part in parts] == [(2, 1), (1, 0), (2, 1)]
    tsv_strict.convert("?.tsv", "alone/", max_rejects=2, rejects="alone.tsv")
    assert Path("bad/rows.tsv").read_bytes() == Path("alone.tsv").read_bytes()


@pytest.mark.skipif(sys.platform != "linux", reason="counts bytes in /proc")
def test_a_file_is_read_twice_as_on_one_machine(client, out):
    def bytes_read():
        return sum(client.run(lambda: psutil.Process().io_counters().read_chars).values())

    write(small="id\tn\na\t1\n", large="id\tn\n" + "some text\t1\n" * 1_000_000)
    for worker in client.scheduler_info()["workers"]:
        # A first task reads Python's modules and the extension.
        client.submit(tsv_strict.convert, "small.tsv", "warm.parquet", workers=worker, pure=False).result()
    before = bytes_read()
    convert(client, "large.tsv", out)
    assert round((bytes_read() - before) / Path("large.tsv").stat().st_size) == 2


def test_a_name_that_exists_is_no_pattern(client, out):
    write(**{"w?": "id\tn\na\t1\n", "wx": "id\tn\nb\t2\n"})
    assert [Path(part["file"]).name for part in convert(client, "w?.tsv", out)] == ["w?.parquet"]


def test_a_file_that_changes_between_its_tasks_loses_no_zeros(client, out):
    def change_after_the_survey(path):
        from tsv_strict import statement

        original = statement.convert

        def convert_changed(paths, target, options):
            if "schema_of" in options:
                Path(path).write_text("id\tn\na\t007\n")
            return original(paths, target, options)

        statement.convert = convert_changed

    write(a="id\tn\na\t7\n")
    client.run(change_after_the_survey, "a.tsv")
    with pytest.raises(duckdb.Error, match="'007'"):
        convert(client, "a.tsv", out)
    assert list(out.iterdir()) == []


def test_a_second_call_sees_changed_files(client, out):
    write(a="n\tname\n1\tx\n")
    convert(client, [Path("a.tsv")], out)
    write(a="n\tname\n0.5\tx\n")
    convert(client, [Path("a.tsv")], out)
    assert tables(out)["a.parquet"]["n"].to_pylist() == [0.5]


@pytest.mark.parametrize(
    ("sources", "options", "words"),
    [
        (["a.tsv", "renamed.tsv"], {}, r"(?s)a\.tsv.*renamed\.tsv|renamed\.tsv.*a\.tsv"),
        (["a.tsv", "ragged.tsv"], {}, "line 3"),
        (["marked.tsv", "footer.tsv"], {}, r"footer\.tsv, line 3[^;]*; [^;]*try end_at"),
        (["a.tsv", "a.tsv"], {}, "would both be written"),
        (["a.tsv", "renamed.tsv"], {"schema_of": {"x": "INTEGER", "y": "INTEGER"}}, "'z' is not in the schema"),
        (["a.tsv", "renamed.tsv"], {"union_by_name": True, "types": {"q": "DATE"}}, "'q'"),
        (["a.tsv", "x=1/b.tsv"], {"union_by_name": True, "hive_partitioning": True}, "rename the column"),
        (["a.tsv", "swapped.tsv"], {"union_by_name": True, "names": ["k", "p"]}, "names goes by position"),
        (["a.tsv"], {"partition_by": "x"}, "tsv_strict.convert"),
        (["a.tsv", "absent/*.tsv"], {}, "absent"),
        (["a.tsv"], {"no_such_option": 1}, "no_such_option"),
        (["a.tsv"], {"compression": "rar"}, "rar"),
        (["a.tsv", "renamed.tsv"], {"csv_copy": "copy.csv"}, "one file only"),
    ],
)
def test_a_refusal_comes_before_any_part(client, out, sources, options, words):
    write(a="x\ty\n1\t2\n", renamed="x\tz\n1\t2\n", ragged="x\ty\n1\t2\n1\t2\t3\n", **{"x=1/b": "z\ty\n1\t2\n"})
    write(marked="x\ty\n(none)\t3\nq\t5\n", footer="x\ty\np\t1\n(1 row)\n", swapped="y\tx\n1\t2\n")
    with pytest.raises(duckdb.Error, match=words):
        convert(client, sources, out, **options)
    assert list(out.iterdir()) == []


def test_a_worker_killed_while_it_writes(client, connection, out):
    def die_while_writing(folder, dask_worker):
        def watch():
            while not any(folder.iterdir()) or "write_file" not in str(dict(dask_worker.active_threads)):
                time.sleep(0.001)
            (folder.parent / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)

        threading.Thread(target=watch, daemon=True).start()

    for part in range(6):
        connection.execute(
            r"COPY (SELECT i AS n, md5(i::VARCHAR) AS text FROM range($1, $1 + 50_000) t(i)) TO $2 (DELIMITER '\t')",
            [part * 50_000, f"{part}.tsv"],
        )
    write(last="n\ttext\n0.5\tx\n")
    address, pid = client.run(os.getpid).popitem()
    client.run(die_while_writing, out, workers=[address])

    with ThreadPoolExecutor() as pool:
        parts = pool.submit(convert, client, "*.tsv", out, compression_level=19).result(timeout=120)

    assert Path("killed").exists()
    assert pid not in client.run(os.getpid).values()
    assert [part["rows"] for part in parts] == [50_000] * 6 + [1]
    written = tables(out)
    assert {str(table.schema.field("n").type) for table in written.values()} == {"double"}
    assert sorted(n for table in written.values() for n in table["n"].to_pylist()) == [0, 0.5, *range(1, 300_000)]
