"""The command's advice, pasted into a shell."""

import gzip
import re
import shlex
from datetime import date
from pathlib import Path

import pytest
from pyarrow import parquet

from command import in_terminal, rows, run

# Each means something to a shell, to click, or to the COLUMN=VALUE form.
NAMES = ["it's", "$HOME `id`", "a=b", "--help", 'é "x" \\ !!', "bell\a", "~ *"]


def paste(line):
    shown, status = in_terminal(line)
    assert status == 0, shown


def write(name, *lines):
    Path(name).write_text("".join("\t".join(cells) + "\n" for cells in lines), encoding="utf-8")


@pytest.mark.parametrize("name", ["in.tsv", "it's $x.v2.txt.gz", "-a.tsv"])
def test_the_suggested_command_converts_with_all_safe_advice(name):
    write(
        name,
        [*NAMES, "chrom", "day"],
        [*["1"] * len(NAMES), "1", "2024-03-04"],
        [*["NA"] * len(NAMES), "2", "2024-03-05"],
        [*["3"] * len(NAMES), "X", "2024-03-06"],
    )
    if name.endswith(".gz"):
        Path(name).write_bytes(gzip.compress(Path(name).read_bytes()))
    suggestion = run("profile", "--suggest", "--quote", "", "--types", "day=DATE", "--", name)
    assert (suggestion.stdout.count("\n"), suggestion.stderr) == (1, "")
    paste(suggestion.stdout)
    assert parquet.read_table(re.sub(r"\.t(sv|xt\.gz)$", ".parquet", name)).to_pydict() == {
        **{column: [1, None, 3] for column in NAMES},
        "chrom": ["1", "2", "X"],
        "day": [date(2024, 3, day) for day in (4, 5, 6)],
    }


def test_the_suggestion_keeps_the_markers_that_were_given():
    write("in.tsv", ["a", "b", "c"], ["1", "1", "1"], ["-999", "-999", "2"], ["3", "NA", "3"])
    suggestion = run("profile", "in.tsv", "--suggest", "--nullstr", "-999").stdout
    assert suggestion == "tsv-strict convert in.tsv in.parquet --nullstr -999 --nullstr-in b NA\n"
    paste(suggestion)
    assert parquet.read_table("in.parquet").to_pydict() == {"a": [1, None, 3], "b": [1, None, None], "c": [1, 2, 3]}


@pytest.mark.parametrize(("source", "rejects"), [("in.tsv", "in.rejects.csv"), ("*.tsv", "parquet.rejects.csv")])
def test_the_suggestion_has_a_file_for_the_rows_that_it_leaves_out(source, rejects):
    write("in.tsv", ["id", "n"], ["x", "1"], ["y"])
    paste(run("profile", source, "--max-rejects", "2", "--suggest").stdout)
    assert Path(rejects).read_text().endswith(",y\n")


def test_several_sources_are_suggested_a_folder():
    write("a.tsv", ["id", "n"], ["x", "1"])
    write("b.tsv", ["id", "n"], ["y", "2"])
    suggestion = run("profile", "*.tsv", "--suggest").stdout
    assert suggestion == "tsv-strict convert '*.tsv' parquet/\n"
    paste(suggestion)
    assert sorted(path.name for path in Path("parquet").iterdir()) == ["a.parquet", "b.parquet"]


def test_problems_leaves_out_the_sound_columns():
    write("in.tsv", ["name", "n", "score"], ["ann", "1", "1"], ["bob", "2", "NA"], ["cy", "3", "3"])
    assert [row["column_name"] for row in rows("profile", "in.tsv", "--problems")] == ["score"]
    [_, line] = run("profile", "in.tsv", "--problems").stdout.splitlines()
    assert line.endswith("try --nullstr-in score NA")


@pytest.mark.parametrize(
    ("content", "flags", "expected"),
    [
        (b"id\tit's\na\t1\nb\tNA\n", ["--types", "it's=INTEGER"], {"id": ["a", "b"], "it's": [1, None]}),
        (b"7\t1.5\n8\t2.5\n9\t3.5\n", [], {"column0": [7, 8, 9], "column1": [1.5, 2.5, 3.5]}),
        (b"id;n\na;1\nb;2\n", [], {"id": ["a", "b"], "n": [1, 2]}),
        (b"id\tn\na\t1\n! one\nb\t2\n! two\nc\t3\n", [], {"id": ["a", "b", "c"], "n": [1, 2, 3]}),
        (b"id\tn\ncaf\xe9\t1\n", [], {"id": ["caf\xe9"], "n": [1]}),
        (b"t\th\ns\tmm\n1\t2\n3\t4\n5\t6\n", [], {"t": [1, 3, 5], "h": [2, 4, 6]}),
        (b"id\tn\na\t1\nb\t2\n\n2 rows in all\n", [], {"id": ["a", "b"], "n": [1, 2]}),
    ],
)
def test_some_advice_in_an_error_gives_the_table(content, flags, expected):
    Path("in.tsv").write_bytes(content)
    arguments = ["convert", "in.tsv", "out.parquet", *flags]
    error = run(*arguments).stderr
    assert ":=" not in error
    tables = []
    for advice in re.findall(r"try (--.*?)(?=; |$)", error):
        paste(f"tsv-strict {shlex.join(arguments)} {advice}")
        tables.append(parquet.read_table("out.parquet").to_pydict())
    assert expected in tables, error


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["o.parquet", "--compression", "rar"], "--compression "),
        (["o.parquet", "--blob", "id", "--dictionary", "id"], "--blob and --dictionary both"),
        (["o.parquet", "--row-group-size", "1"], "try a larger --row-group-size"),
        (["-", "--temp-directory", ""], "in --temp-directory: it is not set; set it, or raise --memory-limit"),
    ],
)
def test_an_error_names_flags(arguments, words):
    write("in.tsv", ["id"], *[["1"]] * 32_768)
    assert words in run("convert", "in.tsv", *arguments).stderr
