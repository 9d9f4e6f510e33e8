"""The detached reporter of a bare preload."""

import signal
import subprocess
import unittest

from command_case import APP, LIBRARY, CommandCase, line_of


class Watch(CommandCase):
    def preloaded(self, *steps: str, **variables: object) -> subprocess.CompletedProcess[str]:
        return self.execute(APP, *steps, stdin="", LD_PRELOAD=LIBRARY, **variables)

    def test_it_reports_and_leaves_the_status_alone(self) -> None:
        result = self.preloaded("ignore", CUAUDIT_JSON="r.json")
        self.assertEqual((result.returncode, self.faults()), (0, [("cuda-unavailable", line_of("ignore"))]))
        self.assertEqual(result.stderr.count("cuaudit: 1 error."), 1)

    def test_it_fails_the_process_when_asked(self) -> None:
        self.assertEqual(self.preloaded("ignore", CUAUDIT_FAIL_ON="error").returncode, 86)
        self.assertEqual(self.preloaded("ignore", "fail", CUAUDIT_FAIL_ON="error").returncode, 3)

    def test_a_lost_report_fails_the_process_only_when_asked(self) -> None:
        self.assertEqual(self.preloaded("check", CUAUDIT_JSON="/dev/full").returncode, 0)
        self.assertEqual(self.preloaded("check", CUAUDIT_JSON="/dev/full", CUAUDIT_FAIL_ON="error").returncode, 2)

    def test_it_is_silent_without_calls(self) -> None:
        self.assertEqual(self.preloaded().stderr, "")

    def test_it_reports_after_a_crash(self) -> None:
        result = self.preloaded("ignore", "abort")
        self.assertEqual(result.returncode, -signal.SIGABRT)
        self.assertIn("error[cuda-unavailable]", result.stderr)

    def test_bad_settings_do_not_stop_it(self) -> None:
        result = self.preloaded("ignore", CUAUDIT_COLOUR="red", CUAUDIT_SUPPRESS="absent")
        self.assertEqual(result.returncode, 0)
        self.assertIn("--suppress absent: No such file", result.stderr)
        self.assertIn("error[cuda-unavailable]", result.stderr)

    def test_out_keeps_the_journal_and_log_the_calls(self) -> None:
        self.preloaded("ignore", CUAUDIT_OUT="kept", CUAUDIT_LOG="calls.jsonl")
        self.assertEqual([path.suffix for path in self.folder.glob("kept/*/*")], [".journal"])
        self.assertEqual(self.cuaudit(86, "report", "kept").stderr, self.cuaudit(86, "replay", "calls.jsonl").stderr)

    def outlive(self, *last_steps: str) -> str:
        """The child makes a call, the parent ends, and then the child takes its last steps."""
        with self.start(APP, "ignore", "daemonise", "check", "linger", *last_steps, LD_PRELOAD=LIBRARY) as parent:
            assert parent.stdout is not None
            while parent.stdout.readline() not in ("ready\n", ""):
                pass
            assert parent.stdin is not None
            parent.stdin.close()
            self.assertEqual(parent.wait(60), 0)
            (self.folder / "go").touch()
            assert parent.stderr is not None
            return parent.stderr.read()

    def test_a_daemon_that_adds_a_finding_is_reported_again(self) -> None:
        text = self.outlive("another")
        self.assertEqual(text.count("2 processes"), 2)
        self.assertIn(f"app.cu:{line_of('another')}", text)

    def test_a_daemon_that_adds_nothing_is_not(self) -> None:
        self.assertEqual(self.outlive().count("2 processes"), 1)


if __name__ == "__main__":
    unittest.main()
