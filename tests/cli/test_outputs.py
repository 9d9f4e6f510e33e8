"""A report never replaces a file that matters, and never calls a failed program clean."""

import shutil
import unittest

from command_case import APP, LIBRARY, CommandCase, line_of


class Overwriting(CommandCase):
    def test_a_forgotten_report_name_spares_the_binary(self) -> None:
        shutil.copy(APP, self.folder / "a")
        for words in (("scan", "--json", "a", APP), ("--html", "a", APP, "check"), ("--log", "./a", APP)):
            self.assertIn("it is a program", self.cuaudit(2, *words).stderr)
        self.assertEqual((self.folder / "a").read_bytes(), APP.read_bytes())

    def test_it_spares_a_log_and_the_files_of_other_options(self) -> None:
        self.cuaudit(86, "--log", "calls", "--json", "known.json", APP, "ignore")
        (self.folder / "rules").write_text("leak:*\n")
        before = {file: file.read_bytes() for file in self.folder.iterdir() if file.is_file()}
        self.cuaudit(2, "replay", "--json", "calls", "calls")
        self.cuaudit(2, "--suppress", "rules", "--text", "rules", APP)
        self.cuaudit(2, "--baseline", "known.json", "--sarif", "known.json", APP)
        self.assertEqual({file: file.read_bytes() for file in before}, before)

    def test_a_baseline_can_be_brought_up_to_date_in_place(self) -> None:
        self.cuaudit(86, "--json", "known.json", APP, "ignore")
        self.cuaudit(0, "--baseline", "known.json", "--json", "known.json", APP, "ignore")

    def test_two_formats_cannot_share_a_file(self) -> None:
        (self.folder / "link").symlink_to("old")
        (self.folder / "old").write_text("kept")
        for first, second in (("r", "./r"), ("r%p", "r%p"), ("old", "link")):
            result = self.cuaudit(2, "--json", first, "--sarif", second, APP, "check")
            self.assertEqual(result.stdout, "")
            self.assertIn("it is also the file of --json", result.stderr)
        self.cuaudit(0, "--json", "/dev/null", "--sarif", "/dev/null", APP, "check")

    def test_under_a_bare_preload_the_report_then_goes_to_standard_error(self) -> None:
        shutil.copy(APP, self.folder / "a")
        result = self.execute(APP, "ignore", LD_PRELOAD=LIBRARY, CUAUDIT_TEXT="a")
        self.assertIn("it is a program", result.stderr)
        self.assertIn("error[cuda-unavailable]", result.stderr)
        self.assertEqual((self.folder / "a").read_bytes(), APP.read_bytes())


class FailedPrograms(CommandCase):
    def test_the_last_failed_call_is_shown_though_it_was_handled(self) -> None:
        for ending, words in (("fail", "exited with status 3"), ("abort", "was killed by signal 6")):
            with self.subTest(ending=ending):
                live = self.cuaudit(3 if ending == "fail" else -6, "--log", "calls", APP, "check", ending).stderr
                for text in (live, self.cuaudit(0, "replay", "calls").stderr):
                    self.assertIn(f"app.cu:{line_of('check')}", text)
                    self.assertIn(words, text.splitlines()[-1])
                    self.assertNotIn("no errors or warnings", text)

    def test_the_same_under_a_bare_preload(self) -> None:
        text = self.execute(APP, "check", "fail", LD_PRELOAD=LIBRARY).stderr
        self.assertIn(f"app.cu:{line_of('check')}", text)
        self.assertIn("exited with status 3", text)


if __name__ == "__main__":
    unittest.main()
