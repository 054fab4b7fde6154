import gzip
import json
import shlex
import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest
from pyarrow import parquet

from command import COMMAND, rows, run
from tsv_strict.cli import flags
from versions import EXTENSION_VERSION

SCORES = b"id\tscore\tnote\n007\t2\t[red]\n12\tNA\t\n9\t0.5\tlast\n"
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs /dev/stdin or a name that Windows forbids")


@pytest.fixture(autouse=True)
def scores(in_empty_folder):
    Path("scores.tsv").write_bytes(SCORES)


def types(*arguments, **options):
    return {row["column_name"]: row["column_type"] for row in rows("describe", *arguments, **options)}


def converted(*arguments, **options):
    rows("convert", *arguments, "out.parquet", **options)
    return parquet.read_table("out.parquet").to_pydict()


def test_version():
    assert run("--version").stdout.strip() == f"tsv-strict {EXTENSION_VERSION}"


def test_every_sql_option_has_a_flag(connection):
    def options_of(function):
        query = "SELECT DISTINCT unnest(parameters) FROM duckdb_functions() WHERE function_name = ?"
        return {name for (name,) in connection.execute(query, [function]).fetchall()} - {"path", "target"}

    def names(group):
        return {flag.name for flag in group} - {"nullstr_in", "no_bloom_filter", "no_blob"}

    assert names([*flags.READER, flags.SORT_KEY]) == options_of("read_tsv_strict") == options_of("tsv_strict_profile")
    assert names(flags.READER) == options_of("tsv_strict_verify") - {"parquet"}
    assert names(flags.READER + flags.WRITER) == options_of("tsv_strict_convert")


def test_a_table_in_a_pipe_has_tabs_and_no_padding():
    Path("odd.tsv").write_bytes(b'"two\nlines"\t"a\tb"\n' + b"x\t1\n" * 1000)
    assert run("describe", "odd.tsv").stdout.splitlines() == ["column\ttype", "two\\nlines\tVARCHAR", "a\\tb\tINTEGER"]
    assert run("profile", "odd.tsv").stdout.splitlines()[1].split("\t")[2:4] == ["1000", "0"]


def test_a_run_in_a_pipe_imports_only_what_it_needs():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "convert", "scores.tsv", "out.parquet"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert imported & {"duckdb", "rich", "logging", "numpy", "pandas", "pyarrow", "s3fs"} == {"duckdb"}


def test_profile_names_the_cell_to_blame():
    score = rows("profile", "scores.tsv")[1]
    assert score["offenders"] == [{"value": "NA", "count": 1, "file": "scores.tsv", "line": 3}]
    assert score["reason"] in run("profile", "scores.tsv").stdout


def test_convert_reports_what_it_wrote():
    [summary] = rows("convert", "scores.tsv", "out.parquet")
    size = Path("out.parquet").stat().st_size
    assert [summary[name] for name in ("file", "rows", "in_bytes", "out_bytes")] == [
        "out.parquet",
        3,
        len(SCORES),
        size,
    ]
    printed = run("convert", "scores.tsv", "out.parquet").stdout
    assert printed.splitlines()[1].split("\t")[:5] == ["out.parquet", "3", "3", str(len(SCORES)), str(size)]


def test_notes_go_to_standard_error():
    result = run("convert", "scores.tsv", "out.parquet", "--sort-key", "id", "--sort-key", "absent")
    assert result.returncode == 0
    assert result.stderr.count("absent") == 1
    assert "absent" not in result.stdout


def test_quiet_shows_only_errors():
    result = run("convert", "scores.tsv", "out.parquet", "--quiet")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    assert parquet.read_metadata("out.parquet").num_rows == 3
    assert "missing.tsv" in run("convert", "missing.tsv", "out.parquet", "--quiet").stderr


@posix
@pytest.mark.parametrize("target", ["-", "/dev/stdout"])
@pytest.mark.parametrize("redirection", ["| cat >", ">"])
def test_parquet_goes_to_standard_output_and_the_summary_to_standard_error(target, redirection):
    rows("convert", "scores.tsv", "named.parquet")
    line = f"{shlex.join(COMMAND)} convert scores.tsv {target} {redirection} piped"
    result = subprocess.run(line, shell=True, capture_output=True, text=True, check=True)
    assert Path("piped").read_bytes() == Path("named.parquet").read_bytes()
    assert "/dev/stdout\t3\t3\t" in result.stderr


