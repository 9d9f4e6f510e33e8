#!/usr/bin/env python3
"""Tells the examples of this folder: live where this machine allows, and otherwise from recordings.

show      print each program's output and report (the default)
record    run each example that this machine allows, and save its call log and output in recordings/
update    rewrite each example's .txt report from its recording
check     fail unless each recording still gives its .txt report
"""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))

import harness
from harness import Word

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Example:
    source: Path
    cuaudit: Path
    recordings: Path

    @property
    def log(self) -> Path:
        return self.recordings / f"{self.source.stem}.jsonl"

    @property
    def output(self) -> Path:
        return self.log.with_suffix(".out")

    @property
    def needs_gpu(self) -> bool:
        return "no_driver" not in self.source.name

    @property
    def second_log(self) -> Path:
        """Of an example that is compared with a build of itself that has other flags."""
        return self.log.with_suffix(".fast.jsonl")

    def directive(self, key: str) -> list[str]:
        return " ".join(re.findall(rf"^// {key}: (.*)$", self.source.read_text(), re.MULTILINE)).split()

    def live(self, work: Path, architecture: str | None, flags: Sequence[str] = ()) -> list[Word]:
        flags = [*self.directive("flags"), *flags]
        program = harness.compile_cuda(self.source, work / self.source.stem, architecture or "compute_75", flags)
        hide_gpus = [] if self.needs_gpu else ["env", "CUDA_VISIBLE_DEVICES=-1"]
        return [*hide_gpus, self.cuaudit, "--source-root", ".", *self.directive("options"), program]

    def replay(self) -> list[Word]:
        if self.directive("against"):
            logs = [os.path.relpath(log, harness.ROOT) for log in (self.log, self.second_log)]
            return [self.cuaudit, "diff", "--source-root", ".", "--tolerance", "1e-5", *logs]
        options = [option for option in self.directive("options") if option != "--deep"]
        return [self.cuaudit, "replay", "--source-root", ".", *options, self.log]


def show(example: Example, work: Path, architecture: str | None) -> bool:
    print(f"\n== {example.source.relative_to(harness.ROOT)}\n{example.source.read_text().splitlines()[0][3:]}")
    if architecture or not example.needs_gpu:
        print("[run live]\n", flush=True)
        if example.directive("against"):
            example = replace(example, recordings=work / "logs")
            example.recordings.mkdir(exist_ok=True)
            record(example, work, architecture)
        command = example.replay() if example.directive("against") else example.live(work, architecture)
    elif example.log.exists():
        print(
            f"[replayed from a recording made on a GPU, since this machine has none]\n\n{example.output.read_text()}",
            end="",
        )
        command = example.replay()
    else:
        print("[this machine has no GPU, and there is no recording]")
        return False
    sys.stdout.flush()
    return subprocess.run(command, cwd=harness.ROOT, check=False).returncode in (0, 86)


def record(example: Example, work: Path, architecture: str | None) -> bool:
    against = example.directive("against")
    output = ""
    for kept, flags in [(example.log, []), *([(example.second_log, against)] if against else [])]:
        log = work / kept.name
        outcome = harness.run(example.live(work, architecture, flags), {"CUAUDIT_LOG": str(log)})
        print(f"== {' '.join([example.source.name, *flags])}: exit {outcome.status}\n{outcome.stdout}{outcome.stderr}")
        if not log.exists() or outcome.status not in (0, 86):
            return False
        kept.write_text(harness.without_local_names(log.read_text(), work))
        output += outcome.stdout
    example.output.write_text(output)
    return True


def check(example: Example, update: bool) -> bool:
    saved, outcome = example.source.with_suffix(".txt"), harness.run(example.replay())
    report = outcome.stdout + outcome.stderr
    if update and outcome.status in (0, 86):
        saved.write_text(report)
    if saved.exists() and saved.read_text() == report:
        return True
    print(f"{saved.name} is not what its recording gives; `examples/demo.py update` accepts this:\n{report}")
    return False


def main() -> int:
    parser = harness.parser_with_cuaudit(__doc__)
    parser.add_argument("action", nargs="?", choices=("show", "record", "update", "check"), default="show")
    parser.add_argument("--recordings", type=harness.absolute, default=HERE / "recordings", metavar="DIR")
    arguments = parser.parse_args()
    examples = [Example(source, arguments.cuaudit, arguments.recordings) for source in sorted(HERE.glob("*.cu"))]
    if arguments.action in ("update", "check"):
        passed = [check(example, arguments.action == "update") for example in examples]
        return int(not all(passed))

    architecture = harness.gpu_architecture()
    with tempfile.TemporaryDirectory() as work, ThreadPoolExecutor() as pool:
        if arguments.action == "show":
            passed = [show(example, Path(work), architecture) for example in examples]
        else:
            arguments.recordings.mkdir(parents=True, exist_ok=True)
            possible = [example for example in examples if example.needs_gpu == bool(architecture)]
            passed = list(pool.map(lambda example: record(example, Path(work), architecture), possible))
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
