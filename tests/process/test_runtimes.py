"""Calls are seen however the runtime is linked or loaded, whatever its age, and without CUPTI."""

import shutil
import unittest

from process_case import BEHAVIOURS, FAILURE, HERE, PROGRAMS, WAYS, WITH_GPU, ProcessCase, marked

ALLOCATION = marked("behaviours.cu", "allocation")


class Builds(ProcessCase):
    def test_each_call_is_seen_once_under_one_cause(self):
        for program in (*BEHAVIOURS, PROGRAMS / "behaviours_per_thread"):
            with self.subTest(program=program.name):
                self.check([program], "round_trip", finding=ALLOCATION)
                report = self.report()
                roots = [f["rule"] for f in report["findings"] if f["caused_by"] is None and f["severity"] != "note"]
                self.assertEqual(roots, ["cuda-unavailable"])
                self.assertEqual((report["calls"], report["copies"]["total"], report["launches"]["total"]), (6, 2, 1))
                self.assertEqual(report["copies"]["verified"], 0)

    def test_a_stripped_static_program_still_gets_a_warning(self):
        self.execute("strip", "-o", "stripped", BEHAVIOURS[0])
        for way in WAYS:
            with self.subTest(way=way):
                self.same_as_native(way, "./stripped", "round_trip")
                findings = [(finding["rule"], finding["severity"]) for finding in self.report()["findings"]]
                self.assertIn(("cuda-unavailable", "warning"), findings)


class Plugins(ProcessCase):
    def test_a_plugin_that_is_closed_and_opened_again(self):
        self.check([self.compile("loader.c", "loader")], PROGRAMS / "plugin_shared")

    def test_a_plugin_with_a_static_runtime(self):
        loader = self.compile("loader.c", "loader")
        for way in WAYS:
            with self.subTest(way=way):
                self.assertIn(FAILURE, self.same_as_native(way, loader, PROGRAMS / "plugin_static").stderr)


class TwoRuntimes(ProcessCase):
    def test_each_gets_its_own_calls(self):
        plugins = [self.link_against(self.mock_runtime(n, status=n), f"{n}.so", "-shared") for n in (12, 13)]
        loader = self.compile("loader.c", "loader")
        for way in WAYS:
            with self.subTest(way=way):
                self.assertEqual(self.audited(way, loader, *plugins).stdout, "status 12\nstatus 13\n" * 3)
                self.assertEqual(self.report()["calls"], 12)


class Cupti(ProcessCase):
    def test_turned_off(self):
        self.check(BEHAVIOURS, "round_trip", finding=ALLOCATION, CUAUDIT_CUPTI="off")
        self.assertIn("CUPTI is turned off", " ".join(notice["text"] for notice in self.report()["notices"]))

    def test_missing_or_lacking_its_functions(self):
        for library in ("libcupti.so.1", "libm.so.6"):
            self.check(BEHAVIOURS, "round_trip", finding=ALLOCATION, CUAUDIT_CUPTI=library)


class OldRuntime:
    version: str

    def setUp(self):
        found = sorted((HERE.parents[1] / ".toolchain/runtimes" / self.version).glob("libcudart.so.*"))
        if not found:
            self.skipTest(f"`./dev runtimes` fetches the runtime {self.version}")
        self.runtime = found[0]
        super().setUp()

    def test_linked_into_the_program(self):
        program = self.link_against(self.runtime, "app", "-Drun=main")
        self.check([program], finding=marked("any_runtime.c", "allocation"))
        self.assertEqual(self.report()["calls"], 5 if WITH_GPU else 2)

    @unittest.skipUnless(WITH_GPU, "only CUPTI sees the launch")
    def test_a_refused_launch_that_gets_past_the_wrappers(self):
        program = self.compile("through_handle.c", "app", self.runtime, f"-Wl,-rpath,{self.runtime.parent}")
        for runtime in (self.runtime, shutil.copy(self.runtime, self.folder / "second_runtime.so")):
            with self.subTest(runtime=runtime):
                self.same_as_native("command", program, runtime)
                self.assertIn(marked("through_handle.c", "launch"), self.places("failed-launch"))

    def test_in_a_plugin_beside_the_current_runtime(self):
        plugin = self.link_against(self.runtime, "old.so", "-shared")
        loader = self.compile("loader.c", "loader")
        self.check([loader], plugin, PROGRAMS / "plugin_shared", finding=marked("any_runtime.c", "allocation"))
        self.assertEqual(self.report()["copies"]["total"], 15 if WITH_GPU else 3)
        self.assertEqual(self.report()["launches"]["total"], 3)


class Runtime9(OldRuntime, ProcessCase):
    version = "9.2"


class Runtime10(OldRuntime, ProcessCase):
    version = "10.2"


class Runtime11(OldRuntime, ProcessCase):
    version = "11.8"


class Runtime12(OldRuntime, ProcessCase):
    version = "12"


if __name__ == "__main__":
    unittest.main()