@pytest.mark.parametrize("name", ["more.tsv", "MORE.TXT", "more.csv", "more.vcf.gz", "more.zst"])
def test_a_forgotten_target_costs_no_input(name):
    Path(name).write_bytes(SCORES)
    result = run("convert", "scores.tsv", name)
    assert result.returncode == 2
    assert "last argument is the target" in result.stderr
    assert Path(name).read_bytes() == SCORES


@pytest.mark.parametrize("name", ["out", "out.tsv.parquet", "out.parquet.gz"])
def test_a_target_may_have_any_other_name(name):
    assert rows("convert", "scores.tsv", name)[0]["file"] == name


def test_many_sources_merge_or_fill_a_folder():
    Path("a.tsv").write_text("n\tname\n1\tx\n")
    Path("b.tsv").write_text("n\tname\n0.5\ty\n")
    assert converted("b.tsv", "a.tsv")["n"] == [0.5, 1.0]
    Path("parts").mkdir()
    assert [Path(part["file"]).name for part in rows("convert", "?.tsv", "parts/")] == ["a.parquet", "b.parquet"]
    assert parquet.read_schema("parts/a.parquet").field("n").type == "double"


@pytest.mark.parametrize(
    ("arguments", "column", "values"),
    [
        (["--nullstr", "NA", "--nullstr", "2"], "score", [None, None, 0.5]),
        (["--nullstr-in", "score", "NA", "--nullstr-in", "score", "2"], "score", [None, None, 0.5]),
        (["--nullstr-in", "score", "12"], "id", ["007", "12", "9"]),
        (["--nullstr", "NA", "--nullstr-in", "score", "2"], "score", [None, None, 0.5]),
        (["--nullstr", "007", "--nullstr-in", "score", "2"], "id", [None, 12, 9]),
        (["--nullstr-in", "*", "NA", "--nullstr-in", "score", "2"], "score", [None, "NA", "0.5"]),
        (["--types", "*=VARCHAR", "--types", "id=BIGINT", "--nullstr", "NA"], "score", ["2", None, "0.5"]),
        (["--types", "id=BIGINT", "--sort-key", "id"], "id", [7, 9, 12]),
        (["--nullstr", "NA", "--no-infer"], "score", ["2", None, "0.5"]),
        (["--no-normalize-empty"], "note", ["[red]", "", "last"]),
        (["--no-header", "--skip", "2", "--names", "first"], "first", [12, 9]),
        (["--comment", "12", "--quote", ""], "score", [2.0, 0.5]),
        (["--filename", "--threads", "1", "--memory-limit", "500MB"], "filename", ["scores.tsv"] * 3),
    ],
)
def test_reader_flags(arguments, column, values):
    assert converted("scores.tsv", *arguments)[column] == values


def test_a_format_is_for_every_column_or_for_one():
    Path("sums.tsv").write_text("a\tb=c\tday\n1,5\t1,500\t04/03/2024\n")
    assert converted("sums.tsv", "--header", "--decimal-separator", ",")["b=c"] == [1.5]
    formats = ["--decimal-separator", ",", "--decimal-separator", "b=c=.", "--thousands", "b=c=,"]
    table = converted("sums.tsv", "--header", *formats, "--types", "day=DATE", "--dateformat", "%d/%m/%Y")
    assert table == {"a": [1.5], "b=c": [1500], "day": [date(2024, 3, 4)]}


def test_footer_and_order_flags():
    flags = ["--kv-metadata", "url=https://example.org/?a=b", "--kv-metadata", "empty=", "--sort-key", "id DESC"]
    assert converted("scores.tsv", *flags, "--parquet-version", "V2")["id"] == ["9", "12", "007"]
    assert parquet.read_metadata("out.parquet").metadata == {b"url": b"https://example.org/?a=b", b"empty": b""}


