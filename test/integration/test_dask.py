import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pytest
from pyarrow import parquet

from tsv_strict import statement
from tsv_strict.dask import convert


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def write(**files):
    for name, text in files.items():
        Path(f"{name}.tsv").write_text(text)


def tables(folder):
    return {path.name: parquet.read_table(path) for path in Path(folder).glob("*.parquet")}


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
        (["a.tsv", "twin/a.tsv"], {}, "would both be written"),
        (["a.tsv", "absent/*.tsv"], {}, "absent"),
        (["a.tsv"], {"no_such_option": 1}, "no_such_option"),
        (["a.tsv"], {"compression": "rar"}, "rar"),
        (["a.tsv", "renamed.tsv"], {"csv_copy": "copy.csv"}, "one file only"),
    ],
)
def test_a_refusal_comes_before_any_part(client, out, sources, options, words):
    Path("twin").mkdir()
    write(a="x\ty\n1\t2\n", renamed="x\tz\n1\t2\n", ragged="x\ty\n1\t2\n1\t2\t3\n", **{"twin/a": "x\ty\n1\t2\n"})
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
