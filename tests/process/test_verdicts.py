"""A run is clean only if everything was checked, and lost evidence never passes."""

import os
import signal
import unittest
from xml.etree import ElementTree

from process_case import WAYS, ProcessCase, marked

FORMATS = ("text", "json", "sarif", "junit", "html")
ALL_FORMATS = [word for name in FORMATS for word in (f"--{name}", f"r.{name}")]
IGNORED = marked("steps.c", "ignored")


class VerdictCase(ProcessCase):
    def setUp(self):
        super().setUp()
        runtime = self.compile("scripted_runtime.c", "libcudart.so.13", "-shared", "-Wl,-soname,libcudart.so.13")
        self.compile("steps.c", "app", runtime, f"-Wl,-rpath,{self.folder}", "-Wl,-z,now")

    def run_shell(self, status, script, *options):
        return self.cuaudit(status, "--json", "r.json", *options, "sh", "-c", script)

    def outcome(self):
        report = self.report()
        return report["verdict"], [entry["what"] for entry in report["unchecked"]]

    def alarms(self):
        found = [f for f in self.report()["findings"] if f["severity"] != "note"]
        return [(f["severity"], os.path.basename(f["location"]["file"]), f["location"]["line"]) for f in found]


class Verdicts(VerdictCase):
    def test_every_format_has_the_verdict(self):
        runs = [("clean", 0, "succeed"), ("faults", 86, "ignore"), ("incomplete", 0, "download")]
        for verdict, status, step in runs:
            with self.subTest(verdict=verdict):
                self.cuaudit(status, *ALL_FORMATS, "./app", step)
                self.assertEqual(self.report()["verdict"], verdict)
                self.assertEqual(self.report("r.sarif")["runs"][0]["properties"]["verdict"], verdict)
                junit = ElementTree.parse(self.folder / "r.junit")
                self.assertEqual(junit.find(".//property[@name='verdict']").get("value"), verdict)
                self.assertEqual(junit.find(".//skipped") is not None, verdict == "incomplete")
                self.assertIn(f'data-verdict="{verdict}"', (self.folder / "r.html").read_text())
        last_line = (self.folder / "r.text").read_text().splitlines()[-1]
        self.assertTrue(last_line.startswith("cuaudit: incomplete: 1 of 1 copy could not be checked ("), last_line)

    def test_a_program_that_fails_is_never_clean(self):
        result = self.cuaudit(3, "--json", "r.json", "./app", "succeed", "fail")
        self.assertEqual(self.outcome(), ("incomplete", ["program-failed"]))
        self.assertIn("cuaudit: incomplete: the program exited with status 3.", result.stderr)

    def test_a_call_in_progress_at_a_signal_is_not_said_to_hang(self):
        result = self.cuaudit(-signal.SIGALRM, "--json", "r.json", "./app", "die_waiting")
        self.assertEqual(self.outcome(), ("incomplete", ["program-failed", "unfinished-calls"]))
        self.assertIn("was in progress when the process ended", result.stderr)
        self.assertNotIn("never returned", result.stderr)

    def test_a_killed_child_is_noticed_though_its_parent_succeeds(self):
        self.run_shell(0, "./app succeed die_waiting; true")
        self.assertEqual(self.outcome(), ("incomplete", ["unfinished-process", "unfinished-calls"]))

    def test_an_option_that_matches_nothing_fails_the_run(self):
        for option in (("--kernel", "typo"), ("--inject", "fail:api=cudaMalloc,nth=99")):
            with self.subTest(option=option):
                result = self.cuaudit(2, "--json", "r.json", *option, "./app", "succeed")
                self.assertEqual(self.outcome(), ("incomplete", ["unmatched-option"]))
                self.assertIn(f"`{' '.join(option)}` matched nothing", result.stderr)

    def test_a_match_in_any_process_is_enough(self):
        self.run_shell(86, "./app succeed; ./app ignore", "--inject", "fail:api=cudaMalloc")
        self.assertEqual(self.outcome(), ("faults", []))

    def test_a_thread_is_audited_again_after_it_jumps_out_of_a_call(self):
        for step in ("ignore", "ignore_deeper"):
            with self.subTest(step=step):
                self.cuaudit(86, "--json", "r.json", "./app", "time_out", step)
                self.assertEqual(self.alarms(), [("error", *IGNORED)])
                self.assertEqual(self.outcome(), ("faults", ["unfinished-calls"]))

    def test_a_wrapper_reads_no_further_than_a_coroutines_stack(self):
        self.cuaudit(0, "--json", "r.json", "./app", "coroutines")
        self.assertEqual(self.outcome(), ("clean", []))


