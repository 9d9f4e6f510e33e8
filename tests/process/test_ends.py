"""However a process ends, its findings are reported and its own status, handlers and output are untouched."""

import os
import random
import signal
import unittest

from process_case import ENDS, FAILURE, IGNORED, WAYS, WITH_GPU, ProcessCase, marked


class Ends(ProcessCase):
    def test_return(self):
        self.check(ENDS, "return", "0")
        self.check(ENDS, "return", "3")

    def test_exits_that_skip_handlers(self):
        self.check(ENDS, "_exit", "0")
        self.check(ENDS, "quick_exit", "4")
        self.check(ENDS, "exit_among_busy_threads")

    def test_exit_from_another_thread(self):
        self.check(ENDS, "exit_from_thread")

    def test_crashes(self):
        for mode in ("abort", "crash", "crash_into_own_handler"):
            self.check(ENDS, mode)

    def test_exec(self):
        self.check(ENDS, "exec")

    def test_calls_before_and_after_main(self):
        self.check(ENDS, "outside_main")
        for program in ENDS:
            for way in WAYS:
                with self.subTest(program=program.name, way=way):
                    self.audited(way, program, "outside_main")
                    self.assertIn(marked("ends.cu", "destructor"), self.places(rule=None))

    def test_a_preload_fails_the_process_only_after_its_output_is_written(self):
        for program in ENDS:
            for mode in (["return", "0"], ["exit_from_thread"], ["outside_main"]):
                with self.subTest(program=program.name, mode=mode):
                    audited = self.audited("preload", program, *mode, CUAUDIT_FAIL_ON="error")
                    self.assertEqual((audited.returncode, audited.stdout), (86, self.execute(program, *mode).stdout))
            self.same_as_native("preload", program, "return", "3", CUAUDIT_FAIL_ON="error")

    def test_signals(self):
        for way in WAYS:
            for number in (signal.SIGINT, signal.SIGTERM):
                with self.subTest(way=way, signal=number):
                    words, variables = self.under(way, ENDS[0], "await_signal")
                    with self.start("env", "--default-signal", *words, **variables) as process:
                        self.assertEqual(process.stdout.readline(), "ready\n")
                        process.send_signal(number)
                        self.assertIn(FAILURE, process.communicate(timeout=60)[1])
                    self.assertEqual(process.returncode, -number)
                    self.assertIn(IGNORED, self.places())

    def test_sigkill_of_the_command_or_of_its_whole_group(self):
        for kill in (os.kill, os.killpg):
            with self.subTest(kill=kill.__name__):
                words, variables = self.under("command", ENDS[0], "await_signal", CUAUDIT_LOG="calls.jsonl")
                with self.start("setsid", *words, **variables) as process:
                    self.assertEqual(process.stdout.readline(), "ready\n")
                    kill(process.pid, signal.SIGKILL)
                    self.assertRegex(process.communicate(timeout=60)[1], f"(?s){FAILURE}.*killed by signal 9")
                self.assertIn(IGNORED, self.places())
                self.assertIn("cudaMalloc", (self.folder / "calls.jsonl").read_text())
                self.assertEqual(list(self.scratch.iterdir()), [])

    def test_a_call_that_never_returned_is_named(self):
        program = self.link_against(self.mock_runtime(12, status=0), "app", "-Drun=main")
        source, line = marked("any_runtime.c", "copy")
        for way in WAYS:
            with self.subTest(way=way):
                audited = self.same_as_native(way, program)
                self.assertEqual(audited.returncode, -signal.SIGSEGV)
                self.assertRegex(audited.stderr, rf"cudaMemcpy.*{source}:{line}")
                self.assertIn(marked("any_runtime.c", "allocation"), self.places("unchecked-error"))


class Kills(ProcessCase):
    def test_sigkill_at_200_moments(self):
        moments, after_a_failure = random.Random(1), 0
        for run in range(200):
            way, program = WAYS[run % 2], ENDS[run // 2 % 2]
            # CUDA takes most of a second to start on a GPU.
            microseconds = int(10 ** moments.uniform(*((4, 6.3) if WITH_GPU else (1.5, 5.3))))
            with self.subTest(way=way, program=program.name, microseconds=microseconds):
                killed = self.audited(way, program, "killed_after", microseconds)
                self.assertEqual(killed.returncode, -signal.SIGKILL, killed.stderr)
                self.assertNotIn("cuaudit: cannot", killed.stderr)
                if "failed once" in killed.stdout:
                    after_a_failure += 1
                    self.assertIn(IGNORED, self.places())
                self.await_true(lambda: not self.reporters() and not any(self.scratch.iterdir()))
        self.assertGreater(after_a_failure, 0)


if __name__ == "__main__":
    unittest.main()