def test_no_clobber_keeps_a_target():
    assert converted("scores.tsv", "--no-clobber")["id"] == ["007", "12", "9"]
    earlier = Path("out.parquet").read_bytes()
    result = run("convert", "scores.tsv", "out.parquet", "--no-clobber", "--nullstr", "NA")
    assert result.returncode == 1
    assert "exists" in result.stderr
    assert Path("out.parquet").read_bytes() == earlier


def test_check_shows_the_first_faults_and_counts_all():
    clean = run("check", "scores.tsv")
    assert (clean.returncode, clean.stdout, clean.stderr) == (0, "", "")
    Path("feed.tsv").write_text("id\tn\n" + "a\t1\nb\tx\nc\t2\t3\nd\ty\n" * 2000)
    result = run("check", "feed.tsv", "--types", "n=INTEGER", "--limit", "4")
    assert result.returncode == 1
    shown = [line.split("\t")[1:3] for line in result.stdout.splitlines()[1:]]
    assert shown == [["3", "pin"], ["4", "width"], ["5", "pin"], ["7", "pin"]]
    assert result.stderr == "Error: 6,000 faults: 4,000 pin, 2,000 width; for more of them, raise --limit\n"
    [fault] = json.loads(run("check", "feed.tsv", "--limit", "1", "--json").stdout)
    assert list(fault) == ["file", "line", "column_name", "kind", "text", "message"]
    assert fault["text"].startswith("c\t2\t3")


def test_a_feed_that_drifts():
    for month, text in {"1": "id\tsold (n=1)\na\t1\n", "2": "units\tID\tnote\n2\tb\tlate\nbad\n"}.items():
        Path(f"month={month}").mkdir()
        Path(f"month={month}/feed.tsv").write_text(text)
    flags = ["--union-by-name", "--rename", "sold (n=1)", "units", "--hive-partitioning", "--max-rejects", "1"]
    table = {"id": ["a", "b"], "units": [1, 2], "note": [None, "late"], "month": [1, 2]}
    assert converted("month=*/feed.tsv", *flags, "--rejects", "bad.tsv") == table
    assert "bad" in Path("bad.tsv").read_text()
    heading, summary = run("convert", "month=*/*", "out.parquet", *flags, "--rejects", "bad.tsv").stdout.splitlines()
    assert (heading.split("\t")[-1], summary.split("\t")[-1]) == ("rejects", "1")
    assert "not in the schema" in run("check", "scores.tsv", "--schema-of", "out.parquet").stdout


def test_verify_exits_with_1_on_a_difference():
    rows("convert", "scores.tsv", "parts", "--nullstr", "NA", "--partition-by", "id", "--verify")
    assert {path.name for path in Path("parts").iterdir()} >= {"id=007", "id=12", "id=9"}
    assert all(finding["ok"] for finding in rows("verify", "scores.tsv", "parts", "--nullstr", "NA"))
    Path("scores.tsv").write_bytes(SCORES.replace(b"0.5", b"0.6"))
    result = run("verify", "scores.tsv", "parts", "--nullstr", "NA")
    assert (result.returncode, result.stderr.splitlines()[-1]) == (1, "Error: parts differs from the sources")
    assert "score\tdifferent\t1\tNO\t" in result.stdout
    quiet = run("verify", "scores.tsv", "parts", "--nullstr", "NA", "--quiet")
    assert (quiet.returncode, quiet.stdout) == (1, "")


def test_writer_flags(connection):
    Path("pages.tsv").write_text("url\tn\na\t1\nb\t2\nc\t3\n")
    chunks = """SELECT DISTINCT compression, row_group_num_rows, bloom_filter_offset IS NOT NULL
                FROM parquet_metadata('out.parquet') WHERE path_in_schema = 'url'"""
    converted("pages.tsv")
    assert connection.execute(chunks).fetchall() == [("ZSTD", 3, True)]
    converted("pages.tsv", "--compression", "snappy", "--row-group-size", "1", "--no-bloom-filter")
    assert connection.execute(chunks).fetchall() == [("SNAPPY", 1, False)]


