"""The command line itself, and the verbs that run nothing: scan, explain and doctor."""

import re
import shutil
import unittest
from pathlib import Path

from command_case import APP, SOURCE, STATIC_APP, CommandCase, line_of

DOCS = Path(__file__).parent / "../../docs"


class Usage(CommandCase):
    def test_misuse_is_named_before_the_program_runs(self) -> None:
        (self.folder / "bad").write_text("# fine\nleak\n")
        for words, named in (
            (["--jsn", "x"], "--jsn"),
            (["--fail-on", "often"], "--fail-on often"),
            (["--error-exitcode", "0"], "--error-exitcode 0"),
            (["--inject", "melt:nth=1"], "`melt`"),
            (["--inject", "fail:at=app.cu:1"], "app.cu:1"),
            (["--json", "absent/r.json"], "absent/r.json"),
            (["--html", "."], "it is a folder"),
            (["--json", "%q{UNSET_VARIABLE}"], "UNSET_VARIABLE"),
            (["--log", "100%"], "% must begin"),
            (["--out", "bad/kept"], "--out bad/kept"),
            (["--source-root", "absent"], "--source-root absent"),
            (["--cupti", "./absent.so"], "--cupti ./absent.so"),
            (["--suppress", "bad"], "--suppress bad: line 2"),
            (["--baseline", "bad"], "--baseline bad: not JSON"),
        ):
            with self.subTest(words):
                result = self.cuaudit(2, *words, APP, "check")
                self.assertIn(named, result.stderr)
                self.assertEqual(result.stdout, "")

    def test_a_bad_variable_is_named(self) -> None:
        self.assertIn("CUAUDIT_JSNO", self.cuaudit(2, "true", CUAUDIT_JSNO="x").stderr)

    def test_verbs_refuse_what_they_cannot_use(self) -> None:
        self.assertIn("usage:", self.cuaudit(2).stderr)
        self.assertIn("usage: cuaudit replay", self.cuaudit(2, "replay", "a", "b").stderr)
        self.assertIn("unknown option --deep", self.cuaudit(2, "report", ".", "--deep").stderr)
        self.assertIn("absent: No such file", self.cuaudit(2, "report", "absent").stderr)
        self.assertIn("not a cuaudit log", self.cuaudit(2, "replay", SOURCE).stderr)

    def test_a_program_that_cannot_run_gives_the_shells_status(self) -> None:
        self.assertIn("cannot run report", self.cuaudit(127, "--", "report").stderr)
        self.cuaudit(126, SOURCE)

    def test_version(self) -> None:
        self.assertRegex(self.cuaudit(0, "--version").stdout, r"^cuaudit \d+\.\d+\.\d+\n$")

    def test_the_documents_name_every_option(self) -> None:
        options = re.findall(r"^  (--[a-z-]+)", self.cuaudit(0, "--help").stdout, re.MULTILINE)
        self.assertIn("--fail-on", options)
        for text in ((DOCS / "usage.md").read_text(), self.cuaudit(0, "--man").stdout.replace("\\-", "-")):
            self.assertEqual([option for option in options if option not in text], [], text[:20])


class Explain(CommandCase):
    def test_each_listed_rule_is_explained_and_in_the_reference(self) -> None:
        rules = [line.split()[0] for line in self.cuaudit(0, "explain").stdout.splitlines()]
        self.assertIn("noop-copy", rules)
        reference = self.cuaudit(0, "explain", "--markdown").stdout
        for rule in rules:
            self.assertRegex(self.cuaudit(0, "explain", rule).stdout, rf"(?s)^{rule} .*Faulty:\n    \S.*Fixed:\n    \S")
            self.assertIn(f"\n## {rule}\n", reference)

    def test_a_symptom_or_an_error_leads_to_its_rules(self) -> None:
        for topic, rule in (
            ("zeros", "failed-launch"),
            ("NaN", "not-a-number"),
            ("garbage", "uninitialized-input"),
            ("segfault", "host-crash"),
            ("hang", "kernel-hang"),
            ("oom", "leak"),
            ("700", "kernel-fault"),
            ("cudaErrorIllegalAddress", "host-pointer-in-kernel"),
            ("100", "cuda-unavailable"),
        ):
            with self.subTest(topic):
                self.assertIn(rule, self.cuaudit(0, "explain", topic).stdout)

    def test_an_unknown_rule_is_named(self) -> None:
        self.assertIn("`noop` is not a rule", self.cuaudit(2, "explain", "noop").stderr)


