#!/usr/bin/env python3
"""Adds unrelated faults to each recording, and checks that neither they nor its own hide or soften the other."""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "gpu"))

import harness
from harness import Report
from scenarios import all_scenarios

HERE = Path(__file__).resolve().parent
PROBE, CLEAR, OVERRUN = 9001, 9002, 9003
OWN_BLOCK = {"begin": "0x6f0000000000", "size": 4096}
# The rules that no recording of one GPU can hold. tests/rules has wrong-device beside a second fault.
NOT_RECORDED = {"divergence", "wrong-device", "nothing-audited", "discarded-status"}
NOT_RECORDED |= {"host-crash", "kernel-hang"}

Line = dict[str, Any]


def site(number: int, status: str) -> Line:
    location = {"file": "second.cu", "function": "second()", "line": number, "module": "app"}
    return {"type": "site", "id": number, "site": {"location": location, "status": status}}


def call(api: str, site_id: int, status: int, operation: Line) -> Line:
    return {"type": "call", "api": api, "site": site_id, "status": status, "operation": operation}


def size_probe() -> list[Line]:
    allocation = {"type": "allocate", "origin": "device", "range": {"size": 1 << 45}, "result": "0x10000"}
    return [
        call("cudaMalloc", PROBE, 2, allocation),
        call("cudaGetLastError", CLEAR, 2, {"type": "read-last-error", "clears": True}),
    ]


def overrun_of(allocation: Line) -> list[Line]:
    """A refused download from the very buffer that the recording goes on to use."""
    block = allocation["operation"]["range"]
    source = {"side": "device", "address": block["begin"], "place": {"memory": "device", "block": block}}
    copy = {
        "type": "copy",
        "from": source,
        "to": {"side": "host", "address": "0x20000"},
        "shape": {"width": block["size"] + 12345},
    }
    where = {key: allocation[key] for key in ("context", "device") if key in allocation}
    return [call("cudaMemcpy", OVERRUN, 1, copy) | where | {"thread": 99}]


def is_device_allocation(line: Line) -> bool:
    operation = line.get("operation", {})
    return bool(operation.get("type") == "allocate" and operation["origin"] == "device" and line["status"] == 0)


def with_second_faults(lines: list[Line]) -> list[Line]:
    result: list[Line] = []
    ticks = [0]  # for each tick of the recording, the same moment among the calls of the result
    calls = 0

    def add(added: list[Line]) -> None:
        nonlocal calls
        for line in added:
            result.append(line | {"entered": calls})
            calls += 1

    has_buffer = any(map(is_device_allocation, lines))
    for line in lines:
        if line["type"] == "call" and calls == 0:
            add(size_probe())
            if not has_buffer:
                own = call("cudaMalloc", PROBE, 0, {"type": "allocate", "origin": "imported", "range": OWN_BLOCK})
                add([own, *overrun_of(own)])
        if line["type"] in ("call", "overrun"):
            moved = line.get("call", line)
            entered = moved.get("entered", 0)
            moved["entered"] = calls if entered == len(ticks) - 1 else ticks[entered]
        for breadcrumb in line.get("breadcrumbs", []):
            breadcrumb.update({key: ticks[tick] for key, tick in breadcrumb.items()})
        if "of_call" in line:
            line["of_call"] = ticks[line["of_call"]]
        result.append(line)
        if line["type"] == "process":
            result += [site(PROBE, "read"), site(CLEAR, "ignored"), site(OVERRUN, "ignored")]
        if line["type"] == "call" and not line.get("log_only"):
            calls += 1
            ticks.append(calls)
            if is_device_allocation(line):
                add(overrun_of(line))
    return result


def outline(report: Report, added: bool) -> Counter[tuple[str, str, bool]]:
    return Counter(
        (finding["rule"], finding["severity"], finding["caused_by"] is None)
        for finding in report["findings"]
        if ((finding["location"] or {}).get("file") == "second.cu") == added
    )


def judge(log: Path, own_options: list[str], cuaudit: Path, work: Path, rules_seen: set[str]) -> list[str]:
    def replay(source: Path, name: str, *options: harness.Word) -> Report:
        harness.run([cuaudit, "replay", "--json", work / name, *own_options, *options, source])
        report: Report = json.loads((work / name).read_text())
        return report

    amended = work / "amended.jsonl"
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    amended.write_text("".join(json.dumps(line) + "\n" for line in with_second_faults(lines)))
    alone, both = replay(log, "alone.json"), replay(amended, "both.json")
    rules_seen.update(finding["rule"] for finding in alone["findings"])

    problems = []
    if outline(both, added=False).keys() != outline(alone, added=False).keys():
        problems.append(f"its own findings became {outline(both, added=False)}")
    for report in (both, replay(amended, "rest.json", "--baseline", work / "alone.json")):
        if ("out-of-bounds", "error", True) not in outline(report, added=True):
            problems.append(f"the added overrun became {outline(report, added=True)}")
    return problems


def main() -> int:
    cuaudit = harness.parser_with_cuaudit(__doc__).parse_args().cuaudit
    logs = {HERE / "recordings" / f"{each.name}.jsonl": each.report_options for each in all_scenarios() if each.faulty}
    rules_seen: set[str] = set()
    with tempfile.TemporaryDirectory() as work:
        problems = [
            f"{log.stem}: {text}"
            for log, options in logs.items()
            if log.exists()
            for text in judge(log, options, cuaudit, Path(work), rules_seen)
        ]
    rules = {line.split()[0] for line in harness.run([cuaudit, "explain"]).stdout.splitlines()}
    problems += [f"no recording has {rule}" for rule in sorted(rules - rules_seen - NOT_RECORDED)]
    print("\n".join(problems) or f"{len(rules_seen)} rules stand apart from a second fault")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
