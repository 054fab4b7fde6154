"""Times tsv_strict beside its peers, each run in a fresh process, and prints Markdown tables of medians.

A run that fails, or passes 8 GB or two minutes, counts as infinitely slow.
"""

import argparse
import json
import math
import mmap
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, astuple, dataclass, field, replace
from pathlib import Path

import report
from engines import Task
from inputs import PATTERNS, Input
from report import Figures, Result
from suites import CHARTED, EXTRA, PUBLISHED, Case

ROOT = Path(__file__).resolve().parent.parent
SECONDS_CAP = 120
# A peer that takes this many times as long as the best so far is stopped, and counts as having taken that long.
CLEARLY_SLOWER = 1.25
# Long runs vary little, so an engine is not run again once it has had this many seconds.
ENOUGH_SECONDS = 4
WARM_BYTES = 1 << 30
# The peers have no such jobs, so ours stands beside their nearest.
PEERS_JOB = {"direct": "convert", "profile": "load"}


def warm_memory() -> None:
    """A virtual machine gives idle memory back to its host, and is slow to get it again, most of all as huge pages.

    pyarrow reads into those, and would take twice as long after a pause. Memory that was just freed is quick.
    """
    with mmap.mmap(-1, WARM_BYTES, flags=mmap.MAP_PRIVATE) as memory:
        if sys.platform == "linux":
            memory.madvise(mmap.MADV_HUGEPAGE)
        memory[:: mmap.PAGESIZE] = bytes(WARM_BYTES // mmap.PAGESIZE)


def run_once(task: Task) -> Figures:
    # Apart, since a process hands its peak of memory down to those that it starts.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(warm_memory).result()
    command = [sys.executable, str(ROOT / "bench/engines.py"), json.dumps(asdict(task))]
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(command, capture_output=True, text=True, check=False, cwd=folder)
    if done.returncode == 0:
        return Figures(**json.loads(done.stdout.splitlines()[-1]))
    if done.returncode == -signal.SIGALRM and task.seconds_cap < SECONDS_CAP:
        return Figures(seconds=task.seconds_cap)
    print(f"{task.engine} {task.job} failed: {done.stderr.strip()[-300:]}", file=sys.stderr)
    return Figures()


def median(runs: list[Figures]) -> Figures:
    return Figures(*map(statistics.median, zip(*map(astuple, runs), strict=True)))


@dataclass
class Bench:
    folder: Path
    extension: str
    runs: int
    peers_runs: dict[str, list[Figures]] = field(default_factory=dict)
    """By task, for the jobs of ours that stand beside the same job of theirs."""

    def measure(self, case: Case) -> Result:
        if "{reference}" in case.job:
            run_once(self.task(replace(case, job="FROM tsv_strict_convert({path}, {reference})")))
        ours = [self.task(each) for each in (case, case.baseline) if each]
        trials = [(task, [run_once(task)]) for task in ours]
        best = math.inf
        for peer in case.peers:
            task = replace(self.task(case), engine=peer, job=PEERS_JOB.get(case.job, case.job))
            runs = self.peers_runs.setdefault(repr(task), [])
            cap = SECONDS_CAP if case.compares_size else min(SECONDS_CAP, best * CLEARLY_SLOWER)
            runs[:] = runs or [run_once(replace(task, seconds_cap=cap))]
            best = min(best, runs[0].seconds)
            trials.append((task, runs))
        for _ in range(self.runs):
            for task, runs in trials:
                is_contender = task in ours or runs[0].seconds < best * CLEARLY_SLOWER
                wants_more = len(runs) < self.runs and sum(run.seconds for run in runs) < ENOUGH_SECONDS
                if len(trials) > 1 and is_contender and wants_more:
                    runs.append(run_once(task))
        medians = [median(runs) for _, runs in trials]
        times = (f"{task.engine} {each.seconds:.3f} s" for (task, _), each in zip(trials, medians, strict=True))
        print(f"{case.label}, {case.column}: {', '.join(times)}", file=sys.stderr)
        return Result(case, medians[0], medians[1:])

    def task(self, case: Case) -> Task:
        return Task(
            engine="tsv_strict",
            job=case.job,
            path=self.prepared(case.input),
            key=case.key,
            is_quoted=case.input.form == "quoted",
            level=case.level,
            settings=case.settings,
            probe=case.probe,
            extension=self.extension,
            reference=str(self.folder / "reference.parquet"),
            seconds_cap=SECONDS_CAP,
        )

    def prepared(self, source: Input) -> str:
        """Makes the input in another process, so that this one stays small, and brings it into the page cache."""
        path = source.path(self.folder)
        if not path.exists():
            with ProcessPoolExecutor(1) as pool:
                pool.submit(source.make, self.folder).result()
        pattern = PATTERNS.get(source.form, "")
        for file in path.glob(pattern) if pattern else [path]:
            with file.open("rb") as stream:
                while stream.read(1 << 20):
                    pass
        return str(path / pattern)


def main() -> None:
    suites = PUBLISHED | EXTRA
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=list(PUBLISHED), help=f"of {', '.join(suites)}")
    parser.add_argument("--only", default="", help="run the cases whose row or column has this in it")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--folder", type=Path, default=ROOT / "build/bench", help="where the inputs are kept")
    parser.add_argument("--prepare", action="store_true", help="only make the inputs")
    parser.add_argument("--publish", action="store_true", help="put the tables and the chart in docs/")
    args = parser.parse_args()
    if unknown := set(args.suites) - set(suites):
        parser.error(f"no such suite: {', '.join(unknown)}")
    if args.publish and args.only:
        parser.error("only whole suites can be published")
    extension = Path.cwd() / os.getenv("TSV_STRICT_EXTENSION", ROOT / "build/release/tsv_strict.duckdb_extension")
    bench = Bench(args.folder.resolve(), str(extension), args.runs)
    bench.folder.mkdir(parents=True, exist_ok=True)
    chosen = {
        name: [case for case in suites[name] if args.only in f"{case.label} {case.column}"] for name in args.suites
    }
    for source in {each.input for cases in chosen.values() for case in cases for each in (case, case.baseline) if each}:
        bench.prepared(source)
    if args.prepare:
        return
    results = {}
    for name, cases in chosen.items():
        start = time.perf_counter()
        results[name] = [bench.measure(case) for case in cases]
        table = report.markdown(results[name], with_means=name in CHARTED)
        print(f"\n## {name}, in {time.perf_counter() - start:.0f} s\n\n{table}", flush=True)
        if args.publish:
            report.publish(name, table, ROOT / "docs/performance.md")
    if args.publish and set(CHARTED) <= set(results):
        report.draw_chart([result for name in CHARTED for result in results[name]], ROOT / "docs/speed.svg")


if __name__ == "__main__":
    main()
