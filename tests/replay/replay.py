#!/usr/bin/env python3
"""Judges the call logs in recordings/ as the scenarios that made them expect. Needs no GPU."""

import difflib
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "gpu"))

import harness
from scenarios import Scenario, all_scenarios, summary

HERE = Path(__file__).resolve().parent


def compare_with_snapshot(scenario: Scenario, text: str, update: bool) -> list[str]:
    snapshot = HERE / "snapshots" / f"{scenario.name}.txt"
    if not snapshot.exists():
        return []
    if update:
        snapshot.write_text(text)
    changes = "".join(difflib.unified_diff(snapshot.read_text().splitlines(True), text.splitlines(True)))
    return [f"differs from its snapshot; --update accepts this:\n{changes}"] if changes else []


def judge(scenario: Scenario, log: Path, cuaudit: Path, update: bool) -> list[str]:
    with tempfile.TemporaryDirectory() as work:
        json_file, text_file = Path(work, "report.json"), Path(work, "report.txt")
        options = ["--json", str(json_file), "--text", str(text_file), "--source-root", ".", *scenario.report_options]
        options += [] if scenario.must_fail else ["--notes"]
        outcome = harness.run([cuaudit, "replay", *options, log])
        report = harness.read_report(json_file)
        if report is None:
            return [f"no report (exit {outcome.status}): {outcome.stderr!r}"]
        problems = list(scenario.problems(report))
        if scenario.faulty and not problems:
            return compare_with_snapshot(scenario, text_file.read_text(), update)
        return problems


def main() -> int:
    parser = harness.parser_with_cuaudit(__doc__)
    parser.add_argument("--update", action="store_true", help="rewrite the snapshots that exist")
    parser.add_argument("--recordings", type=harness.absolute, default=HERE / "recordings", metavar="DIR")
    parser.add_argument("names", nargs="*", help="scenarios (all that were recorded)")
    arguments = parser.parse_args()

    scenarios = {scenario.name: scenario for scenario in all_scenarios()}
    logs = sorted(arguments.recordings.glob("*.jsonl"))
    if strays := [log.name for log in logs if log.stem not in scenarios]:
        sys.exit(f"recordings of no scenario: {', '.join(strays)}")
    unrecorded = {line for line in (HERE / "unrecorded.txt").read_text().splitlines() if not line.startswith("#")}
    if lost := sorted(scenarios.keys() - unrecorded - {log.stem for log in logs}):
        sys.exit(f"scenarios with no recording: {', '.join(lost)}")
    logs = [log for log in logs if not arguments.names or scenarios[log.stem].function in arguments.names]
    if not logs:
        sys.exit("no recording has such a name")
    results = {
        scenarios[log.stem]: judge(scenarios[log.stem], log, arguments.cuaudit, arguments.update) for log in logs
    }
    print(summary(results))
    return int(any(results.values()))


if __name__ == "__main__":
    sys.exit(main())
