"""Files that earlier releases wrote still open, and mean what they meant.

version-1/ holds call logs of commit 2ff8b01, and version-2/ call logs and a journal of commit 1eb8458. Each log is
beside the JSON report which that commit made of it. version-1-deep/ holds --deep logs of the first commit,
beside reports of the second. They never change.
"""

import json
import unittest
from pathlib import Path

from command_case import CommandCase

HERE = Path(__file__).resolve().parent
LOGS = sorted(HERE.glob("version-1/*.jsonl"))
JOURNAL = HERE.parent / "journal/corpus/journal/version-1.journal"


# These logs have no traces, and 0.2 guessed their findings from summaries. What is certain remains.
RULES_WITHOUT_GUESSES = {
    "threshold_never_reached": [],
    "grid_covers_half": ["uninitialized-read"],
    "sum_of_doubles_never_cleared": ["uninitialized-read"],
}


def fields_of(value, path=""):
    if isinstance(value, dict):
        return {field for key, item in value.items() for field in (f"{path}.{key}", *fields_of(item, f"{path}.{key}"))}
    return {field for item in value for field in fields_of(item, path)} if isinstance(value, list) else set()


def alarms_of(report):
    return [(f["rule"], f["severity"], f["message"]) for f in report["findings"] if f["severity"] != "note"]


class Version1(CommandCase):
    def test_each_baseline_accepts_what_it_was_made_from_and_no_other_program(self):
        self.assertGreater(len(LOGS), 20)
        for log, other in zip(LOGS, LOGS[1:] + LOGS[:1], strict=True):
            with self.subTest(log=log.stem):
                self.cuaudit(0, "replay", "--fail-on", "warning", "--baseline", log.with_suffix(".json"), log)
                if log.stem not in RULES_WITHOUT_GUESSES:
                    self.cuaudit(86, "replay", "--fail-on", "warning", "--baseline", other.with_suffix(".json"), log)

    def test_each_log_opens_whole_and_its_report_keeps_every_field(self):
        for log in LOGS:
            with self.subTest(log=log.stem):
                self.cuaudit(0, "replay", "--fail-on", "never", "--json", "r.json", log)
                then, now = json.loads(log.with_suffix(".json").read_text()), self.report()
                self.assertEqual((now["calls"], now["copies"], now["complete"]), (then["calls"], then["copies"], True))
                if log.stem not in RULES_WITHOUT_GUESSES:
                    self.assertEqual(fields_of(then) - fields_of(now), set())

    def test_sarif_keeps_the_fingerprint_by_which_alerts_are_tracked(self):
        log = HERE / "version-1/grid_too_tall.jsonl"
        self.cuaudit(86, "replay", "--sarif", "r.sarif", log)
        (result,) = self.report("r.sarif")["runs"][0]["results"]
        then = {f["rule"]: f["fingerprint"] for f in json.loads(log.with_suffix(".json").read_text())["findings"]}
        self.assertEqual(result["partialFingerprints"]["cuaudit/v1"], then["failed-launch"])

    def test_a_journal_is_reported_in_its_stored_words(self):
        self.cuaudit(0, "report", "--fail-on", "never", "--json", "r.json", JOURNAL)
        (finding,) = self.report()["findings"]
        self.assertEqual((finding["message"], finding["help"], finding["count"]), ("never ran", "use fewer", 7))


class Version2(CommandCase):
    def test_each_log_replays_to_its_findings_and_its_baseline_accepts_them(self):
        logs = sorted([*HERE.glob("version-2/*.jsonl"), *HERE.glob("version-1-deep/*.jsonl")])
        self.assertGreater(len(logs), 3)
        for log in logs:
            with self.subTest(log=log.stem):
                self.cuaudit(0, "replay", "--fail-on", "never", "--json", "r.json", log)
                then, now = json.loads(log.with_suffix(".json").read_text()), self.report()
                self.assertEqual((now["calls"], now["copies"]), (then["calls"], then["copies"]))
                if log.stem in RULES_WITHOUT_GUESSES:
                    self.assertEqual([rule for rule, _, _ in alarms_of(now)], RULES_WITHOUT_GUESSES[log.stem])
                    self.assertIn("untraced-kernels", [each["what"] for each in now["unchecked"]])
                    continue
                self.assertEqual(alarms_of(now), alarms_of(then))
                self.cuaudit(0, "replay", "--fail-on", "warning", "--baseline", log.with_suffix(".json"), log)

    def test_a_journal_keeps_its_findings(self):
        self.cuaudit(0, "report", "--fail-on", "never", "--json", "r.json", HERE / "version-2/no_driver.journal")
        then = json.loads((HERE / "version-2/no_driver.json").read_text())
        self.assertEqual([f["message"] for f in self.report()["findings"]], [f["message"] for f in then["findings"]])


if __name__ == "__main__":
    unittest.main()
