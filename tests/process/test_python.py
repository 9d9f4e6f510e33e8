"""Under CPython a finding is placed at the user's own line."""

import json
import sys
import unittest
from pathlib import Path

from process_case import HERE, PROGRAMS, WAYS, ProcessCase

# ctypes releases the GIL around the call, in which the plugin ignores a failed allocation.
PACKAGE = """
import ctypes, sys
plugin = ctypes.CDLL(sys.argv[1])
def operation():
    for _ in map(lambda _: plugin.run(), [0]):
        pass
"""
SCRIPT = """import sys, threading
sys.path.insert(0, "site-packages")
from framework import operation
def größe():
    operation()
def steps():
    yield operation()
for _ in range(300):
    größe()
größe()
list(steps())
thread = threading.Thread(target=lambda: operation())
thread.start()
thread.join()
"""
AUTOGRAD = """
import ctypes
from framework import operation, plugin
def in_native_thread():
    thread, libc = ctypes.c_ulong(), ctypes.CDLL(None)
    libc.pthread_create(ctypes.byref(thread), None, plugin.run, None)
    libc.pthread_join(thread, None)
def backward():
    operation()
    in_native_thread()
"""
BACKWARD = """import sys
sys.path.insert(0, "site-packages")
from torch.autograd import backward, in_native_thread, operation
backward()
operation()
in_native_thread()
"""


class PythonCase(ProcessCase):
    python = Path(sys.executable)

    def script(self, text, name="träin.py"):
        (self.folder / "site-packages").mkdir(exist_ok=True)
        (self.folder / "site-packages/framework.py").write_text(PACKAGE)
        (self.folder / name).write_text(text)
        runtime = self.mock_runtime(13, status=2)
        return self.python, "-B", name, self.link_against(runtime, "plugin.so", "-shared")

    def failures(self):
        return [finding for finding in self.report()["findings"] if finding["api"] == "cudaMalloc"]

    def lines(self):
        return sorted(
            [f["location"]["line"], *(caller["line"] for caller in path["callers"])]
            for f in self.failures()
            for path in f["call_paths"]
        )


class FromCondaForge:
    version: str

    def setUp(self):
        self.python = HERE.parents[1] / ".toolchain/python" / self.version / "bin/python"
        if not self.python.exists():
            self.skipTest(f"`./dev runtimes` fetches Python {self.version}")
        super().setUp()


class Supported:
    def test_a_thread_of_the_backward_pass_takes_the_line_that_began_it(self):
        python, *_ = self.script(BACKWARD)
        engine = self.link_against(self.mock_runtime(13, status=2), "libtorch_cpu.so", "-shared")
        (self.folder / "site-packages/torch/autograd").mkdir(parents=True)
        (self.folder / "site-packages/torch/autograd/__init__.py").write_text(AUTOGRAD)
        self.same_as_native("command", python, "-B", "träin.py", engine)
        lines = [f["location"]["line"] for f in self.failures() if f["native"] for _ in range(f["count"])]
        self.assertEqual(sorted(lines), [4, 4, 5])

    def test_each_line_is_a_site_of_its_own(self):
        for way in WAYS:
            with self.subTest(way=way):
                self.same_as_native(way, *self.script(SCRIPT))
                self.assertEqual(self.lines(), [[5, 9], [5, 10], [7, 11], [12]])
                first = self.failures()[0]
                self.assertEqual(
                    (first["location"]["file"], first["location"]["function"], first["source"], first["count"]),
                    ("träin.py", "größe", "    operation()", 301),
                )
                self.assertEqual(Path(first["native"][0]["file"]).name, "any_runtime.c")

    def test_code_that_takes_the_place_of_freed_code(self):
        text = SCRIPT.split("def größe")[0] + (
            "for n in range(1, 40):\n    exec(compile('operation()', f'cell{n}.py', 'exec'))\n"
        )
        self.same_as_native("command", *self.script(text))
        self.assertEqual(len({finding["location"]["file"] for finding in self.failures()}), 39)


