"""Times workloads under each tool, alternating between the tools, and lays the medians out as a table."""

import os
import statistics
import subprocess
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import harness
from harness import Report, Word
from worker import Worker

SANITIZERS = ("memcheck", "racecheck")
TOOLS = ("native", "cuaudit", "--no-verify", *SANITIZERS)
HEADER = (
    f"| Workload | Native | {' | '.join(TOOLS[1:])} | Added by cuaudit | Bytes verified | Limit |\n"
    f"{'|---' * (len(TOOLS) + 4)}|"
)


@dataclass
class Row:
    name: str
    title: str
    iterations: int  # for each sample; a sanitizer gets a tenth
    limit: float | None = None
    tools: Sequence[str] = TOOLS[:4]
    options: Sequence[str] = ()  # of cuaudit
    processors: int | None = None  # that the process may use
    whole_run: int | None = None  # iterations of a single sample that includes the first launches and their tracing
    samples: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    copied: int = 0
    verified: int = 0
    unverified: Counter[str] = field(default_factory=Counter)

    def iterations_under(self, tool: str) -> int:
        return max(1, self.iterations // 10) if tool in SANITIZERS else self.whole_run or self.iterations

    def is_timed_once(self, tool: str) -> bool:
        return self.whole_run is not None and tool not in SANITIZERS

    def count_bytes(self, report: Report | None, whole_process: bool) -> None:
        for site in (report or {}).get("copy_sites") or []:
            if whole_process or self.name in ((site["location"] or {}).get("function") or ""):
                self.copied += site["copies"]["bytes"]
                self.verified += site["copies"]["verified_bytes"]
                self.unverified.update(harness.unverified(site))

    def __str__(self) -> str:
        medians = {tool: statistics.median(samples) for tool, samples in self.samples.items()}
        if "native" not in medians or "cuaudit" not in medians:
            return f"| {self.title} | failed |"
        native = medians["native"]
        cells = [self.title, duration(native)]
        cells += [f"{medians[tool] / native:.2f}" if tool in medians else "" for tool in TOOLS[1:]]
        cells.append(duration(medians["cuaudit"] - native))
        # Rounded down, so that 100% means all.
        share = f"{self.verified * 1000 // self.copied / 10:g}%" if self.copied else ""
        cells.append(", ".join([share, *(f"{count} {reason}" for reason, count in self.unverified.items())]))
        missed = self.limit and medians["cuaudit"] / native > self.limit
        cells.append(f"{self.limit or ''}{' (missed)' if missed else ''}")
        return f"| {' | '.join(cells)} |"


def duration(seconds: float) -> str:
    scale, unit = next(
        (pair for pair in ((1, "s"), (1e-3, "ms"), (1e-6, "us")) if abs(seconds) >= pair[0]), (1e-9, "ns")
    )
    return f"{seconds / scale:.3g} {unit}"


@dataclass(frozen=True)
class Stopwatch:
    cuaudit: Path
    work: Path
    rounds: int
    patience: float
    sanitizers: bool

    def tools_for(self, row: Row) -> list[str]:
        return [tool for tool in row.tools if self.sanitizers or tool not in SANITIZERS]

    def tools_in_round(self, row: Row, number: int) -> list[str]:
        """No tool always comes first. The sanitizers are slow, and sit out all but three rounds."""
        tools = [tool for tool in self.tools_for(row) if number < 3 or tool not in SANITIZERS]
        tools = [tool for tool in tools if number == 0 or not row.is_timed_once(tool)]
        first = number % max(1, len(tools))
        return tools[first:] + tools[:first]

    def prefix(self, tool: str, options: Sequence[str] = ()) -> list[Word]:
        if tool == "native":
            return []
        if tool in SANITIZERS:
            return ["compute-sanitizer", "--tool", tool, "--log-file", self.work / f"{tool}.txt"]
        prefix: list[Word] = [self.cuaudit, "--allow-no-cuda", "--text", self.work / f"{tool.strip('-')}.txt"]
        if tool == "cuaudit":
            return [*prefix, *options, "--copies", "--json", self.work / "report.json"]
        return [*prefix, tool]

    def take_report(self) -> Report | None:
        report = harness.read_report(self.work / "report.json")
        (self.work / "report.json").unlink(missing_ok=True)
        return report

    def time_inside(self, program: Sequence[Word], rows: Sequence[Row], whole_process: bool = False) -> None:
        """Keeps one process of the program for each tool. Only the one being timed is ever busy."""
        tools = {tool for row in rows for tool in self.tools_for(row)}
        allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[: rows[0].processors]))
        workers = {
            tool: Worker(tool, ["taskset", "-c", allowed, *self.prefix(tool, rows[0].options), *program], self.patience)
            for tool in tools
        }
        with ThreadPoolExecutor(len(TOOLS)) as pool:
            for row in rows:
                warmed = [tool for tool in self.tools_for(row) if not row.is_timed_once(tool)]
                warm_ups = [pool.submit(workers[tool].ask, row.name, row.iterations_under(tool)) for tool in warmed]
                for warm_up in warm_ups:
                    warm_up.result()
                for number in range(self.rounds):
                    for tool in self.tools_in_round(row, number):
                        if seconds := workers[tool].ask(row.name, row.iterations_under(tool)):
                            row.samples[tool].append(seconds)
            list(pool.map(Worker.finish, workers.values()))
        report = self.take_report()
        for row in rows:
            row.count_bytes(report, whole_process)

    def time_whole(self, program: Path, row: Row) -> None:
        for number in range(self.rounds):
            for tool in self.tools_in_round(row, number):
                start = time.perf_counter()
                if harness.run([*self.prefix(tool), program], timeout=self.patience).status == 0:
                    row.samples[tool].append(time.perf_counter() - start)
        row.count_bytes(self.take_report(), whole_process=True)

    def time_start_without_cuda(self, row: Row) -> None:
        preload = {"LD_PRELOAD": str(self.cuaudit.parents[1] / "lib/libcuaudit.so")}
        for _ in range(row.iterations):
            for tool, environment in (("native", {}), ("cuaudit", preload)):
                start = time.perf_counter()
                subprocess.run(["/bin/true"], env=environment, check=True)
                row.samples[tool].append(time.perf_counter() - start)
