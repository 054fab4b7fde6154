"""Permissions, links, folders and standard output, which need a real file system."""

import os
import stat
import struct
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from pyarrow import parquet

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and links")

CONVERT = "FROM tsv_strict_convert('in.tsv', 'out.parquet')"
COPY = "COPY (FROM read_tsv_strict('in.tsv')) TO 'out.parquet' (FORMAT tsv_strict_parquet{})"
OUR_RENAME = [CONVERT, COPY.format(", USE_TMP_FILE false")]
TABLE = {"n": [1, 2]}


@pytest.fixture(autouse=True)
def table():
    Path("in.tsv").write_text("n\n1\n2\n")


def earlier(path, mode=0o644):
    Path(path).write_bytes(b"earlier")
    Path(path).chmod(mode)


def mode_of(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


@pytest.mark.parametrize("write", [*OUR_RENAME, COPY.format("")])
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_a_replaced_file_keeps_its_mode_and_group(connection, write, mode):
    earlier("out.parquet", mode)
    group = 12345 if os.geteuid() == 0 else max(os.getgroups(), default=os.getegid())
    os.chown("out.parquet", -1, group)

    connection.execute(write).fetchall()

    assert parquet.read_table("out.parquet").to_pydict() == TABLE
    assert (mode_of("out.parquet"), Path("out.parquet").stat().st_gid) == (mode, group)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's access control lists")
def test_a_file_shared_with_one_user_is_not_opened_to_its_group(connection):
    # As tag, rights and id: the owner, user 1234, the group, the mask and the others.
    entries = [(1, 6, -1), (2, 4, 1234), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    access_list = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    earlier("out.parquet")
    os.setxattr("out.parquet", "system.posix_acl_access", access_list)

    connection.execute(CONVERT).fetchall()

    assert os.getxattr("out.parquet", "system.posix_acl_access") == access_list


def test_the_draft_of_a_private_file_is_private(connection):
    earlier("out.parquet", 0o600)
    modes = set()

    def look(n):
        modes.update(mode_of(draft) for draft in Path().glob(".tsv_strict_*"))
        return n

    connection.create_function("look", look, ["BIGINT"], "BIGINT", side_effects=True)
    connection.execute("SET threads = 1")
    query = "SELECT look(range) AS n FROM range(20000) WHERE range < 5000 OR range % 1000 = 0"
    connection.execute(f"COPY ({query}) TO 'out.parquet' (FORMAT tsv_strict_parquet, PRESERVE_ORDER false)")

    assert modes == {0o600}


@pytest.mark.parametrize("write", OUR_RENAME)
@pytest.mark.parametrize("exists", [True, False])
def test_a_link_is_written_through(connection, write, exists):
    Path("store").mkdir()
    Path("store/latest").symlink_to("v1.parquet")
    Path("out.parquet").symlink_to("store/latest")
    if exists:
        earlier("store/v1.parquet")

    connection.execute(write).fetchall()

    assert Path("out.parquet").is_symlink()
    assert parquet.read_table("store/v1.parquet").to_pydict() == TABLE


def test_a_link_named_parquet_does_not_give_up_what_it_leads_to(connection):
    earlier("notes.txt")
    Path("out.parquet").symlink_to("notes.txt")

    with pytest.raises(duckdb.InvalidInputException, match="is not Parquet"):
        connection.execute(CONVERT).fetchall()


def test_a_failure_removes_the_folders_that_it_made(connection):
    Path("kept").mkdir()
    Path("file").touch()

    with pytest.raises(duckdb.IOException, match=r"file/out\.parquet"):
        connection.execute("FROM tsv_strict_convert('in.tsv', 'file/out.parquet', csv_copy := 'kept/a/b/c.csv')")

    assert list(Path("kept").iterdir()) == []


@pytest.mark.parametrize("target", ["inside/../made/../inside/out.parquet", "inside/link.parquet", "made/new/"])
def test_nothing_is_made_outside_the_sandbox(connection, tmp_path, target):
    Path("inside").mkdir()
    Path("inside/link.parquet").symlink_to("../made.parquet")
    Path("in.tsv").rename("inside/in.tsv")
    connection.execute(f"SET allowed_directories = ['{tmp_path}/inside']; SET enable_external_access = false")

    with pytest.raises(duckdb.PermissionException):
        connection.execute(f"FROM tsv_strict_convert('inside/in.tsv', '{target}')")
    connection.execute("FROM tsv_strict_convert('inside/in.tsv', 'inside/new/')")

    assert [path.name for path in Path().iterdir()] == ["inside"]
    assert Path("inside/new/in.parquet").is_file()


def test_standard_output_may_be_a_file_that_has_no_name(tmp_path):
    script = "import tsv_strict; tsv_strict.connect().execute(\"FROM tsv_strict_convert('in.tsv', '/dev/stdout')\")"
    with Path("out").open("w+b") as output:
        Path("out").unlink()
        subprocess.run([sys.executable, "-c", script], stdout=output, check=True)

        assert parquet.read_table(output).to_pydict() == TABLE
    assert [path.name for path in tmp_path.iterdir()] == ["in.tsv"]
