#!/usr/bin/env python3
"""Runs random correct call sequences natively and audited, and again with one harmed copy planted in each."""

import argparse
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

import harness
from harness import Outcome, Report, Word

SOURCE = Path(__file__).resolve().parent / "differential/sequences.cu"


def harmed_copies(report: Report) -> Counter[str]:
    """How many the report names, at each level."""
    found = Counter[str]()
    for finding in report["findings"]:
        if finding["rule"] in ("noop-copy", "corrupt-copy"):
            found[finding["severity"]] += finding["count"]
    return found


class Batch:
    """Seeds that share a process, since starting CUDA takes far longer than a sequence."""

    def __init__(self, program: Path, seeds: range, arguments: argparse.Namespace) -> None:
        self.program, self.seeds, self.arguments = program, seeds, arguments

    def run(self, mode: str, *prefix: Word) -> Outcome:
        command = [*prefix, self.program, mode, str(self.seeds.start), str(len(self.seeds))]
        return harness.run(command, timeout=self.arguments.timeout)

    def audit(self, mode: str, *options: Word) -> tuple[Outcome, Report | None]:
        json_file = (self.arguments.reports or self.program.parent) / f"{mode}-{self.seeds.start}.json"
        json_file.unlink(missing_ok=True)
        outcome = self.run(mode, self.arguments.cuaudit, "--json", json_file, "--fail-on", "never", *options, "--")
        json_file.with_suffix(".txt").write_text(outcome.stderr)
        report = harness.read_report(json_file)
        if outcome.status or report is None:
            self.complain(f"{mode}: exit {outcome.status} after {self.progress(outcome)}: {outcome.stderr[-200:]!r}")
        return outcome, report

    def progress(self, outcome: Outcome) -> str:
        return f"{len(outcome.stdout.splitlines())} seeds"

    def complain(self, text: str) -> None:
        print(f"FAIL seeds {self.seeds.start} to {self.seeds[-1]}: {text}", flush=True)

    def correct_half(self) -> Counter[str]:
        native = self.run("run")
        sound = {line for line in native.stdout.splitlines() if line.endswith(" 0 0")}
        if len(sound) != len(self.seeds):
            unsound = [line for line in native.stdout.splitlines() if line not in sound]
            self.complain(
                f"natively: exit {native.status}, {self.progress(native)}, {unsound[:3]} {native.stderr[:80]!r}"
            )
        audited, report = self.audit("run")
        if report is None:
            return Counter()
        if changed := sorted(sound - set(audited.stdout.splitlines())):
            self.complain(f"{len(changed)} results changed, such as that of seed {changed[0].split()[0]}")
        if alarms := harness.alarms(report):
            self.complain(f"false alarms {[harness.describe(finding) for finding in alarms[:6]]}")
        copies = report["copies"]
        counts = Counter(equal=len(sound) - len(changed), alarms=len(alarms), verified=copies["verified"])
        counts["notes_on_copies"] = sum(harmed_copies(report).values())
        return counts + Counter(copies=copies["total"]) + Counter(harness.unverified(report))

    def planted_half(self) -> Counter[str]:
        _, report = self.audit("ordered", "--inject", ";".join(self.run("injections").stdout.split()))
        if report is None:
            return Counter()
        found = harmed_copies(report)
        if found.total() != len(self.seeds):
            unverified = harness.unverified(report)
            self.complain(f"{found.total()} copies reported of {len(self.seeds)} planted; unverified: {unverified}")
            found["wrong_batches"] += 1
        return found


def main() -> int:
    parser = harness.parser_with_cuaudit(__doc__)
    parser.add_argument("--seeds", type=int, default=1000)
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--jobs", type=int, default=4, help="processes run at once")
    parser.add_argument("--timeout", type=float, default=60, help="seconds for each process")
    parser.add_argument("--build", choices=harness.BUILDS, default="shared")
    parser.add_argument("--reports", type=harness.absolute, metavar="DIR", help="keep each process's reports there")
    parser.add_argument("--compile-only", action="store_true", help="needs no GPU")
    arguments = parser.parse_args()
    architecture = "compute_75" if arguments.compile_only else harness.require_gpu()
    if arguments.reports:
        arguments.reports.mkdir(parents=True, exist_ok=True)

    with tempfile.TemporaryDirectory() as work, ThreadPoolExecutor(arguments.jobs) as pool:
        flags = ["-Xcompiler", "-O1", *harness.BUILDS[arguments.build]]
        program = harness.compile_cuda(SOURCE, Path(work, "sequences"), architecture, flags)
        seeds = range(arguments.first, arguments.first + arguments.seeds)
        size = -(-len(seeds) // arguments.jobs)
        batches = [Batch(program, seeds[start : start + size], arguments) for start in range(0, len(seeds), size)]
        if arguments.compile_only:
            return int(sum(len(batch.run("injections").stdout.split()) for batch in batches) != len(seeds))
        start = time.monotonic()
        correct = sum(pool.map(Batch.correct_half, batches), Counter[str]())
        print(f"correct, {len(seeds)} sequences in {time.monotonic() - start:.0f} s: {dict(correct)}", flush=True)
        start = time.monotonic()
        planted = sum(pool.map(Batch.planted_half, batches), Counter[str]())
        print(f"planted, {len(seeds)} sequences in {time.monotonic() - start:.0f} s: {dict(planted)}")
    # A harmed copy of a few bytes beside a kernel on another stream looks like a mailbox, and is only a note.
    found = planted.total() == len(seeds) and not planted["wrong_batches"] and planted["note"] <= len(seeds) / 100
    return int(not found or correct["equal"] != len(seeds) or correct["alarms"] > 0)


if __name__ == "__main__":
    sys.exit(main())
