"""`cuaudit PROGRAM`: what reaches the program, what comes back from it, and whole jobs."""

import os
import pty
import shutil
import signal
import subprocess
import unittest

from command_case import APP, COMMAND, LIBRARY, STATIC_APP, CommandCase, line_of

IGNORED = [("cuda-unavailable", line_of("ignore"))]
SHELL = ("--allow-no-cuda", "sh", "-c")


class Verdict(CommandCase):
    def test_an_ignored_error_fails_the_run_at_its_line(self) -> None:
        for app in (APP, STATIC_APP):
            result = self.cuaudit(86, "--json", "r.json", app, "ignore")
            self.assertEqual(self.faults(), IGNORED)
            self.assertIn("cudaMalloc(&data, 64);", result.stderr)

    def test_a_handled_error_passes(self) -> None:
        result = self.cuaudit(0, "--fail-on", "warning", APP, "check")
        self.assertEqual(result.stdout, "no GPU\n")
        self.assertIn("no errors or warnings", result.stderr)

    def test_flags_override_variables(self) -> None:
        self.cuaudit(0, APP, "ignore", CUAUDIT_FAIL_ON="never")
        self.cuaudit(9, "--fail-on=error", APP, "ignore", CUAUDIT_FAIL_ON="never", CUAUDIT_ERROR_EXITCODE=9)

    def test_the_programs_own_failure_wins(self) -> None:
        self.cuaudit(3, APP, "ignore", "fail")

    def test_a_run_with_no_cuda_fails_unless_allowed(self) -> None:
        self.assertIn("error[nothing-audited]", self.cuaudit(86, "true").stderr)
        self.cuaudit(0, "--allow-no-cuda", "true")

    def test_a_report_that_is_lost_is_never_a_pass(self) -> None:
        for option in ("--json", "--html", "--text", "--log"):
            result = self.cuaudit(2, option, "/dev/full", APP, "check")
            self.assertIn(f"cannot write {option} /dev/full: No space left", result.stderr)

    def test_file_names_take_the_pid_and_variables(self) -> None:
        pid = self.cuaudit(0, "--json", "%q{JOB}-%p%%.json", *SHELL, "echo $$", JOB="j").stdout.strip()
        self.assertEqual(self.report(f"j-{pid}%.json")["findings"], [])

    def test_known_findings_pass_and_new_ones_fail(self) -> None:
        self.cuaudit(86, "--json", "old.json", APP, "ignore")
        self.cuaudit(0, "--baseline", "old.json", STATIC_APP, "ignore")
        self.cuaudit(86, "--baseline", "old.json", APP, "another")
        (self.folder / "known").write_text("cuda-unavailable:^ignore_another\n")
        self.assertIn("1 suppressed", self.cuaudit(0, "--suppress", "known", APP, "another").stderr)

    def test_an_injection_is_placed_by_line_and_marked(self) -> None:
        spec = f"fail:at=app.cu:{line_of('another')},status=2"
        self.cuaudit(86, "--inject", spec, "--json", "r.json", APP, "another")
        found = self.report()["findings"][0]
        self.assertEqual((found["injected"], found["status"]), (True, "cudaErrorMemoryAllocation"))


class Passage(CommandCase):
    def test_arguments_and_input_arrive_unchanged(self) -> None:
        words = ["--json", "", "[a,b]", "--", "++", "-h", "report", "a b"]
        result = self.cuaudit(0, *SHELL, 'printf "%s|" "$@"; cat', "sh", *words, stdin="input")
        self.assertEqual(result.stdout, "|".join([*words, "input"]))

    def test_the_users_preload_is_kept(self) -> None:
        result = self.cuaudit(0, *SHELL, "echo $LD_PRELOAD", LD_PRELOAD="libm.so.6")
        self.assertEqual(result.stdout, f"{LIBRARY.resolve()}:libm.so.6\n")

    def test_signal_state_and_descriptors_are_as_in_a_native_run(self) -> None:
        for words in (["grep", "^Sig[BI]", "/proc/self/status"], ["ls", "/proc/self/fd"]):
            ignoring = ["env", "--ignore-signal=CHLD,INT"]
            audited = self.execute(*ignoring, COMMAND, "--allow-no-cuda", *words)
            self.assertEqual((audited.returncode, audited.stdout), (0, self.execute(*ignoring, *words).stdout))

    def test_a_crash_is_reported_and_repeated(self) -> None:
        result = self.cuaudit(-signal.SIGABRT, "--json", "r.json", APP, "ignore", "abort")
        self.assertEqual(self.faults(), IGNORED)
        self.assertIn("killed by signal 6", result.stderr)

    def test_signals_reach_the_program(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGUSR1):
            with self.start("env", "--default-signal", COMMAND, APP, "ignore", "linger") as process:
                assert process.stdout is not None
                process.stdout.readline()
                process.send_signal(number)
                self.assertEqual(process.wait(60), -number)
                self.assertIn("error[cuda-unavailable]", process.communicate()[1])

    def test_it_works_from_a_folder_with_spaces_and_colons(self) -> None:
        home = self.folder / "my tools: v1"
        for file in (COMMAND, LIBRARY):
            (home / file.parent.name).mkdir(parents=True)
            shutil.copy(file, home / file.parent.name)
        self.execute(home / "bin/cuaudit", "--json", "r.json", "sh", "-c", '"$0" ignore', APP)
        self.assertEqual(self.faults(), IGNORED)

    def test_colour_is_for_terminals_that_want_it(self) -> None:
        for no_color, coloured in (("", True), ("1", False)):
            ours, theirs = pty.openpty()
            env = self.environment(NO_COLOR=no_color, TERM="xterm")
            subprocess.run([COMMAND, "true"], env=env, stderr=theirs, check=False)
            self.assertEqual(b"\x1b[" in os.read(ours, 4096), coloured)
            os.close(ours)
            os.close(theirs)


