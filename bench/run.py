"""Times tsv_strict beside its peers, each run in a fresh process, the engines taking turns.

Prints Markdown tables of medians. A run that fails, or passes 8 GB or two minutes, counts as infinitely slow.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, astuple
from pathlib import Path

import report
from engines import Task
from inputs import Input
from report import Figures, Result
from suites import HEADLINE_TABLES, PEERS_JOB, SUITES, Case

ROOT = Path(__file__).resolve().parent.parent
SECONDS_CAP = 120


def run_once(task: Task) -> Figures:
    command = [sys.executable, str(ROOT / "bench/engines.py"), json.dumps(asdict(task))]
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=SECONDS_CAP)
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        print(f"{task.engine} {task.job} failed: {str(error.stderr or error).strip()[-200:]}", file=sys.stderr)
        return Figures()
    return Figures(**json.loads(done.stdout.splitlines()[-1]))


def measure(case: Case, path: Path, extension: str, runs: int) -> Result:
    def task(engine: str, job: str) -> Task:
        pattern, is_quoted = str(path / "*.tsv" if path.is_dir() else path), case.input.form == "quoted"
        return Task(engine, job, pattern, case.key, is_quoted, case.codec, case.level, case.threads, extension)

    tasks = [task("tsv_strict", case.job), *(task(peer, PEERS_JOB.get(case.job, case.job)) for peer in case.peers)]
    figures: dict[str, list[Figures]] = {task.engine: [] for task in tasks}
    for _ in range(runs):
        for each in tasks:
            figures[each.engine].append(Figures() if Figures() in figures[each.engine] else run_once(each))
    medians = {
        engine: Figures(*map(statistics.median, zip(*map(astuple, all_runs), strict=True)))
        for engine, all_runs in figures.items()
    }
    times = ", ".join(f"{engine} {median.seconds:.3f} s" for engine, median in medians.items())
    print(f"{case.label}, {case.job}: {times}", file=sys.stderr)
    return Result(case, medians.pop("tsv_strict"), medians)


def prepared(source: Input, folder: Path) -> Path:
    """Makes the input in another process, so that this one stays small, and brings it into the page cache."""
    path = source.path(folder)
    if not path.exists():
        with ProcessPoolExecutor(1) as pool:
            pool.submit(source.make, folder).result()
    for file in path.iterdir() if path.is_dir() else [path]:
        with file.open("rb") as stream:
            while stream.read(1 << 20):
                pass
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=["headline"], help=f"of {', '.join(SUITES)} and limits")
    parser.add_argument("--only", default="", help="run the cases whose label or job has this in it")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--folder", type=Path, default=ROOT / "build/bench", help="where the inputs are kept")
    args = parser.parse_args()
    if unknown := set(args.suites) - {*SUITES, "limits"}:
        parser.error(f"no such suite: {', '.join(unknown)}")
    extension = str(Path.cwd() / os.getenv("TSV_STRICT_EXTENSION", ROOT / "build/release/tsv_strict.duckdb_extension"))
    folder = args.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    for suite in (suite for suite in args.suites if suite in SUITES):
        cases = [case for case in SUITES[suite] if args.only in f"{case.label} {case.job}"]
        results = [measure(case, prepared(case.input, folder), extension, args.runs) for case in cases]
        print(f"\n## {suite}\n\n{report.markdown(results, Result.speed)}")
        if suite == "headline" and not args.only:
            print(report.means(results))
            report.draw_chart(results, ROOT / "docs/speed.svg")
        print(f"\n{report.markdown(results, Result.size)}", flush=True)
    if "limits" in args.suites:
        import limits

        tables = {table: prepared(Input(table), folder) for table in HEADLINE_TABLES}
        print(f"\n## limits\n\n{limits.markdown(tables, extension)}")


if __name__ == "__main__":
    main()
