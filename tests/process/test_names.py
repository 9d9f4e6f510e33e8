"""Findings take the names that a program gives through NVTX and Kokkos, and say where a heap block came from."""

import unittest

from process_case import PROGRAMS, WAYS, ProcessCase, marked

NAMED = PROGRAMS / "named"


class Labels(ProcessCase):
    def launch(self, way, mode, **variables):
        self.same_as_native(way, NAMED, mode, **variables)
        self.await_true((self.folder / "r.json").exists)
        (finding,) = self.report()["findings"]
        return finding

    def test_a_range(self):
        for way in WAYS:
            finding = self.launch(way, "range")
            self.assertEqual(finding["label"], "<forward>")
            self.assertIn("kernel `work()` (in `<forward>`)", finding["message"])

    def test_a_kokkos_label_with_no_fence(self):
        for way in WAYS:
            self.assertIn("kernel `diffuse`", self.launch(way, "kokkos")["message"])

    def test_tools_of_the_users_keep_their_calls(self):
        self.assertIsNone(self.launch("command", "own_tool")["label"])
        self.assertIsNone(self.launch("command", "range", NVTX_INJECTION64_PATH="/no/such/tool.so")["label"])

    def test_a_label_does_not_change_the_fingerprint(self):
        first, second = (self.launch("command", mode)["fingerprint"] for mode in ("kokkos", "own_tool"))
        self.assertEqual(first, second)

    def test_an_overrun_heap_block_has_its_allocation(self):
        printed = self.audited("command", NAMED, "heap", CUAUDIT_NOTES=1).stderr
        for mark in ("vector", "block"):
            self.assertIn(f"the block was allocated at named.cu:{marked('named.cu', mark)[1]}", printed)


if __name__ == "__main__":
    unittest.main()