class LostEvidence(VerdictCase):
    def test_a_deleted_journal_fails_the_run_and_its_replay(self):
        script = './app ignore; rm "$CUAUDIT_JOURNALS"/*; ./app succeed'
        self.run_shell(2, script, "--log", "calls.jsonl")
        self.assertEqual(self.outcome(), ("incomplete", ["lost-process"]))
        self.cuaudit(2, "replay", "calls.jsonl")

    def test_an_emptied_temporary_folder_still_gets_a_report(self):
        self.run_shell(2, './app ignore; rm -r "$TMPDIR"/*; ./app ignore')
        self.assertEqual([(e["what"], e["count"]) for e in self.report()["unchecked"]], [("lost-process", 2)])

    @unittest.skipUnless(os.geteuid() == 0, "only root can change its user")
    def test_a_process_that_cannot_write_a_journal_fails_the_run(self):
        self.run_shell(2, "./app change_user ignore; ./app succeed")
        self.assertEqual(self.outcome(), ("incomplete", ["lost-process"]))

    def test_a_binary_is_analysed_after_it_is_deleted_or_replaced(self):
        for change in ("rm copy", "sleep 0.2; cp /bin/true copy", "rm copy; cp /bin/true copy"):
            with self.subTest(change=change):
                self.run_shell(86, f"cp app copy; ./copy ignore; {change}")
                self.assertEqual(self.alarms(), [("error", *IGNORED)])

    def test_a_binary_that_deletes_itself_is_analysed(self):
        for way in WAYS:
            with self.subTest(way=way):
                self.execute("cp", "app", "copy")
                self.audited(way, "./copy", "delete_self", "ignore")
                self.assertEqual(self.alarms(), [("error", *IGNORED)])

    def test_a_later_report_fails_without_the_binary(self):
        self.cuaudit(86, "--out", "kept", "./app", "ignore")
        (self.folder / "app").unlink()
        result = self.cuaudit(2, "report", "--json", "r.json", "kept")
        self.assertEqual(self.outcome(), ("faults", ["lost-binary"]))
        self.assertIn("app was deleted or changed", result.stderr)

    def test_a_preload_fails_a_program_that_skips_its_exit_handlers(self):
        for step in ("_exit", "quick_exit"):
            with self.subTest(step=step):
                self.assertEqual(
                    self.audited("preload", "./app", "ignore", step, CUAUDIT_FAIL_ON="error").returncode, 86
                )
                self.assertEqual(
                    self.audited("preload", "./app", "succeed", step, CUAUDIT_FAIL_ON="error").returncode, 0
                )


class Failures(VerdictCase):
    def test_a_failed_download_is_a_warning_though_its_error_was_printed(self):
        self.cuaudit(0, "--json", "r.json", "./app", "failed_download")
        self.assertEqual(self.alarms(), [("warning", *marked("steps.c", "printed"))])

    def test_not_if_it_is_retried_or_the_program_gives_up(self):
        for status, step in ((0, "download"), (3, "fail")):
            with self.subTest(step=step):
                self.cuaudit(status, "--json", "r.json", "./app", "failed_download", step)
                self.assertEqual(self.alarms(), [])

    def test_a_download_after_the_runtime_has_shut_down_is_an_error(self):
        result = self.cuaudit(86, "--json", "r.json", "./app", "late_download")
        self.assertEqual(self.alarms(), [("error", *marked("steps.c", "late"))])
        self.assertIn("had already shut down", result.stderr)

    def test_an_outage_that_nothing_read_is_a_warning(self):
        self.cuaudit(0, "--json", "r.json", "./app", "query")
        self.assertEqual(self.alarms(), [("warning", *marked("steps.c", "query"))])

    def test_not_if_the_program_counts_the_devices(self):
        self.cuaudit(0, "--json", "r.json", "./app", "query", "count_devices")
        self.assertEqual(self.outcome(), ("clean", []))


class Secrets(VerdictCase):
    def files_with_secret(self, *options):
        self.cuaudit(
            86, *ALL_FORMATS, "--log", "r.log", "--out", "kept", *options, "sh", "-c", "./app ignore SECRET; true"
        )
        files = [*self.folder.glob("r.*"), *self.folder.glob("kept/*/*")]
        return {file.suffix[1:] for file in files if b"SECRET" in file.read_bytes()}

    def test_no_file_has_the_arguments(self):
        self.assertEqual(self.files_with_secret(), set())
        self.assertEqual(self.report()["processes"][0]["command"], ["./app"])

    def test_they_are_kept_on_request_and_a_replay_hides_them_again(self):
        self.assertEqual(self.files_with_secret("--command-lines"), {*FORMATS, "log", "journal"})
        self.assertNotIn("SECRET", self.cuaudit(86, "replay", "--json", "-", "r.log").stdout)


if __name__ == "__main__":
    unittest.main()