@posix
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_dash_is_standard_input(pack):
    assert types("-", "--nullstr", "NA", stdin=pack(SCORES))["score"] == "DOUBLE"
    assert rows("profile", "-", stdin=pack(SCORES))[0]["value_count"] == 3
    assert converted("-", stdin=pack(SCORES))["id"] == ["007", "12", "9"]


@posix
def test_paths_and_values_stay_text():
    name = 'a\'); SELECT "$1" -- é.tsv'
    Path(name).write_text("it's=x\tkey\tvalue\n1\t--\t');\n2\t3\t4\n")
    pinned = converted(name, "--types", "it's=x=VARCHAR", "--nullstr-in", "key", "--", "--nullstr-in", "value", "');")
    assert pinned == {"it's=x": ["1", "2"], "key": [None, 3], "value": [None, 4]}


def test_a_table_spells_out_what_the_terminal_would_obey_or_could_not_show(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "latin1")
    Path("odd.tsv").write_text("[red]a\t\x1b[2Jb\t東\nx\ty\tz\n", encoding="utf-8")
    printed = run("describe", "odd.tsv").stdout
    assert "[red]a" in printed
    assert "\\x1b[2Jb" in printed
    assert "\\u6771" in printed


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["describe", "missing.tsv"], 1, "missing.tsv"),
        (["convert", "scores.tsv", "out.parquet", "--types", "score=INTEGER"], 1, "line 3"),
        (["convert", "scores.tsv", "out.parquet", "--compression", "rar"], 1, "rar"),
        (["profile", "scores.tsv", "--memory-limit", "plenty"], 1, "Memory"),
        (["convert", "scores.tsv"], 2, "Missing argument 'TARGET'"),
        (["convert", "scores.tsv", "new.tsv"], 2, "last argument is the target"),
        (["describe", "scores.tsv", "--types", "score"], 2, "COLUMN=TYPE"),
        (["convert", "scores.tsv", "out.parquet", "--row-group-size", "0"], 1, "Error: --row-group-size must"),
        (["convert", "scores.tsv", "out.parquet", "--compression-level", "99"], 1, "Error: --compression-level must"),
        (["describe", "scores.tsv", "--types", "scor=DOUBLE"], 1, "Error: --types names the column 'scor'"),
        (["describe", "scores.tsv", "--types", "score=WORD"], 1, "Error: --types, for column 'score'"),
        (["describe", "scores.tsv", "--thousands", "."], 1, "and not the --decimal-separator '.'"),
        (["describe", "scores.tsv", "--delim", "\\", "--escape", "\\"], 1, "--delim must be different from --escape"),
        (["convert", "scores.tsv", ""], 1, "Error: TARGET must be a path"),
        (["profile", "scores.tsv", "--suggest", "--json"], 2, "only a command"),
    ],
)
def test_a_failure_is_a_status_and_a_message(arguments, status, words):
    result = run(*arguments)
    assert (result.returncode, result.stdout) == (status, "")
    assert words in result.stderr
    assert "Traceback" not in result.stderr
    assert "LINE 1" not in result.stderr
    assert [path.name for path in Path().iterdir()] == ["scores.tsv"]


def test_describe_gives_the_notes():
    Path("titled.tsv").write_text("# made today\na\tb\n")
    assert run("describe", "titled.tsv").stderr == "tsv_strict: titled.tsv: skipped 1 line above the table\n"


def test_describe_checks_a_sort_key_and_does_not_sort():
    Path("long.tsv").write_text("k\tv\n" + "".join(f"{row % 997}\t{'x' * 40}\n" for row in range(400_000)))
    no_room_to_sort = ["--memory-limit", "16MB", "--temp-directory", ""]
    result = run("describe", "long.tsv", "--sort-key", "k", "--sort-key", "other", *no_room_to_sort)
    assert result.stdout == "column\ttype\nk\tINTEGER\nv\tVARCHAR\n"
    assert result.stderr == "tsv_strict: skipped the sort key 'other', which is no column\n"
    assert "--sort-key names the column 'other'" in run("describe", "long.tsv", "--sort-key", "other").stderr
