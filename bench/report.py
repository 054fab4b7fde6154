"""Figures as Markdown tables and as the README's chart."""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from suites import Case


@dataclass(frozen=True)
class Figures:
    seconds: float = math.inf
    peak_mb: float = math.inf
    out_mb: float = math.inf


@dataclass(frozen=True)
class Result:
    case: Case
    ours: Figures
    peers: dict[str, Figures]

    @property
    def speedup(self) -> float:
        return min(peer.seconds for peer in self.peers.values()) / self.ours.seconds

    def speed(self) -> str:
        if not self.peers:
            return f"{self.ours.peak_mb:.0f} MB, {self.ours.seconds:.2f} s"
        ratio = f"{self.speedup:.1f}x" if math.isfinite(self.speedup) else "peer failed"
        return f"{ratio} ({self.ours.seconds:.3f} s)"

    def size(self) -> str:
        smallest = min((peer.out_mb for peer in self.peers.values()), default=math.inf)
        if not (self.ours.out_mb and math.isfinite(smallest)):
            return ""
        return f"{self.ours.out_mb / smallest:.0%} ({self.ours.out_mb:.1f} MB)"


def markdown(results: list[Result], cell: Callable[[Result], str]) -> str:
    """A row for each input and a column for each job."""
    rows: dict[str, dict[str, str]] = {}
    for result in filter(cell, results):
        peer = f", against {result.case.peers[0]}" if len(result.case.peers) == 1 else ""
        rows.setdefault(result.case.label + peer, {})[result.case.job] = cell(result)
    jobs = list(dict.fromkeys(job for row in rows.values() for job in row))
    lines = [["", *jobs], ["---"] * (len(jobs) + 1)]
    lines += [[label, *(row.get(job, "") for job in jobs)] for label, row in rows.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if rows else ""


def speedups(results: list[Result]) -> dict[str, list[float]]:
    jobs = dict.fromkeys(result.case.job for result in results)
    return {job: [result.speedup for result in results if result.case.job == job] for job in jobs}


def means(results: list[Result]) -> str:
    cells = (f"{statistics.geometric_mean(ratios):.1f}x" for ratios in speedups(results).values())
    return f"| geometric mean | {' | '.join(cells)} |"


def draw_chart(results: list[Result], path: Path) -> None:
    from matplotlib import pyplot

    ratios = speedups(results)
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "tsv_strict"})
    figure, axes = pyplot.subplots(figsize=(7, 3), layout="constrained")
    for row, each in enumerate(ratios.values()):
        mean = statistics.geometric_mean(each)
        axes.barh(row, mean, color="#9ecae1")
        axes.plot(each, [row] * len(each), "o", color="#08519c", markersize=3)
        axes.annotate(f"{mean:.1f}x", (max(each), row), xytext=(6, 0), textcoords="offset points", va="center")
    axes.axvline(1, color="gray", linewidth=1)
    axes.set_yticks(range(len(ratios)), list(ratios))
    axes.invert_yaxis()
    axes.set_xlabel("Times as fast as the fastest of DuckDB, Polars and pyarrow (bar: mean; dots: tables)")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})
