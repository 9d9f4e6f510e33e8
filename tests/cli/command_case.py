"""What the tests of the command share: where the programs are, and a scratch folder to run them in."""

import json
import os
import shutil
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

COMMAND = Path(os.environ["COMMAND"])
LIBRARY = COMMAND.parent.parent / "lib/libcuaudit.so"
APP = Path(os.environ["PROGRAMS"], "cli_app")
STATIC_APP = APP.with_name("cli_static_app")
SOURCE = Path(__file__).with_name("app.cu")


def line_of(mark: str) -> int:
    return next(n for n, text in enumerate(SOURCE.read_text().splitlines(), 1) if text.endswith(f"// mark: {mark}"))


class CommandCase(unittest.TestCase):
    """Each test has a working folder and a TMPDIR of its own, which must be empty at its end."""

    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.scratch = self.folder / "tmp"
        self.scratch.mkdir()

    def tearDown(self) -> None:
        self.await_true(lambda: not list(self.scratch.glob("cuaudit*")))

    def await_true(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + 20
        while not condition():
            self.assertLess(time.monotonic(), deadline, "it never came true")
            time.sleep(0.02)

    def environment(self, **variables: object) -> dict[str, str]:
        given = {"TMPDIR": self.scratch, "CUDA_VISIBLE_DEVICES": ""} | variables
        return os.environ | {name: str(value) for name, value in given.items()}

    def start(self, *words: object, **variables: object) -> subprocess.Popen[str]:
        pipe, argv, env = subprocess.PIPE, [str(word) for word in words], self.environment(**variables)
        return subprocess.Popen(argv, cwd=self.folder, env=env, stdin=pipe, stdout=pipe, stderr=pipe, text=True)

    def execute(self, *words: object, stdin: str = "", **variables: object) -> subprocess.CompletedProcess[str]:
        with self.start(*words, **variables) as process:
            out, err = process.communicate(stdin, timeout=120)
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def cuaudit(self, status: int, *words: object, **variables: Any) -> subprocess.CompletedProcess[str]:
        result = self.execute(COMMAND, *words, **variables)
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def report(self, name: str = "r.json") -> Any:
        return json.loads((self.folder / name).read_text())

    def faults(self, name: str = "r.json") -> list[tuple[str, int]]:
        found = self.report(name)["findings"]
        return [(f["rule"], f["location"]["line"]) for f in found if f["severity"] != "note"]
