#!/usr/bin/env python3
"""Tells the five stories of this folder: live where this machine allows, and otherwise from recordings.

show      print each program's output and report (the default)
record    run each story that this machine allows, and save its call log and output in recordings/
update    rewrite each story's .txt report from its recording
check     fail unless each recording still gives its .txt report
"""

import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))

import harness
from harness import Word

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Story:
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
    def options(self) -> list[str]:
        return " ".join(re.findall(r"^// options: (.*)$", self.source.read_text(), re.MULTILINE)).split()

    def live(self, work: Path, architecture: str | None) -> list[Word]:
        program = harness.compile_cuda(self.source, work / self.source.stem, architecture or "compute_75")
        hide_gpus = [] if self.needs_gpu else ["env", "CUDA_VISIBLE_DEVICES=-1"]
        return [*hide_gpus, self.cuaudit, "--source-root", ".", *self.options, program]

    def replay(self) -> list[Word]:
        options = [option for option in self.options if option != "--deep"]
        return [self.cuaudit, "replay", "--source-root", ".", *options, self.log]


def show(story: Story, work: Path, architecture: str | None) -> bool:
    print(f"\n== {story.source.relative_to(harness.ROOT)}\n{story.source.read_text().splitlines()[0][3:]}")
    if architecture or not story.needs_gpu:
        print("[run live]\n", flush=True)
        command = story.live(work, architecture)
    elif story.log.exists():
        print(
            f"[replayed from a recording made on a GPU, since this machine has none]\n\n{story.output.read_text()}",
            end="",
        )
        command = story.replay()
    else:
        print("[this machine has no GPU, and there is no recording]")
        return False
    sys.stdout.flush()
    return subprocess.run(command, cwd=harness.ROOT, check=False).returncode in (0, 86)


def record(story: Story, work: Path, architecture: str | None) -> bool:
    log = work / story.log.name
    outcome = harness.run(story.live(work, architecture), {"CUAUDIT_LOG": str(log)})
    print(f"== {story.source.name}: exit {outcome.status}\n{outcome.stdout}{outcome.stderr}")
    if not log.exists():
        return False
    story.log.write_text(harness.without_local_names(log.read_text(), work))
    story.output.write_text(outcome.stdout)
    return outcome.status in (0, 86)


def check(story: Story, update: bool) -> bool:
    saved, outcome = story.source.with_suffix(".txt"), harness.run(story.replay())
    report = outcome.stdout + outcome.stderr
    if update and outcome.status in (0, 86):
        saved.write_text(report)
    if saved.exists() and saved.read_text() == report:
        return True
    print(f"{saved.name} is not what its recording gives; `examples/stories.py update` accepts this:\n{report}")
    return False


def main() -> int:
    parser = harness.parser_with_cuaudit(__doc__)
    parser.add_argument("action", nargs="?", choices=("show", "record", "update", "check"), default="show")
    parser.add_argument("--recordings", type=harness.absolute, default=HERE / "recordings", metavar="DIR")
    arguments = parser.parse_args()
    stories = [Story(source, arguments.cuaudit, arguments.recordings) for source in sorted(HERE.glob("*.cu"))]
    if arguments.action in ("update", "check"):
        passed = [check(story, arguments.action == "update") for story in stories]
        return int(not all(passed))

    architecture = harness.gpu_architecture()
    with tempfile.TemporaryDirectory() as work, ThreadPoolExecutor() as pool:
        if arguments.action == "show":
            passed = [show(story, Path(work), architecture) for story in stories]
        else:
            arguments.recordings.mkdir(parents=True, exist_ok=True)
            possible = [story for story in stories if story.needs_gpu == bool(architecture)]
            passed = list(pool.map(lambda story: record(story, Path(work), architecture), possible))
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
