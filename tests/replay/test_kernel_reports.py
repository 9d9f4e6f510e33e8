"""What the text and HTML reports show of kernels, from recordings."""

import os
import subprocess
import unittest
from pathlib import Path

RECORDINGS = Path(__file__).parent / "recordings"


def report(name: str, *options: str) -> str:
    command = [os.environ["COMMAND"], "replay", *options, str(RECORDINGS / f"{name}.jsonl")]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    return result.stdout + result.stderr


class Kernels(unittest.TestCase):
    def test_a_hint_is_one_visible_line(self) -> None:
        lines = [line for line in report("nans_without_deep").splitlines() if "--deep" in line]
        self.assertEqual(len(lines), 1)
        self.assertIn("a download holds NaNs", lines[0])

    def test_copies_have_typed_figures(self) -> None:
        self.assertIn("1030 float32 values from 1 to 1030, mean 515.5", report("blocks_rounded_down+fixed", "--copies"))

    def test_the_page_maps_each_buffer_and_lists_the_kernels(self) -> None:
        for name, legend in (
            ("blocks_rounded_down", "partly written"),
            ("third_launch_writes_one_block_too_many", "overrun"),
            ("iteration_blows_up", "NaN"),
        ):
            with self.subTest(name):
                page = report(name, "--html", "-", "--text", os.devnull)
                self.assertRegex(page, rf"<figcaption>the buffer from .*{legend}.*</figcaption>")
                self.assertIn("<h2>Kernels</h2>", page)


if __name__ == "__main__":
    unittest.main()