class Scan(CommandCase):
    def test_it_lists_what_is_unchecked_once_for_all_files(self) -> None:
        self.cuaudit(0, "scan", "--json", "r.json", APP, STATIC_APP)
        marks = ("ignore", "another", "launch")
        self.assertEqual(self.faults(), [("discarded-status", line_of(mark)) for mark in marks])

    def test_a_baseline_turns_it_into_a_gate(self) -> None:
        self.cuaudit(86, "scan", APP, "--fail-on", "warning", "--json", "old.json")
        result = self.cuaudit(0, "scan", STATIC_APP, "--fail-on", "warning", "--baseline", "old.json")
        self.assertIn("3 in the baseline", result.stderr)

    def test_a_file_without_cuda_calls_is_no_pass(self) -> None:
        for file in (SOURCE, shutil.which("ls")):
            self.assertIn(str(file), self.cuaudit(2, "scan", file).stderr)


class Doctor(CommandCase):
    def examine(self, *words: object, status: int, **variables: object) -> str:
        driver = APP.with_name("fake_driver")
        return self.cuaudit(status, "doctor", "--cupti", "off", *words, LD_LIBRARY_PATH=driver, **variables).stdout

    def test_a_sound_machine_and_binary(self) -> None:
        text = self.examine(APP, status=0)
        for said in ("CUDA 12.4", "Fake GPU (sm_90): 1 MiB went there and came back", "shared (libcudart.so."):
            self.assertIn(said, text)

    def test_an_offload_binary(self) -> None:
        source = "void GOMP_offload_register_ver(void);\nvoid start(void) { GOMP_offload_register_ver(); }\n"
        built = self.execute(
            "cc", "-shared", "-fPIC", "-Wl,--no-as-needed", "-lm", "-xc", "-", "-o", "app", stdin=source
        )
        self.assertEqual(built.returncode, 0, built.stderr)
        self.assertRegex(
            self.examine("app", status=0), "ok +runtime +OpenACC or OpenMP.*\nok +GPU code +an offload image"
        )

    def test_says_what_an_old_driver_lacks(self) -> None:
        self.assertRegex(self.examine(status=0), "note +driver +it is older than 550, so kernels' parameters")

    def test_a_gpu_that_loses_data(self) -> None:
        self.assertRegex(self.examine(status=1, LOSE_UPLOADS=1), "problem +GPU 0 .* differ")

    def test_a_binary_with_no_code_for_the_gpu(self) -> None:
        text = self.examine(STATIC_APP, status=1)
        self.assertRegex(text, "runtime +static\n")
        self.assertIn("sm_80; none runs on Fake GPU, so build with -arch=sm_90", text)

    def test_a_stripped_binary(self) -> None:
        self.execute("strip", "-o", "stripped", STATIC_APP)
        self.assertRegex(self.examine("stripped", status=1), "(?s)static and stripped.*build with -g")

    def test_a_machine_with_no_gpu_or_cupti(self) -> None:
        text = self.cuaudit(1, "doctor", "--cupti", "libm.so.6").stdout
        self.assertRegex(text, "(?s)CUDA calls will fail here.*problem +CUPTI")

    def test_a_file_that_is_not_elf(self) -> None:
        self.assertIn("not an ELF executable", self.cuaudit(2, "doctor", SOURCE).stderr)


if __name__ == "__main__":
    unittest.main()
