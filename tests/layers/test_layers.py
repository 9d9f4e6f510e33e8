"""Each stage includes only the stages below it."""

import graphlib
import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# What each stage may include besides itself and core/model. docs/architecture.md has the same table.
USES = {
    "core/model": [],
    "core/platform": [],
    "core/json": [],
    "core/journal": ["core/json", "core/platform"],
    "core/state": [],
    "core/trace": ["core/platform"],
    "core/rules": ["core/state"],
    "core/compare": ["core/rules", "core/state"],
    "core/decode": ["core/platform"],
    "core/probe": ["core/decode", "core/platform", "core/state", "core/trace"],
    "core/record": ["core/decode", "core/journal", "core/platform", "core/probe", "core/rules", "core/state"],
    "core/process": ["core/journal", "core/platform", "core/probe", "core/record"],
    "cupti": ["core/decode", "core/platform", "core/process", "core/record"],
    "sanitizer": ["cupti", "core/platform", "core/probe", "core/process"],
    "interpose": ["cupti", "sanitizer", "core/decode", "core/platform", "core/process", "core/record"],
    "report/binary": ["core/platform"],
    "report": ["report/binary", "core/compare", "core/json", "core/rules"],
    "cli": ["core/compare", "core/journal", "core/platform", "core/rules", "report", "report/binary"],
}
WITHOUT_CUDA = [f"core/{name}" for name in ("model", "json", "platform", "journal", "trace", "state", "rules")]
WITHOUT_CUDA += ["core/compare", "report/binary", "report"]


def stage_of(path):
    return max((stage for stage in USES if path.startswith(stage + "/")), key=len, default=None)


def includes():
    for top in {stage.split("/")[0] for stage in USES}:
        for source in (ROOT / top).rglob("*"):
            if source.suffix in (".h", ".cpp", ".cu", ".cuh"):
                for header in re.findall(r'^#include ["<](.*)[">]', source.read_text(), re.M):
                    yield str(source.relative_to(ROOT)), header


class Layers(unittest.TestCase):
    def test_every_source_is_in_a_stage(self):
        self.assertEqual({stage_of(source) for source, _ in includes()}, set(USES))

    def test_the_stages_form_no_cycle(self):
        self.assertCountEqual(graphlib.TopologicalSorter(USES).static_order(), USES)

    def test_a_stage_includes_only_those_that_it_uses(self):
        wrong = [
            (source, header)
            for source, header in includes()
            if stage_of(header) not in (None, "core/model", stage_of(source), *USES[stage_of(source)])
        ]
        self.assertEqual(wrong, [])

    def test_judging_and_reporting_need_no_cuda_header(self):
        cuda = [
            (s, header) for s, header in includes() if stage_of(s) in WITHOUT_CUDA and re.match("cuda|cupti", header)
        ]
        self.assertEqual(cuda, [])

    def test_only_the_auditor_holds_the_writer_of_the_state(self):
        holders = {s for s, header in includes() if header == "core/state/tracker.h" and stage_of(s) != "core/state"}
        self.assertEqual(holders, {"core/rules/engine/auditor.h"})


if __name__ == "__main__":
    unittest.main()
