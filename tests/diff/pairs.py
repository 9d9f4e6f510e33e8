#!/usr/bin/env python3
"""Compares pairs of runs of pipeline.cu.

run      on a GPU; with --record, keep the logs there
check    from the logs in recordings/
"""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

import harness

HERE = Path(__file__).resolve().parent
BUILDS = {"plain": [], "optimized": ["-O2", "-cudart", "shared"], "fast": ["-use_fast_math"]}
DEEP = ["--deep"]

# Each has cuaudit's options, and a shell command in which $0 is the folder of the builds.
RUNS = {
    "plain": (DEEP, "$0/plain"),
    "optimized": (DEEP, "$0/optimized"),
    "fast": (DEEP, "$0/fast"),
    "coarse": ([], "$0/plain"),
    "coarse_fast": ([], "$0/fast"),
    "race_again": (DEEP, "$0/plain race"),
    "reversed": (DEEP, "$0/plain threads reversed"),
    "ranks": (DEEP, "RANK=0 $0/plain; RANK=1 $0/plain input"),
    "ranks_reversed": (DEEP, "RANK=1 $0/plain input; RANK=0 $0/plain"),
    "ranks_fast": (DEEP, "RANK=0 $0/plain; RANK=1 $0/fast input"),
} | {
    change: (DEEP, f"$0/plain {change}")
    for change in ("race", "input", "argument", "shape", "steps", "extra", "threads")
}

# The two runs, the tolerance, and the kind, the start of the source line and a phrase of the divergence.
PAIRS: list[tuple[str, str, str | None, tuple[str, str, str] | None]] = [
    ("plain", "optimized", None, None),
    ("plain", "extra", None, None),
    ("extra", "plain", None, None),
    ("threads", "reversed", None, None),
    ("ranks", "ranks_reversed", None, None),
    ("coarse", "plain", None, None),
    ("plain", "fast", None, ("output", "ratio<<<", "different binaries")),
    ("plain", "fast", "1e-5", ("output", "wave<<<", "relative difference")),
    ("extra", "fast", "1e-5", ("output", "wave<<<", "launch 1 of")),
    ("plain", "fast", "0.9", None),
    ("ranks", "ranks_fast", None, ("output", "ratio<<<", "rank 1")),
    ("race", "race_again", None, ("output", "total<<<", "cuaudit --kernel total")),
    ("plain", "input", None, ("uploaded-data", "cudaMemcpyAsync(in", "bytes 278528 to 294911")),
    ("plain", "argument", None, ("argument", "scale<<<", "launch 3 of")),
    ("plain", "shape", None, ("launch-shape", "scale<<<", "<<<255, 512>>>")),
    ("plain", "steps", None, ("calls", "scale<<<", "launch 4 of")),
    ("coarse", "coarse_fast", None, ("unexplained", "cudaMemcpyAsync(values", "only copies were compared")),
]


def record(cuaudit: Path, work: Path, logs: Path, architecture: str) -> None:
    def build(name: str) -> None:
        harness.compile_cuda(HERE / "pipeline.cu", work / name, architecture, BUILDS[name])

    def run(name: str) -> None:
        options, command = RUNS[name]
        log = work / f"{name}.jsonl"
        harness.run([cuaudit, *options, "--log", log, "sh", "-c", command, work])
        (logs / log.name).write_text(harness.without_local_names(log.read_text(), work))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(build, BUILDS))
        list(pool.map(run, RUNS))


def check(cuaudit: Path, work: Path, logs: Path) -> bool:
    passed = True
    for first, second, tolerance, expected in PAIRS:
        options = ["--tolerance", tolerance] if tolerance else []
        pair = [logs / f"{name}.jsonl" for name in (first, second)]
        outcome = harness.run([cuaudit, "diff", "--json", work / "diff.json", *options, *pair])
        findings = (harness.read_report(work / "diff.json") or {}).get("findings", [])
        right = outcome.status == (86 if expected else 0)
        if right and not expected:
            partial = bool({first, second} & {"extra", "coarse"})
            right = ("no difference was found in what could be compared" in outcome.stderr) == partial
            right &= ("Not compared" in outcome.stderr) == partial
        if right and expected:
            kind, line, phrase = expected
            right = [(f["kind"], f["source"].strip()[: len(line)]) for f in findings] == [(kind, line)]
            right &= phrase in outcome.stderr
        if not right:
            print(f"FAIL {first} {second} {options}: expected {expected}, exit {outcome.status}\n{outcome.stderr}")
        passed &= right
    print(f"{len(PAIRS)} pairs compared")
    return passed


def main() -> int:
    parser = harness.parser_with_cuaudit(__doc__)
    parser.add_argument("action", choices=("run", "check"))
    parser.add_argument("--record", type=harness.absolute, metavar="DIR")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work, logs = Path(folder), HERE / "recordings"
        if arguments.action == "run":
            logs = arguments.record or work / "logs"
            logs.mkdir(parents=True, exist_ok=True)
            record(arguments.cuaudit, work, logs, harness.require_gpu())
        return int(not check(arguments.cuaudit, work, logs))


if __name__ == "__main__":
    sys.exit(main())
