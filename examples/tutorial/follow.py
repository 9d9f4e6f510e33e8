#!/usr/bin/env python3
"""Follows docs/tutorial.md in an empty folder: applies its edits and runs its commands.

record    run every command on this machine's GPU, and save the call logs and the program's output in recordings/
check     replay those in place of running the program, and fail unless the page shows what comes out (the default)
update    the same, but rewrite the page
"""

import difflib
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

import harness

HERE = Path(__file__).resolve().parent
PAGE = harness.ROOT / "docs/tutorial.md"


@dataclass
class Terminal:
    cuaudit: Path
    folder: Path
    recordings: Path
    live: bool
    runs: int = 0
    status: int = 0

    def execute(self, words: list[str], log: Path | None = None) -> subprocess.CompletedProcess[str]:
        program = {"cuaudit": self.cuaudit, "nvcc": harness.find_nvcc()}.get(words[0], words[0])
        environment = os.environ | ({"CUAUDIT_LOG": str(log)} if log else {})
        result = subprocess.run(
            [program, *words[1:]], cwd=self.folder, env=environment, capture_output=True, text=True, check=False
        )
        self.status = result.returncode
        return result

    def run_program(self, words: list[str]) -> str:
        self.runs += 1
        output, log = (self.recordings / f"{self.runs}.{suffix}" for suffix in ("out", "jsonl"))
        audited = words[0] == "cuaudit"
        if self.live:
            result = self.execute(words, log if audited else None)
            output.write_text(result.stdout)
            if audited:
                log.write_text(harness.without_local_names(log.read_text(), self.folder))
            return result.stdout + result.stderr
        if not audited:
            return output.read_text()
        result = self.execute(["cuaudit", "replay", *(word for word in words[1:-1] if word != "--deep"), str(log)])
        return output.read_text() + result.stdout + result.stderr

    def type(self, command: str) -> str:
        if command == "echo $?":
            return f"{self.status}\n"
        words = shlex.split(command)
        if words[-1] == "./mean":
            return self.run_program(words)
        result = self.execute([*words, "-c"] if words[0] == "nvcc" and not self.live else words)
        return result.stdout + result.stderr if result.returncode else ""

    def edit(self, diff: str) -> None:
        old, new = ("".join(line[1:] for line in diff.splitlines(True) if line[0] == sign) for sign in "-+")
        source = self.folder / "mean.cu"
        if source.read_text().count(old) != 1:
            sys.exit(f"mean.cu does not have this once:\n{old}")
        source.write_text(source.read_text().replace(old, new))

    def follow(self, block: re.Match[str]) -> str:
        if block[1] == "diff":
            self.edit(block[2])
            return block[0]
        commands = re.findall(r"^\$ (.*)$", block[2], re.MULTILINE)
        return "```console\n" + "".join(f"$ {command}\n{self.type(command)}" for command in commands) + "```"


def main() -> int:
    parser = harness.parser_with_cuaudit(__doc__)
    parser.add_argument("action", nargs="?", choices=("record", "check", "update"), default="check")
    parser.add_argument("--recordings", type=harness.absolute, default=HERE / "recordings", metavar="DIR")
    arguments = parser.parse_args()
    live = arguments.action == "record"
    if live:
        harness.require_gpu()
        arguments.recordings.mkdir(parents=True, exist_ok=True)
    page = PAGE.read_text()
    with tempfile.TemporaryDirectory() as work:
        shutil.copy(HERE / "mean.cu", work)
        terminal = Terminal(arguments.cuaudit, Path(work), arguments.recordings, live)
        seen = re.sub(r"```(console|diff)\n(.*?)```", terminal.follow, page, flags=re.DOTALL)
    if arguments.action == "update":
        PAGE.write_text(seen)
    sys.stdout.writelines(difflib.unified_diff(page.splitlines(True), seen.splitlines(True), "the page", "this run"))
    return int(arguments.action == "check" and seen != page)


if __name__ == "__main__":
    sys.exit(main())
