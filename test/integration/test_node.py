import json
import shutil
import subprocess
from pathlib import Path

import tsv_strict
from versions import ROOT


def test_node_writes_the_file_that_python_does(repository):
    shutil.copytree(Path(__file__).with_name("node"), ".", dirs_exist_ok=True)
    subprocess.run([shutil.which("npm") or "npm", "install", "--no-audit", "--no-fund"], check=True)
    source = ROOT / "examples/variants.tsv"
    [summary] = json.loads(subprocess.check_output(["node", "convert.mjs", repository, source, "node.parquet"]))
    assert summary["rows"] == "500"
    tsv_strict.convert(source, "python.parquet")
    assert Path("node.parquet").read_bytes() == Path("python.parquet").read_bytes()
