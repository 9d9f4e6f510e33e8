"""Reads the scenarios in programs/ and judges a report against what their comments expect."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import Report, alarms, describe, unverified

HERE = Path(__file__).resolve().parent
SCENARIO = re.compile(r"^((?://.*\n)*)(FAULTY|CORRECT|TRANSPARENT)\((\w+)\) \{(?:.*\}|\n(?s:.*?)\n\})$", re.MULTILINE)
MARK = re.compile(r"(.*)// (expect|note): (\S+)")


@dataclass(frozen=True)
class Mark:
    rule: str
    statement: str
    is_note: bool

    @classmethod
    def on(cls, line: str) -> "Mark | None":
        match = MARK.fullmatch(line)
        return cls(match[3], "".join(match[1].split()), match[2] == "note") if match else None

    def fits(self, finding: Report) -> bool:
        """Goes by the text of the finding's line, so that a recording outlasts edits elsewhere in its file."""
        marked = Mark.on(finding["source"] or "")
        return marked is not None and (finding["rule"], marked.statement) == (self.rule, self.statement)


@dataclass(frozen=True)
class Scenario:
    source: Path
    function: str
    kind: str
    fixed: bool
    comments: str
    marks: tuple[Mark, ...]

    @property
    def name(self) -> str:
        return self.function + ("+fixed" if self.fixed else "")

    @property
    def faulty(self) -> bool:
        return self.kind == "FAULTY" and not self.fixed

    @property
    def must_fail(self) -> bool:
        return self.faulty and not all(mark.is_note for mark in self.marks)

    def directive(self, key: str) -> list[str]:
        keys = f"{key}|bug-{key}" if self.faulty else key
        return [
            word for text in re.findall(rf"^// (?:{keys}): (.*)$", self.comments, re.M) for word in shlex.split(text)
        ]

    @property
    def report_options(self) -> list[str]:
        """Those of its options that a replay takes too."""
        return [word for word in self.directive("options") if word == "--require-verified"]

    def problems(self, report: Report) -> Iterator[str]:
        seen = alarms(report)
        notes = [finding for finding in report["findings"] if finding["severity"] == "note"]
        for mark in self.marks:
            wanted = f"{mark.rule} at {mark.statement}"
            found = any(map(mark.fits, notes if mark.is_note else seen))
            if found and self.fixed and mark.is_note:
                yield f"still notes {wanted}"
            elif not found and not self.fixed:
                yield f"missed {wanted}, saw {[describe(finding) for finding in (notes if mark.is_note else seen)]}"
        if self.must_fail:
            roots = [describe(finding) for finding in seen if finding["caused_by"] is None]
            faults = int((self.directive("roots") or ["1"])[0])
            if roots and len(roots) != faults:
                yield f"{faults} planted, reported as {roots}"
            return
        if seen and self.kind != "TRANSPARENT":
            yield f"false alarm {[describe(finding) for finding in seen]}"
        for key, field in (("verified", "verified"), ("counted", "total")):
            for least in self.directive(key):
                if report["copies"][field] < int(least):
                    yield f"{key} {report['copies'][field]} copies of {least}; unverified: {unverified(report)}"


def scenarios_in(source: Path) -> Iterator[Scenario]:
    for match in SCENARIO.finditer(source.read_text()):
        comments, kind, function = match.groups()
        marks = tuple(filter(None, map(Mark.on, match[0].splitlines())))
        for fixed in (False, True) if kind == "FAULTY" else (False,):
            yield Scenario(source, function, kind, fixed, comments, marks)


def all_scenarios() -> list[Scenario]:
    return [scenario for source in sorted(HERE.glob("programs/*.cu")) for scenario in scenarios_in(source)]


def summary(results: dict[Scenario, list[str]]) -> str:
    """Takes the problems of each scenario."""
    lines = [f"FAIL {scenario.name}: {'; '.join(problems)}" for scenario, problems in results.items() if problems]
    faulty, correct = ([not problems for s, problems in results.items() if s.faulty == kind] for kind in (True, False))
    return "\n".join([*lines, f"faulty {sum(faulty)}/{len(faulty)}, correct {sum(correct)}/{len(correct)}"])