class Jobs(CommandCase):
    def test_a_process_tree_gives_one_report(self) -> None:
        self.cuaudit(86, "--json", "r.json", "sh", "-c", 'cd /; "$0" ignore & "$0" ignore; "$0" another; wait', APP)
        self.assertCountEqual([len(f["processes"]) for f in self.report()["findings"]], [2, 1])

    def test_runs_share_a_folder_and_report_merges_them(self) -> None:
        self.cuaudit(86, "--out", "kept", APP, "ignore", RANK=0)
        self.cuaudit(86, "--out", "kept", APP, "ignore", RANK=1)
        self.cuaudit(0, "--out", "kept", APP, "check", RANK=2)
        self.assertIn("in ranks 0-1", self.cuaudit(86, "--json", "r.json", "report", "kept", "./kept").stderr)
        self.assertEqual(len(self.report()["processes"]), 3)
        self.assertEqual({path.stat().st_mode & 0o077 for path in self.folder.glob("kept/**/*")}, {0})

    def test_a_thousand_journals_merge(self) -> None:
        self.cuaudit(86, "--out", "kept", APP, "ignore")
        journal = next(self.folder.glob("kept/*/*.journal"))
        for copy in range(999):
            os.link(journal, journal.with_stem(str(copy)))
        self.cuaudit(86, "report", "--json", "r.json", "kept")
        self.assertEqual([f["count"] for f in self.report()["findings"]], [1000])

    def test_a_damaged_journal_is_named_and_the_rest_reported(self) -> None:
        self.cuaudit(86, "--out", "kept", APP, "ignore")
        (self.folder / "kept/bad.journal").write_text("junk")
        result = self.cuaudit(2, "report", "--json", "r.json", "kept")
        self.assertIn("bad.journal: not a cuaudit journal", result.stderr)
        self.assertEqual(self.faults(), IGNORED)

    def test_a_folder_with_no_journal_is_no_pass(self) -> None:
        self.assertIn("nothing-audited", self.cuaudit(86, "report", ".").stderr)

    def test_a_replay_gives_the_report_of_the_run(self) -> None:
        script = '"$0" ignore launch; "$0" check'
        live = self.cuaudit(86, "--log", "calls.jsonl", "--notes", "sh", "-c", script, APP)
        self.assertEqual(self.cuaudit(86, "replay", "--notes", "calls.jsonl").stderr, live.stderr)

    def test_a_cut_log_says_so(self) -> None:
        self.cuaudit(86, "--log", "calls.jsonl", APP, "ignore")
        log = self.folder / "calls.jsonl"
        log.write_bytes(log.read_bytes()[:-4])
        self.assertIn("the log was cut off", self.cuaudit(86, "replay", log).stderr)

    def test_a_cut_record_with_no_finding_is_no_pass(self) -> None:
        self.cuaudit(0, "--out", "kept", "--log", "calls.jsonl", APP, "check")
        log, (journal,) = self.folder / "calls.jsonl", self.folder.glob("kept/*/*.journal")
        log.write_bytes(log.read_bytes()[:-4])
        journal.write_bytes(journal.read_bytes()[:12288])
        for words in (("replay", log), ("report", "kept")):
            self.assertIn("cut off", self.cuaudit(2, *words).stderr)
            self.cuaudit(0, *words, "--fail-on", "never")


@unittest.skipUnless(shutil.which("ompi_info"), "needs Open MPI")
class Mpi(CommandCase):
    def setUp(self) -> None:
        super().setUp()
        as_root = ["--allow-run-as-root"] if os.geteuid() == 0 else []
        self.mpirun = ["mpirun", *as_root, "--oversubscribe", "--mca", "plm_rsh_agent", "false", "-n", 4]

    def assert_all_ranks_merged(self) -> None:
        self.assertEqual([(f["count"], f["ranks"]) for f in self.report()["findings"]], [(4, [0, 1, 2, 3])])

    def test_around_the_launcher(self) -> None:
        self.cuaudit(86, "--json", "r.json", *self.mpirun, APP, "ignore")
        self.assert_all_ranks_merged()

    def test_around_each_rank(self) -> None:
        self.execute(*self.mpirun, COMMAND, "--out", "kept", "--fail-on", "never", APP, "ignore")
        self.cuaudit(86, "report", "--json", "r.json", "kept")
        self.assert_all_ranks_merged()


if __name__ == "__main__":
    unittest.main()
