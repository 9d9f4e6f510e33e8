"""`cuaudit diff` as a command: its inputs, its formats and what it accepts."""

import json
import unittest
from pathlib import Path

from command_case import COMMAND, CommandCase

TESTS = Path(__file__).resolve().parents[1]
PLAIN, FAST, RACE = (TESTS / f"diff/recordings/{name}.jsonl" for name in ("plain", "fast", "race"))


class Command(CommandCase):
    def edited(self, name: str, line: int, **fields: object) -> str:
        """Writes a copy of PLAIN in which that line has other fields."""
        lines = PLAIN.read_text().splitlines(keepends=True)
        lines[line] = json.dumps(json.loads(lines[line]) | fields) + "\n"
        (self.folder / name).write_text("".join(lines))
        return name

    def kinds(self, first: object, second: object) -> list[str]:
        self.cuaudit(86, "diff", "--json", "r.json", first, second)
        return [finding["kind"] for finding in self.report()["findings"]]

    def test_a_download_that_did_not_arrive_whole_diverges(self):
        for name in ("download_cut", "pinned_download_dropped", "bit_flipped_in_a_large_pinned_download"):
            pair = [TESTS / f"replay/recordings/{name}{suffix}.jsonl" for suffix in ("", "+fixed")]
            self.assertEqual(self.kinds(*pair), ["faulty-copy"])
            self.assertEqual(self.kinds(*reversed(pair)), ["faulty-copy"])

    def test_another_ending_after_the_same_calls_diverges(self):
        good = self.edited("good.jsonl", 0, ending={})
        crashed = self.edited("crashed.jsonl", 0, ending={"signal": 11})
        for first, second in (
            (good, crashed),
            (self.edited("failed.jsonl", 0, ending={"status": 3}), good),
            (PLAIN, self.edited("killed_child.jsonl", 1, exited=False)),
            (PLAIN, self.edited("failed_child.jsonl", 1, exit_status=1)),
        ):
            self.assertEqual(self.kinds(first, second), ["ending"])
        self.assertIn(
            "in crashed.jsonl, the program was killed by signal 11", self.cuaudit(86, "diff", good, crashed).stderr
        )
        self.assertIn("cuaudit: incomplete: ", self.cuaudit(0, "diff", crashed, crashed).stderr)

    def test_the_last_line_gives_the_share_that_was_compared_and_each_reason(self):
        coarse, extra = (PLAIN.with_stem(name) for name in ("coarse", "extra"))
        self.assertEqual(
            self.cuaudit(0, "diff", coarse, extra).stderr.splitlines()[-1],
            "cuaudit: incomplete: no difference was found in what could be compared. 0 launches and 2 copies compared: "
            "2 of 10, or 20%. Not compared: 6 (a log was made without --deep), 2 (only one run has the call).",
        )
        self.cuaudit(0, "diff", "--json", "r.json", coarse, extra)
        self.assertEqual(self.report()["verdict"], "incomplete")
        self.assertEqual([each["count"] for each in self.report()["unchecked"]], [6, 2])

    def test_a_lack_of_memory_or_disk_space_is_named(self):
        (self.folder / "wide.jsonl").write_text('{"cuaudit_log":[' + "0," * 7_000_000 + "0]}\n")
        for limit, log, problem in (
            ("-v 100000", "wide.jsonl", "out of memory"),
            ("-f 0", PLAIN.with_stem("threads"), "File too large"),
        ):
            result = self.execute("sh", "-c", f'ulimit {limit}; exec "$0" diff "$1" "$1"', COMMAND, log)
            self.assertEqual(result.returncode, 2, result.stderr)
            self.assertIn(problem, result.stderr)

    def test_writes_all_five_formats(self):
        formats = [word for name in ("text", "json", "sarif", "junit", "html") for word in (f"--{name}", f"r.{name}")]
        self.cuaudit(86, "diff", *formats, "--tolerance", "1e-5", PLAIN, FAST)
        for name in formats[1::2]:
            self.assertIn("gave another output from the same inputs", (self.folder / name).read_text())
        self.assertIn("Difference over launches", (self.folder / "r.html").read_text())
        self.assertEqual(self.report()["comparison"]["tolerance"], 1e-5)

    def test_a_suppression_or_a_baseline_accepts_one_divergence_and_what_follows_from_it(self):
        (self.folder / "s.txt").write_text("divergence:^ratio(\r\n")
        self.assertIn("1 suppressed", self.cuaudit(0, "diff", "--suppress", "s.txt", PLAIN, FAST).stderr)
        self.cuaudit(86, "diff", "--suppress", "s.txt", PLAIN, RACE)
        self.cuaudit(86, "diff", "--json", "known.json", PLAIN, FAST)
        self.cuaudit(0, "diff", "--baseline", "known.json", PLAIN, FAST)

    def test_a_cut_log_never_agrees(self):
        text = PLAIN.read_text()
        for size in (len(text) // 3, len(text) // 2, text.rindex("{")):
            (self.folder / "cut.jsonl").write_text(text[:size])
            for pair in ((PLAIN, "cut.jsonl"), ("cut.jsonl", PLAIN), ("cut.jsonl", "cut.jsonl")):
                self.assertIn("cuaudit: incomplete: ", self.cuaudit(2, "diff", *pair).stderr)

    def test_a_log_as_an_editor_saves_it(self):
        (self.folder / "saved.jsonl").write_bytes(b"\xef\xbb\xbf" + PLAIN.read_bytes().replace(b"\n", b" \r\n\r\n"))
        self.assertIn("the runs agree", self.cuaudit(0, "diff", PLAIN, "saved.jsonl").stderr)

    def test_released_logs_are_compared_by_their_copies(self):
        old, new = (TESTS / folder / "block_too_deep.jsonl" for folder in ("released/version-1", "replay/recordings"))
        self.assertIn("only copies were compared", self.cuaudit(0, "diff", old, new).stderr)
        self.cuaudit(86, "diff", old, new.with_name("block_too_deep+fixed.jsonl"))

    def test_logs_of_unrelated_programs_never_agree(self):
        for log in sorted((TESTS / "replay/recordings").glob("*.jsonl"))[::4]:
            self.cuaudit(86, "diff", PLAIN, log)

    def test_misuse_is_named(self):
        (self.folder / "other.txt").write_text("hello\n")
        for words, problem in (
            ([PLAIN], "usage: cuaudit diff"),
            ([PLAIN, "absent"], "absent: No such file"),
            (["other.txt", PLAIN], "other.txt: line 1: not a cuaudit log"),
            (["--tolerance", "1%", PLAIN, PLAIN], "--tolerance 1%: expected a number"),
            (["--tolerance", "nan", PLAIN, PLAIN], "expected a number"),
            (["--json", "other.txt", PLAIN, "other.txt"], "an input"),
        ):
            self.assertIn(problem, self.cuaudit(2, "diff", *words).stderr)


if __name__ == "__main__":
    unittest.main()
