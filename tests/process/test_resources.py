"""With nowhere to write, the program still runs and the run is no pass. What is written is private."""

import stat
import subprocess
import unittest

from command_case import COMMAND, LIBRARY
from process_case import BEHAVIOURS, ENDS, WAYS, ProcessCase

PROGRAM = (ENDS[1], "return", "0")
OWN_MOUNTS = ("unshare", "--user", "--map-root-user", "--mount")


class Paths(ProcessCase):
    def test_a_preload_with_nowhere_to_write_says_so_and_steps_aside(self):
        for variable in ("CUAUDIT_OUT", "CUAUDIT_JSON", "CUAUDIT_LOG", "TMPDIR"):
            with self.subTest(variable=variable):
                audited = self.same_as_native("preload", *PROGRAM, **{variable: "/dev/null/nowhere"})
                self.assertRegex(audited.stderr, "cuaudit: .*/dev/null/nowhere")

    def test_a_preload_names_a_bad_setting_and_carries_on(self):
        audited = self.same_as_native("preload", *PROGRAM, CUAUDIT_DEPP="1", CUAUDIT_DEEP="maybe")
        for text in ("CUAUDIT_DEPP", "CUAUDIT_DEEP=maybe", "cuda-unavailable"):
            self.assertEqual(audited.stderr.count(text), 1, audited.stderr)

    def test_a_library_without_its_command_leaves_its_journal(self):
        (self.folder / "alone.so").write_bytes(LIBRARY.read_bytes())
        audited = self.execute(*PROGRAM, LD_PRELOAD=self.folder / "alone.so", PATH="/nowhere")
        self.assertEqual((audited.returncode, audited.stdout), (0, self.execute(*PROGRAM).stdout))
        (journals,) = self.scratch.iterdir()
        self.assertIn(f"cuaudit report {journals}", audited.stderr)
        self.assertIn("cuda-unavailable", self.cuaudit(86, "report", journals.rename(self.folder / "kept")).stderr)

    def test_a_limit_on_file_size_does_not_kill_the_program(self):
        for way in WAYS:
            with self.subTest(way=way):
                audited = self.same_as_native(way, "prlimit", "--fsize=4096", *PROGRAM)
                self.assertIn("File too large", audited.stderr)

    def test_a_complaint_that_cannot_be_written_does_not_kill_the_program(self):
        limited = ("prlimit", "--fsize=4096")
        (self.folder / "full.txt").write_bytes(bytes(4096))
        for way in WAYS:
            with self.subTest(way=way):
                self.same_as_native(way, *limited, BEHAVIOURS[1], "broken_stderr")
                self.same_as_native(way, *limited, "sh", "-c", 'exec "$@" 2>> full.txt', "sh", *PROGRAM)


class FullDisk(ProcessCase):
    def setUp(self):
        if subprocess.run([*OWN_MOUNTS, "mount", "-t", "tmpfs", "none", "/tmp"], capture_output=True).returncode:
            self.skipTest("this user cannot mount a small file system")
        super().setUp()

    def with_room_for(self, kibibytes, *words):
        """TMPDIR is a file system of that size, which only this command sees."""
        script = f'mount -t tmpfs -o size={kibibytes}k none "$TMPDIR" && exec "$@"'
        return self.execute(*OWN_MOUNTS, "sh", "-c", script, "sh", *words)

    def test_no_room_for_a_journal(self):
        native = self.execute(*PROGRAM)
        for prefix, status in (([COMMAND], 2), (["env", f"LD_PRELOAD={LIBRARY}"], 0)):
            with self.subTest(prefix=prefix):
                audited = self.with_room_for(4, *prefix, *PROGRAM)
                self.assertEqual((audited.returncode, audited.stdout), (status, native.stdout), audited.stderr)
                self.assertIn("No space left", audited.stderr)

    def test_no_room_for_a_journal_is_no_pass_when_another_process_had_room(self):
        script = '"$0" return 0; cat /dev/zero > "$TMPDIR/filler"; "$0" return 0'
        (self.folder / "all.supp").write_text("*:*\n")
        for options, status in (((), 86), (("--suppress", "all.supp"), 2), (("--fail-on", "never"), 0)):
            with self.subTest(options=options):
                audited = self.with_room_for(256, COMMAND, *options, "--json", "r.json", "sh", "-c", script, ENDS[1])
                self.assertEqual(audited.returncode, status, audited.stderr)
                self.assertRegex(audited.stderr, "cuaudit: .*No space left")
                self.assertIn(
                    "this report lacks 1 process (there was no room for a journal)", self.report()["notices"][0]["text"]
                )

    def test_room_runs_out_in_mid_log(self):
        program = (BEHAVIOURS[1], "daemon_like")
        audited = self.with_room_for(512, COMMAND, "--log", "calls.jsonl", "env", f"TMPDIR={self.folder}", *program)
        self.assertEqual(audited.stdout, self.execute(*program).stdout)
        self.assertNotEqual(audited.returncode, 0)
        self.assertIn("cuda-unavailable", audited.stderr)
        self.assertRegex(audited.stderr, "cuaudit: .*(cut|room|No space left)")

    def test_a_log_that_was_cut_is_no_pass_though_no_finding_fails(self):
        options = ("--fail-on", "never", "--log", "calls.jsonl")
        audited = self.with_room_for(
            512, COMMAND, *options, "env", f"TMPDIR={self.folder}", BEHAVIOURS[1], "daemon_like"
        )
        self.assertEqual(audited.returncode, 2, audited.stderr)
        self.assertIn("a journal was cut off", audited.stderr)


class Privacy(ProcessCase):
    def test_journals_are_private_and_hold_no_user_data(self):
        for way in WAYS:
            with self.subTest(way=way):
                script = 'umask 0; exec "$0" round_trip'
                self.audited(way, "sh", "-c", script, BEHAVIOURS[1], CUAUDIT_OUT=way, CUAUDIT_LOG="calls.jsonl")
                written = list((self.folder / way).rglob("*"))
                self.assertTrue(any(path.is_file() for path in written))
                for path in written:
                    self.assertEqual(stat.S_IMODE(path.stat().st_mode) & 0o077, 0, path)
                for path in filter(lambda path: path.is_file(), self.folder.rglob("*")):
                    for form in (b"user-data", b"user-data".hex().encode()):
                        self.assertNotIn(form, path.read_bytes(), path)

    def test_the_names_of_one_run_do_not_let_links_catch_the_next(self):
        out, victim = self.folder / "out", self.folder / "victim"
        victim.mkdir()
        for way in WAYS:
            self.audited(way, *PROGRAM, CUAUDIT_OUT=out)
        for number, used in enumerate(list(out.iterdir())):
            used.rename(self.folder / f"earlier{number}")
            used.symlink_to(victim)
        for way in WAYS:
            self.assertIn("cuda-unavailable", self.audited(way, *PROGRAM, CUAUDIT_OUT=out).stderr)
        self.assertEqual(list(victim.iterdir()), [])


if __name__ == "__main__":
    unittest.main()
