"""No call goes unseen in silence: whatever its module is named, however its process starts, whichever API it is."""

import itertools
import shutil
import unittest

from command_case import COMMAND
from process_case import HERE, IGNORED, PROGRAMS, WAYS, ProcessCase, marked

ALLOCATION = marked("any_runtime.c", "allocation")


class Names(ProcessCase):
    def test_a_library_that_is_named_like_one_of_nvidias(self):
        loader, runtime = self.compile("loader.c", "loader"), self.mock_runtime(13, status=2)
        for name in ("libcusolver_utils.so", "libcudart_helpers.so", "libnccl_glue.so"):
            with self.subTest(name=name):
                self.cuaudit(86, "--json", "r.json", loader, self.link_against(runtime, name, "-shared"))
                self.assertIn(ALLOCATION, self.places("unchecked-error"))

    def test_a_function_that_is_named_like_one_of_nvidias_and_has_no_lines(self):
        runtime = self.mock_runtime(13, status=2)
        (self.folder / "main.c").write_text("int cublasUpload(void);\nint main(void) { return cublasUpload(); }\n")
        program = self.link_against(runtime, "app", "-g0", "-Drun=cublasUpload", self.folder / "main.c")
        self.assertIn("in cublasUpload", self.cuaudit(86, program).stderr)

    def test_a_linked_library_with_a_static_runtime_and_libcu_in_its_name(self):
        library = shutil.copy(PROGRAMS / "plugin_static", self.folder / "libcurves.so")
        (self.folder / "main.c").write_text("int run(void);\nint main(void) { return run(); }\n")
        self.check([self.compile(self.folder / "main.c", "app", library)])
        self.assertEqual(self.places()[0], IGNORED)

    def test_a_plugin_at_the_address_of_one_that_was_closed(self):
        runtime = self.mock_runtime(13, status=2)
        for name in ("one", "two"):
            shutil.copy(HERE / "any_runtime.c", self.folder / f"{name}.c")
            self.compile(self.folder / f"{name}.c", f"{name}.so", "-shared", runtime, f"-Wl,-rpath,{self.folder}")
        (self.folder / "main.c").write_text(
            "#include <dlfcn.h>\nint main(int argc, char** argv) {\n  for (int i = 1; i < argc; i++) {\n"
            '    void* plugin = dlopen(argv[i], RTLD_NOW);\n    ((int (*)(void))dlsym(plugin, "run"))();\n'
            "    dlclose(plugin);\n  }\n}\n"
        )
        program = self.compile(self.folder / "main.c", "app", "-Wl,--no-as-needed", runtime)
        self.audited("command", program, "./one.so", "./two.so", LD_LIBRARY_PATH=self.folder)
        self.assertEqual({file for file, _ in self.places("unchecked-error")}, {"one.c", "two.c"})


class Children(ProcessCase):
    def setUp(self):
        super().setUp()
        self.program = self.link_against(self.mock_runtime(13, status=2), "app", "-Drun=main")

    def test_one_with_a_fresh_environment_is_audited(self):
        starter = self.compile("starter.c", "starter")
        exec_family = ("execve", "execv", "execvp", "execl", "execlp", "execle", "fexecve")
        for way in (*exec_family, "system", "popen", "posix_spawn", "vfork"):
            with self.subTest(way=way):
                self.same_as_native("command", starter, way, self.program)
                self.assertIn(ALLOCATION, self.places("unchecked-error"))

    def test_it_gets_the_runs_options_and_keeps_its_own_preloads(self):
        result = self.cuaudit(0, "--allow-no-cuda", "--deep", "env", "-i", "LD_PRELOAD=libm.so.6", "KEPT=1", "env")
        for line in (r"^LD_PRELOAD=.*libcuaudit\.so:libm\.so\.6$", "^KEPT=1$", "^CUAUDIT_DEEP="):
            self.assertRegex(result.stdout, f"(?m){line}")

    def test_an_empty_journal_folder_leaves_it_out(self):
        self.assertIn("nothing-audited", self.cuaudit(86, "env", "-i", "CUAUDIT_JOURNALS=", self.program).stderr)

    def test_a_bare_preload_changes_no_environment(self):
        self.assertEqual(self.audited("preload", "env", "-i", "env").stdout, "")


class Apis(ProcessCase):
    def setUp(self):
        super().setUp()
        runtime = self.compile("undecoded.c", "libcudart.so.13", "-DRUNTIME", "-shared")
        self.program = self.compile("undecoded.c", "app", runtime)

    def test_a_call_with_no_decoder_gets_its_arguments_and_its_failure_is_reported(self):
        for way in WAYS:
            with self.subTest(way=way):
                self.same_as_native(way, self.program)
                self.assertEqual(self.places("unchecked-error"), [marked("undecoded.c", "prefetch")])

    def test_a_log_changes_no_report(self):
        self.cuaudit(86, "--json", "plain.json", self.program)
        self.cuaudit(86, "--json", "logged.json", "--log", "calls", self.program)
        self.cuaudit(86, "replay", "--json", "replayed.json", "calls")
        reports = [self.report(f"{name}.json") for name in ("plain", "logged", "replayed")]
        self.assertEqual([(r["calls"], r["findings"]) for r in reports], [(2, reports[0]["findings"])] * 3)
        self.assertEqual((self.folder / "calls").read_text().count('"api":"cudaFuncSetCacheConfig"'), 200)

    def test_only_a_deep_log_has_shared_values_and_both_replay(self):
        for way, deep in itertools.product(WAYS, (False, True)):
            with self.subTest(way=way, deep=deep):
                log = f"{way}-{deep}.jsonl"
                self.audited(way, self.program, CUAUDIT_LOG=log, CUAUDIT_DEEP=str(int(deep)))
                self.assertEqual(self.places("unchecked-error"), [marked("undecoded.c", "prefetch")])
                self.assertEqual('{"ref":' in (self.folder / log).read_text(), deep)
                self.cuaudit(86, "replay", "--json", "replayed.json", log)
                self.assertEqual(self.report("replayed.json")["findings"], self.report()["findings"])


class Redirection(ProcessCase):
    def test_a_function_that_cannot_be_redirected_is_noted(self):
        result = self.execute(COMMAND, self.compile("odd_runtime.c", "app"))
        self.assertIn("could not be redirected at cudaMalloc,", result.stderr)

    def test_every_function_of_the_toolkits_runtime_can_be(self):
        self.assertNotIn("redirected", self.audited("command", PROGRAMS / "behaviours_static", "round_trip").stderr)


if __name__ == "__main__":
    unittest.main()
