"""Figures as Markdown tables and as the README's chart."""

import math
import re
import statistics
from dataclasses import dataclass
from pathlib import Path

from suites import Case


@dataclass(frozen=True)
class Figures:
    """The defaults stand for a run that failed."""

    seconds: float = math.inf
    peak_mb: float = math.inf
    out_mb: float = math.inf
    serial_share: float = 0
    fetched_share: float = 0
    threads: float = 0


@dataclass(frozen=True)
class Result:
    case: Case
    ours: Figures
    others: list[Figures]
    """The peers, or the baseline."""

    @property
    def speedup(self) -> float:
        return min(other.seconds for other in self.others) / self.ours.seconds

    def cells(self) -> dict[str, str]:
        cells = {self.case.column: self.text() if math.isfinite(self.ours.seconds) else "failed"}
        if self.case.compares_size:
            share = self.ours.out_mb / min(other.out_mb for other in self.others)
            cells["its file, over the smallest"] = f"{share:.0%} ({self.ours.out_mb:.1f} MB)"
        return cells

    def text(self) -> str:
        ours = self.ours
        if self.case.probe == "s3":
            return f"{ours.fetched_share:.2f}"
        if self.case.probe == "busiest_thread":
            return f"{ours.serial_share:.0%} ({1 / ours.serial_share:.0f}x at most)"
        if self.case.probe == "threads":
            return f"{ours.peak_mb:.0f} MB, {ours.threads:.0f} threads of ours"
        if not self.others:
            return f"{ours.peak_mb:.0f} MB, {ours.seconds:.1f} s, file {ours.out_mb:.0f} MB"
        if not math.isfinite(self.speedup):
            return f"the other failed ({ours.seconds:.3f} s)"
        ratio = f"{1 / self.speedup:.2f}" if self.case.baseline else f"{self.speedup:.1f}x"
        return f"{ratio} ({ours.seconds:.3f} s)"


def speedups(results: list[Result]) -> dict[str, list[float]]:
    columns = dict.fromkeys(result.case.column for result in results)
    return {column: [result.speedup for result in results if result.case.column == column] for column in columns}


def mean(ratios: list[float]) -> float:
    return statistics.geometric_mean(ratios) if all(ratios) else 0


def markdown(results: list[Result], with_means: bool) -> str:
    rows: dict[str, dict[str, str]] = {}
    for result in results:
        rows.setdefault(result.case.label, {}).update(result.cells())
    if with_means:
        rows["geometric mean"] = {column: f"**{mean(each):.1f}x**" for column, each in speedups(results).items()}
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    lines = [["", *columns], ["---"] * (len(columns) + 1)]
    lines += [[label, *(row.get(column, "") for column in columns)] for label, row in rows.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def publish(suite: str, table: str, page: Path) -> None:
    """Replaces the table under the suite's mark."""
    mark = f"<!-- bench: {suite} -->\n"
    page.write_text(re.sub(rf"{mark}(\|.*\n)*", lambda _: f"{mark}{table}\n", page.read_text()))


def draw_chart(results: list[Result], path: Path) -> None:
    from matplotlib import pyplot

    ratios = speedups(results)
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "tsv_strict"})
    figure, axes = pyplot.subplots(figsize=(8, 3.5), layout="constrained")
    for row, each in enumerate(ratios.values()):
        axes.barh(row, mean(each), color="#9ecae1")
        axes.plot(each, [row] * len(each), "o", color="#08519c", markersize=3)
        axes.annotate(f"{mean(each):.1f}x", (max(each), row), xytext=(6, 0), textcoords="offset points", va="center")
    axes.axvline(1, color="gray", linewidth=1)
    axes.set_yticks(range(len(ratios)), list(ratios))
    axes.invert_yaxis()
    axes.set_xlabel("Times as fast as the fastest peer (bar: mean; dots: tables)")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})
