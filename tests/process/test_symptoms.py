"""A crash, a hang and a stale error each get a finding, and the program ends as it does natively."""

import resource
import signal
import sys
import unittest

from process_case import WAYS, ProcessCase, marked

SKIPPED = 77


def at(mark):
    return marked("symptoms.c", mark)[1]


class SymptomCase(ProcessCase):
    def setUp(self):
        super().setUp()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        self.runtime = self.compile("scripted_runtime.c", "libcudart.so.13", "-shared", "-Wl,-soname,libcudart.so.13")
        self.app = self.compile("symptoms.c", "app", self.runtime, f"-Wl,-rpath,{self.folder}", "-pthread")

    def expect(self, steps, faults, ways=WAYS, **variables):
        """Gives what the last run wrote to standard error."""
        for way in ways:
            audited = self.same_as_native(way, self.app, *steps.split(), **variables)
            if audited.returncode == SKIPPED:
                self.skipTest("the library is not installed")
            self.await_true((self.folder / "r.json").exists)
            self.assertEqual(self.faults(), faults, (steps, way, audited.stderr))
        return audited.stderr

    def message(self):
        return next(finding["message"] for finding in self.report()["findings"] if finding["severity"] != "note")


class Crashes(SymptomCase):
    def test_a_read_of_device_memory_names_the_buffer(self):
        self.expect("allocate read", [("host-crash", at("read"))])
        self.assertIn(f"the host read byte 24 of the device buffer from symptoms.c:{at('allocation')}", self.message())

    def test_a_read_of_a_freed_buffer(self):
        self.expect("allocate free read", [("host-crash", at("read"))])
        self.assertIn("freed device buffer", self.message())

    def test_other_faults_are_placed_at_the_users_line(self):
        for step, mark, words in (
            ("write_null", "null", "wrote address 0x"),
            ("divide", "divide", "arithmetic"),
            ("call_null", "call", "jumped to address 0x0"),
        ):
            self.expect(f"allocate {step}", [("host-crash", at(mark))])
            self.assertIn(words, self.message())

    def test_threads_that_crash_together(self):
        self.expect("allocate read_in_threads", [("host-crash", at("read"))])

    def test_a_log_replays_to_the_same_finding(self):
        self.expect("allocate read", [("host-crash", at("read"))], ["command"], CUAUDIT_LOG="calls.jsonl")
        self.cuaudit(86, "replay", "--json", "r.json", "calls.jsonl")
        self.assertEqual(self.faults(), [("host-crash", at("read"))])

    def test_a_signal_that_is_only_sent_is_no_crash(self):
        self.expect("allocate send", [])
        self.expect("allocate recover send", [])


class OwnHandlers(SymptomCase):
    def test_set_before_or_after_the_first_call(self):
        for handler in ("chain", "once", "chain_unseen"):
            self.expect(f"{handler} allocate read", [("host-crash", at("read"))])
        for handler in ("chain", "once"):
            self.expect(f"allocate {handler} read", [("host-crash", at("read"))])

    def test_one_that_is_set_past_the_wrappers_makes_no_loop(self):
        self.expect("allocate chain_unseen show read", [])

    def test_a_fault_that_is_recovered_from_is_no_finding(self):
        self.expect("allocate recover", [])

    def test_the_program_sees_its_own_actions(self):
        self.expect("show allocate show chain show vfork show ignore show send chain show", [])

    def test_a_library_whose_signal_calls_sigaction(self):
        source = self.folder / "shim.c"
        source.write_text(
            "#include <signal.h>\nvoid (*signal(int number, void (*handler)(int)))(int) {\n"
            "  struct sigaction old, new = {.sa_handler = handler};\n"
            "  sigaction(number, &new, &old);\n  return old.sa_handler;\n}\n"
        )
        shim = self.compile(source, "shim.so", "-shared")
        self.expect("allocate recover read", [("host-crash", at("read"))], LD_PRELOAD=shim)

    def test_faulthandler(self):
        script = self.folder / "crash.py"
        enable, allocate = "faulthandler.enable()", "runtime.cudaMalloc(ctypes.byref(data), ctypes.c_size_t(4096))"
        for first, second in ((enable, allocate), (allocate, enable)):
            script.write_text(
                f"import ctypes, faulthandler\nruntime, data = ctypes.CDLL(None), ctypes.c_void_p()\n"
                f"{first}\n{second}\nctypes.string_at(data, 8)\n"
            )
            audited = self.same_as_native("command", sys.executable, script, LD_PRELOAD=self.runtime)
            self.assertEqual(audited.returncode, -signal.SIGSEGV)
            self.assertEqual(audited.stderr.count("Fatal Python error"), 1)
            self.assertEqual(self.faults(), [("host-crash", 5)])


class Gfortran(SymptomCase):
    def test_its_backtrace_is_printed_once(self):
        for steps in ("gfortran allocate read", "allocate gfortran read"):
            self.assertEqual(self.expect(steps, [("host-crash", at("read"))]).count("Backtrace for this error"), 1)


class OpenMpi(SymptomCase):
    def test_its_backtrace_is_printed_once(self):
        # A lone process with no transport but its own opens no connection.
        alone = {"OMPI_MCA_ess_singleton_isolated": 1, "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self"}
        for steps in ("mpi allocate read", "allocate mpi read"):
            printed = self.expect(steps, [("host-crash", at("read"))], **alone)
            self.assertEqual(printed.count("Process received signal"), 1)


class Hangs(SymptomCase):
    def test_a_wait_that_never_ends_names_the_launch(self):
        self.expect("alarm launch wait", [("kernel-hang", at("launch"))], ["command"])
        self.assertRegex(self.message(), r"had not ended after [12]\.\d s")

    def test_a_launch_that_nothing_waits_for_may_have_ended(self):
        self.expect("alarm launch sleep", [], ["command"])


class StaleErrors(SymptomCase):
    def test_a_check_behind_a_launch_reads_it(self):
        self.expect("try launch check_old_error", [("stale-error", at("trial"))])

    def test_clearing_it_at_once_or_later_is_fine(self):
        self.expect("try check_old_error launch", [])
        self.expect("try launch clear_old_error", [])

    def test_a_failure_that_the_program_got_over_is_not_shown_when_it_fails(self):
        self.assertIn("last CUDA call that failed", self.expect("try clear_old_error fail", [], ["command"]))
        self.assertNotIn("cudaMalloc", self.expect("try clear_old_error launch fail", [], ["command"]))


if __name__ == "__main__":
    unittest.main()
