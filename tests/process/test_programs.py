"""The library leaves the process that it is loaded into as it found it."""

import ctypes.util
import os
import re
import sys
import unittest

from command_case import COMMAND, LIBRARY
from process_case import BEHAVIOURS, HERE, PROGRAMS, WAYS, WITH_GPU, ProcessCase, marked

JEMALLOC = ctypes.util.find_library("jemalloc")


class Behaviours(ProcessCase):
    def test_errno_children_descriptors_and_signals_are_as_in_a_native_run(self):
        self.check(BEHAVIOURS, "process_state")

    def test_fork_while_other_threads_are_inside_calls(self):
        self.check(BEHAVIOURS, "fork_among_threads")

    def test_a_thread_that_is_being_cancelled(self):
        self.check(BEHAVIOURS, "cancelled_thread", CUAUDIT_LOG="calls.jsonl")

    def test_a_signal_mask_is_left_alone(self):
        script = (
            "import signal; signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGSEGV, signal.SIGUSR1]); "
            "print(*sorted(each.name for each in signal.pthread_sigmask(signal.SIG_BLOCK, [])))"
        )
        for options in ([], ["--deep"]):
            audited = self.cuaudit(0, "--allow-no-cuda", *options, "--", sys.executable, "-c", script)
            self.assertEqual(audited.stdout, "SIGSEGV SIGUSR1\n")

    def test_a_thread_with_the_smallest_stack(self):
        # The shared runtime's variables start on a page, so any preloaded variable at all costs that thread a page.
        self.check([PROGRAMS / "behaviours_static"], "smallest_thread")

    def test_closing_every_descriptor_and_changing_directory(self):
        self.check(BEHAVIOURS, "daemon_like", CUAUDIT_LOG="calls.jsonl")
        self.assertIn(marked("behaviours.cu", "after closing"), self.places(rule=None))
        self.assertGreater(len((self.folder / "calls.jsonl").read_text().splitlines()), 5000)

    def test_a_closed_standard_error(self):
        self.check(BEHAVIOURS, "closed_stderr")
        self.assertEqual((self.folder / "own.txt").read_text(), "own data")

    def test_a_program_with_its_own_spdlog_and_xxhash(self):
        self.check([PROGRAMS / "own_libraries"], CUAUDIT_LOG="calls.jsonl")

    def test_wild_pointers_and_absurd_sizes(self):
        self.check(BEHAVIOURS, "wild_arguments")
        if not WITH_GPU:
            self.check(BEHAVIOURS, "wild_descriptions")


class Allocators(ProcessCase):
    def test_the_malloc_family(self):
        self.check(BEHAVIOURS, "heap")
        self.check(BEHAVIOURS, "heap_refusals")

    def test_a_program_built_with_asan(self):
        self.check([PROGRAMS / "behaviours_asan"], "heap", ASAN_OPTIONS="detect_leaks=0:protect_shadow_gap=0")

    def test_asan_still_finds_an_overflow(self):
        for way in WAYS:
            audited = self.same_as_native(
                way, PROGRAMS / "behaviours_asan", "heap_overflow", ASAN_OPTIONS="protect_shadow_gap=0"
            )
            self.assertIn("heap-buffer-overflow", audited.stderr)


@unittest.skipUnless(JEMALLOC, "jemalloc is not installed")
class Jemalloc(ProcessCase):
    def test_it_stays_the_allocator(self):
        self.assertNotEqual(
            self.execute(BEHAVIOURS[0], "heap", LD_PRELOAD=JEMALLOC).stdout, self.execute(BEHAVIOURS[0], "heap").stdout
        )
        self.check(BEHAVIOURS, "heap", LD_PRELOAD=JEMALLOC)
        self.check(BEHAVIOURS, "fork_among_threads", LD_PRELOAD=JEMALLOC)


class NoCuda(ProcessCase):
    def test_shells_compilers_and_python_stay_silent(self):
        threads_and_fork = "import os, threading; threading.Thread(target=print).start(); os.fork() and os.wait()"
        for program in (
            ["bash", "-c", "seq 1000 | sort -r | head -n 1; ls /proc/self/fd; exit 3"],
            [os.environ["CC"], "-O2", "-S", "-o", "-", HERE / "loader.c"],
            [sys.executable, "-W", "ignore", "-uc", threads_and_fork],
        ):
            with self.subTest(program=program[0]):
                self.assertEqual(self.same_as_native("preload", *program).stderr, "")
                self.assertEqual(list(self.folder.rglob("*")), [self.scratch])

    def test_nothing_of_cuda_is_loaded_and_no_thread_started(self):
        output = self.audited("preload", "cat", "/proc/self/maps", "/proc/self/status").stdout
        self.assertIn(LIBRARY.name, output)
        self.assertNotRegex(output, r"libcuda\.|libcudart|libcupti")
        self.assertIn("Threads:\t1\n", output)


class Linkage(ProcessCase):
    def test_only_wrappers_are_exported(self):
        names = [line.split()[-1] for line in self.execute("nm", "-D", "--defined-only", LIBRARY).stdout.splitlines()]
        self.assertIn("cudaMemcpy_ptds", names)
        wrapper = (
            r"(__)?cuda[A-Z]\w+|InitializeInjection\w*|__asan_default_options|"
            r"(m|c|re|v|pv|aligned_)alloc|reallocarray|(posix_)?memalign|free|_exit|_Exit|quick_exit|dl(open|close)|"
            r"f?exec\w+|posix_spawnp?|system|popen|malloc_usable_size|"
            r"__gmon_start__|dladdr|(un)?setenv|sigaction|(__sysv_)?signal"
        )
        self.assertEqual([name for name in names if not re.fullmatch(wrapper, name)], [])

    def test_only_glibc_and_libstdcxx_are_needed(self):
        system = r"lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s)\.so\.\d+|ld-linux.*"
        for binary in (LIBRARY, COMMAND):
            needed = re.findall(r"\(NEEDED\).*\[(.*)\]", self.execute("readelf", "-d", binary).stdout)
            self.assertIn("libc.so.6", needed)
            self.assertEqual([name for name in needed if not re.fullmatch(system, name)], [])


if __name__ == "__main__":
    unittest.main()