class Python9(Supported, FromCondaForge, PythonCase):
    version = "3.9"


class Python10(Supported, FromCondaForge, PythonCase):
    version = "3.10"


class Python11(Supported, FromCondaForge, PythonCase):
    version = "3.11"


class Python12(Supported, FromCondaForge, PythonCase):
    version = "3.12"


class Python13(Supported, FromCondaForge, PythonCase):
    version = "3.13"


class Python14(Supported, FromCondaForge, PythonCase):
    version = "3.14"


class Python15(Supported, FromCondaForge, PythonCase):
    version = "3.15"


class UnknownVersion(FromCondaForge, PythonCase):
    version = "3.8"

    def test_falls_back_to_native_frames_and_says_so(self):
        result = self.same_as_native("command", *self.script(SCRIPT))
        self.assertRegex(result.stderr, r"the frames of Python 3\.8\.\d+ cannot be read")
        self.assertEqual({Path(f["location"]["file"]).name for f in self.failures()}, {"any_runtime.c"})


class Reports(PythonCase):
    START = SCRIPT.split("def größe")[0]

    def test_a_baseline_and_a_suppression_tell_lines_apart(self):
        self.cuaudit(86, "--json", "known.json", *self.script(self.START + "operation()\n"))
        self.cuaudit(0, "--baseline", "known.json", *self.script(self.START + "\n\noperation()\n"))
        command = self.script(self.START + "operation()\nx = operation()\n")
        self.cuaudit(86, "--baseline", "known.json", "--json", "r.json", *command)
        self.assertEqual(self.lines(), [[5]])
        (self.folder / "s.txt").write_text("*:träin.py:5\n")
        self.cuaudit(86, "--suppress", "s.txt", "--json", "r.json", *command)
        self.assertEqual(self.lines(), [[4]])

    def test_what_was_accepted_by_its_native_frames_still_is(self):
        command = self.script(self.START + "operation()\nx = operation()\n")
        self.cuaudit(86, "--log", "calls.jsonl", *command)
        lines = [json.loads(line) for line in (self.folder / "calls.jsonl").read_text().splitlines()]
        for site in (line["site"] for line in lines if line["type"] == "site" and "native" in line["site"]):
            site["location"], *site["callers"] = site.pop("native")
            site["source"] = site["location"].pop("source", "")
        (self.folder / "native.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
        self.cuaudit(86, "replay", "--json", "known.json", "native.jsonl")
        self.cuaudit(0, "--baseline", "known.json", *command)
        (self.folder / "s.txt").write_text("*:plugin.so\n")
        self.cuaudit(0, "--suppress", "s.txt", *command)

    def test_a_finding_names_its_test(self):
        text = self.START + (
            "import os\n"
            "os.environ['PYTEST_CURRENT_TEST'] = 'test_a.py::test_sum[2] (call)'\n"
            "operation()\n"
            "del os.environ['PYTEST_CURRENT_TEST']\n"
            "operation()\n"
        )
        result = self.cuaudit(86, "--json", "r.json", *self.script(text))
        self.assertEqual([finding["test"] for finding in self.failures()], ["test_a.py::test_sum[2]", None])
        self.assertIn("in the test test_a.py::test_sum[2]", result.stderr)

    def test_a_child_is_named_by_its_command_line_and_the_test_that_started_it(self):
        program = PROGRAMS / "behaviours_shared"
        result = self.cuaudit(
            86,
            "--command-lines",
            "--json",
            "r.json",
            "sh",
            "-c",
            '"$0" round_trip "a b"; true',
            program,
            PYTEST_CURRENT_TEST="t.py::a",
        )
        self.assertEqual(self.report()["processes"][0]["command"], [str(program), "round_trip", "a b"])
        self.assertIn("round_trip 'a b'", result.stderr)
        self.assertEqual(self.report()["findings"][0]["test"], "t.py::a")


if __name__ == "__main__":
    unittest.main()
