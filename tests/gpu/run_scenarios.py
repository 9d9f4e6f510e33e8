#!/usr/bin/env python3
"""Builds the scenarios in programs/, runs them on the GPU under cuaudit and judges the reports."""

import argparse
import itertools
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

import harness
from harness import Outcome, Word
from scenarios import Scenario, all_scenarios, summary

# The entry points that each driver lacks. Hiding cuModuleLoadData stands for a driver that refuses the kernels.
SINCE_525 = "cuFuncGetParamInfo cuKernelGetParamInfo cuFuncGetName cuKernelGetName cuLogsRegisterCallback"
SINCE_470 = (
    "cuCtxGetId cuGraphKernelNodeGetParams_v2 cuKernelGetAttribute cuKernelGetFunction cuStreamWaitValue32_v2 "
    "cuStreamWriteValue32_v2 cuModuleLoadData"
)
HIDDEN = {"525": SINCE_525, "470": f"{SINCE_525} {SINCE_470}"}

Recipe = tuple[Path, tuple[str, ...]]


def recipe_of(scenario: Scenario) -> Recipe:
    libraries = ["-lcuda"] if scenario.source.stem.startswith("driver") else []
    return scenario.source, (*scenario.directive("flags"), *libraries)


def build(scenarios: list[Scenario], work: Path, architecture: str, flags: list[str]) -> dict[Recipe, Path]:
    def compile_one(recipe: Recipe) -> Path:
        source, own_flags = recipe
        folder = work / "".join(letter for letter in "".join(own_flags) if letter.isalnum())
        folder.mkdir(exist_ok=True)
        return harness.compile_cuda(source, folder / source.stem, architecture, [*flags, *own_flags])

    recipes = list({recipe_of(scenario) for scenario in scenarios})
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return dict(zip(recipes, pool.map(compile_one, recipes), strict=True))


def differences_from_native(scenario: Scenario, audited: Outcome, native: Outcome) -> list[str]:
    if (audited.status, audited.stdout) != (native.status, native.stdout):
        return [f"changed the program: {audited.status} {audited.stdout!r}, natively {native.status} {native.stdout!r}"]
    return [] if scenario.kind == "TRANSPARENT" else [f"is wrong natively too: {native.status} {native.stdout!r}"]


def judge(scenario: Scenario, binary: Path, work: Path, arguments: argparse.Namespace) -> list[str] | None:
    """Gives the scenario's problems, or None if this machine cannot stage it."""
    program: list[Word] = [binary, scenario.function, *(["fixed"] if scenario.fixed else [])]
    environment = dict(pair.split("=", 1) for pair in scenario.directive("env"))
    if arguments.driver:
        environment |= {"HIDDEN": HIDDEN[arguments.driver], "LD_PRELOAD": str(work / "hide.so")}
    reports = arguments.reports or work
    json_file, log = reports / f"{scenario.name}.json", work / f"{scenario.name}.jsonl"
    json_file.unlink(missing_ok=True)
    options: list[Word] = ["--json", json_file, "--fail-on", "never" if scenario.kind == "TRANSPARENT" else "warning"]
    options += scenario.directive("options")
    command: list[Word] = [arguments.cuaudit]
    if arguments.record:
        options += ["--log", log]
        # The same addresses in every run keep the diff of a new recording small.
        command = ["setarch", "--addr-no-randomize", *command]
    audited = harness.run([*command, *options, "--", *program], environment, arguments.timeout)
    if audited.status == harness.SKIPPED:
        return None
    (reports / f"{scenario.name}.txt").write_text(audited.stdout + audited.stderr)
    if log.exists():
        pids = itertools.count(1)
        recording = re.sub(r'"pid":\d+', lambda _: f'"pid":{next(pids)}', log.read_text())
        (arguments.record / log.name).write_text(harness.without_local_names(recording, work))

    report = harness.read_report(json_file)
    if report is None:
        return [f"no report (exit {audited.status}): {audited.stderr[-160:]!r}"]
    problems = list(scenario.problems(report))
    problems += [f"does not report {word}" for word in scenario.directive("reports") if word not in audited.stderr]
    if problems:
        return problems
    if scenario.must_fail:
        return [] if audited.status == 86 else [f"exit status {audited.status}, not 86"]
    if (audited.status, audited.stdout) == (0, "right\n"):
        return []
    return differences_from_native(scenario, audited, harness.run(program, environment, arguments.timeout))


def parse_arguments() -> argparse.Namespace:
    parser = harness.parser_with_cuaudit(__doc__)
    parser.add_argument("--build", choices=harness.BUILDS, default="default")
    parser.add_argument("--driver", choices=HIDDEN, help="hide the entry points that this driver lacks")
    parser.add_argument("--jobs", type=int, default=8, help="programs run at once")
    parser.add_argument("--timeout", type=float, default=40, help="seconds for each run")
    parser.add_argument("--record", type=harness.absolute, metavar="DIR", help="save each run's call log there")
    parser.add_argument("--reports", type=harness.absolute, metavar="DIR", help="keep each run's reports there")
    parser.add_argument("--compile-only", action="store_true", help="needs no GPU")
    parser.add_argument("names", nargs="*", help="scenarios, or files of programs/ without .cu (all)")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    architecture = "compute_75" if arguments.compile_only else harness.require_gpu()
    scenarios = [
        scenario
        for scenario in all_scenarios()
        if (not arguments.names or {scenario.function, scenario.source.stem} & set(arguments.names))
        and arguments.build in (scenario.directive("builds") or harness.BUILDS)
        and not (arguments.driver == "470" and (scenario.directive("verified") or scenario.directive("options")))
    ]
    if not scenarios:
        sys.exit("no scenario has such a name")
    unlinkable = [scenario for scenario in scenarios if not harness.can_link(scenario.directive("flags"))]
    scenarios = [scenario for scenario in scenarios if scenario not in unlinkable]
    for folder in filter(None, (arguments.record, arguments.reports)):
        folder.mkdir(parents=True, exist_ok=True)

    with tempfile.TemporaryDirectory() as work:
        binaries = build(scenarios, Path(work), architecture, harness.BUILDS[arguments.build])
        if arguments.compile_only:
            return 0

        if arguments.driver:
            hide = ["cc", "-O2", "-shared", "-fPIC", Path(__file__).with_name("hide.c"), "-o", Path(work, "hide.so")]
            subprocess.run(list(map(str, hide)), check=True)

        def judge_one(scenario: Scenario) -> list[str] | None:
            return judge(scenario, binaries[recipe_of(scenario)], Path(work), arguments)

        together = [scenario for scenario in scenarios if not scenario.directive("alone")]
        with ThreadPoolExecutor(arguments.jobs) as pool:
            verdicts = dict(zip(together, pool.map(judge_one, together), strict=True))
        verdicts |= {scenario: judge_one(scenario) for scenario in scenarios if scenario not in verdicts}

    results = {scenario: problems for scenario, problems in verdicts.items() if problems is not None}
    skipped = [scenario.name for scenario in (*unlinkable, *verdicts) if scenario not in results]
    print(f"{summary(results)} in the {arguments.build} build; skipped: {', '.join(skipped) or 'none'}")
    return int(any(results.values()))


if __name__ == "__main__":
    sys.exit(main())
