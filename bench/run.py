#!/usr/bin/env python3
"""Times workloads natively, under cuaudit and under compute-sanitizer, and prints medians as multiples of native."""

import argparse
import importlib.util
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))

import harness
import long_logs
import scale
from timing import HEADER, TOOLS, Row, Stopwatch

HERE = Path(__file__).resolve().parent
OURS = TOOLS[:3]
CALLS = [
    Row("launches", "Loop of tiny launches", 10_000, 1.6),
    Row("small_upload", "400 B upload", 2000, 3.0),
    Row("small_download", "400 B download", 2000, 2.4),
    Row("pageable_upload", "256 MiB pageable upload", 2, 1.15),
    Row("pageable_download", "256 MiB pageable download", 2, 1.6),
    Row("pinned_upload", "256 MiB pinned upload", 5, 1.3),
    Row("pinned_download", "256 MiB pinned download", 5, 2.5),
    Row("threaded_launches", "Tiny launches from 8 threads", 16_000, tools=OURS),
    Row("live_10000", "Tiny launches among 10,000 live allocations", 10_000, tools=OURS),
    Row("live_100000", "Tiny launches among 100,000 live allocations", 10_000, tools=OURS),
]
WITH_MEMCHECK = ("native", "cuaudit", "memcheck")
OVERLAP = [
    Row("copy_beside", "256 MiB device copy beside another stream's kernel", 20, 3, WITH_MEMCHECK),
    Row("copy_beside_large", "The same beside a kernel that could fill the GPU", 20, 3, WITH_MEMCHECK),
    Row("large_pipeline", "Three-stream pipeline, 12 pieces of 32 MiB", 3, 2.5, WITH_MEMCHECK),
    Row("small_pipeline", "Three-stream pipeline, 12 pieces of 2 MiB", 20, 3, WITH_MEMCHECK),
    Row("tiny_async", "256 B asynchronous upload, 10,000 in a row", 10_000, 3, WITH_MEMCHECK),
    Row("threaded_copies", "256 KiB up, kernel and down, from 16 threads", 1600, 3, WITH_MEMCHECK),
    Row("batch_10000", "Batch of 10,000 uploads of 4 KiB", 3, 4, WITH_MEMCHECK),
    Row("batch_50000", "Batch of 50,000 uploads of 4 KiB", 1, 4, WITH_MEMCHECK),
    Row("stream_per_task", "A new stream for each launch", 10_000, 1.5, WITH_MEMCHECK),
    Row("streams_and_legacy", "Launches on 1,500 streams and the legacy stream", 3, 2, WITH_MEMCHECK),
    Row("fork_join", "Fork to 500 streams and join", 10, 2, WITH_MEMCHECK),
]
HAZARDS = [
    Row("shared_queues", "Kernels of 5 ms in 32 streams", 5, 1.1, TOOLS[:2]),
    Row("dependent_launches", "Programmatic dependent launch", 2000, 1.2, TOOLS[:2]),
    Row("one_processor", "Three-stream pipeline of 8 MiB pieces, on one processor", 20, 15, TOOLS[:2], processors=1),
    Row("second_context", "256 KiB upload while another context runs a kernel", 40, 5, TOOLS[:2]),
    Row("lambdas", "Time step of a grid code built on lambdas", 200, 1.35, TOOLS[:2]),
]
PYTORCH = [
    Row("resnet", "ResNet-18 step, batch of 64 from pinned memory", 10, 1.15, TOOLS[:4]),
    Row("inference_32", "ResNet-18 inference on three streams, batch of 32", 30, 1.5, WITH_MEMCHECK),
    Row("inference_128", "ResNet-18 inference on three streams, batch of 128", 15, 1.5, WITH_MEMCHECK),
]
# Traces thin out as a run goes on, so short samples would depend on where they fall. These take five native seconds.
deep_row = partial(Row, tools=(*WITH_MEMCHECK, "racecheck"), options=["--deep"])
DEEP = [
    deep_row("jacobi_4", "--deep: Jacobi step on two buffers of 4 MiB", 200, 4, whole_run=1_000_000),
    deep_row("jacobi_256", "--deep: Jacobi step on two buffers of 256 MiB", 20, 1.8, whole_run=22_000),
]
DEEP_RESNET = deep_row("deep_resnet", "--deep: ResNet-18 step", 10, 3.7, tools=TOOLS[:2], whole_run=350)
DEEP_LAMBDAS = deep_row("deep_lambdas", "--deep: time step of a grid code built on lambdas", 200, 3, whole_run=10_000)
TRIVIAL = Row("trivial", "A trivial program, start to report", 1, 1.3, TOOLS[:4])
MALLOC = Row("malloc_loop", "Host loop of nothing but malloc and free", 2_000_000, 1.1, TOOLS[:2])
START = Row("start", "Start of a process with no CUDA", 200)
GROUPS = {
    "calls": [row.name for row in CALLS],
    "overlap": [row.name for row in OVERLAP],
    "hazards": [row.name for row in HAZARDS],
    "pytorch": [row.name for row in (*PYTORCH, DEEP_RESNET)],
    "deep": [row.name for row in (*DEEP, DEEP_LAMBDAS, DEEP_RESNET)],
    "gpu": [
        *(row.name for row in (*CALLS, *OVERLAP, *HAZARDS, *PYTORCH, *DEEP, DEEP_LAMBDAS, DEEP_RESNET, TRIVIAL)),
        "growth",
    ],
    "host": [MALLOC.name, START.name, "merge", "findings", "diff"],
}


def parse_arguments() -> argparse.Namespace:
    parser = harness.parser_with_cuaudit(__doc__)
    names = [*GROUPS, *GROUPS["gpu"], *GROUPS["host"]]
    parser.add_argument("--no-sanitizer", action="store_true", help="leave compute-sanitizer out")
    parser.add_argument("--rounds", type=int, default=11, help="samples of each row under each tool")
    parser.add_argument("--patience", type=float, default=45, help="seconds to wait for one sample")
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join(names)} (all that this machine allows)")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(names):
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    return arguments


def measure(
    wanted: set[str], stopwatch: Stopwatch, workloads: Path, overlap: Path, hazards: Path, trivial: Path
) -> bool:
    """Prints each row as soon as it is known. Returns whether all could be measured."""
    timed: list[Row] = []

    def show(*rows: Row) -> None:
        print(*([] if timed else [HEADER]), *rows, sep="\n", flush=True)
        timed.extend(rows)

    if calls := [row for row in CALLS if row.name in wanted]:
        stopwatch.time_inside([workloads], calls)
        show(*calls)

    def time_process(rows: list[Row], *program: harness.Word) -> None:
        if chosen := [row for row in rows if row.name in wanted]:
            stopwatch.time_inside(program, chosen, whole_process=True)
            show(*chosen)

    for row in OVERLAP:
        time_process([row], overlap)
    for row in HAZARDS:
        time_process([row], hazards)
    time_process(PYTORCH[:1], sys.executable, HERE / "resnet.py")
    time_process(PYTORCH[1:], sys.executable, HERE / "inference.py")
    for row in DEEP:
        time_process([row], workloads)
    time_process([DEEP_LAMBDAS], hazards)
    time_process([DEEP_RESNET], sys.executable, HERE / "resnet.py")
    if TRIVIAL.name in wanted:
        stopwatch.time_whole(trivial, TRIVIAL)
        show(TRIVIAL)
    if MALLOC.name in wanted:
        stopwatch.time_inside([workloads], [MALLOC])
        show(MALLOC)
    if START.name in wanted:
        stopwatch.time_start_without_cuda(START)
        show(START)
    if "growth" in wanted:
        print(f"\n{scale.growth(stopwatch, workloads)}", flush=True)
    if "merge" in wanted:
        print(f"\n{scale.merge(stopwatch, trivial)}")
    if "findings" in wanted:
        print(f"\n{scale.many_findings(stopwatch)}")
    if "diff" in wanted:
        print(f"\n{long_logs.compare(stopwatch.cuaudit, stopwatch.work)}")
    return all({"native", "cuaudit"} <= row.samples.keys() for row in timed)


def main() -> int:
    arguments = parse_arguments()
    # In another process, since a driver held open here would shorten the start of every program.
    with ProcessPoolExecutor(1) as elsewhere:
        architecture = elsewhere.submit(harness.gpu_architecture).result()
    wanted = {name for word in arguments.rows or ("gpu", "host") for name in GROUPS.get(word, [word])}
    if architecture is None and wanted & set(GROUPS["gpu"]):
        print("There is no usable GPU, so the rows that need one are left out.\n")
        wanted -= set(GROUPS["gpu"])
    if wanted & set(GROUPS["pytorch"]) and not importlib.util.find_spec("torchvision"):
        print("torchvision is not installed, so ResNet-18 is left out.\n")
        wanted -= set(GROUPS["pytorch"])
    if not wanted:
        return harness.SKIPPED

    sanitizers = not arguments.no_sanitizer and shutil.which("compute-sanitizer") is not None
    with tempfile.TemporaryDirectory() as work, ThreadPoolExecutor() as pool:

        def build(name: str) -> Path:
            flags = ["-O2", "--extended-lambda", "-lcuda"] if name == "hazards" else ["-O2"]
            return harness.compile_cuda(HERE / f"{name}.cu", Path(work, name), architecture or "compute_75", flags)

        stopwatch = Stopwatch(arguments.cuaudit, Path(work), arguments.rounds, arguments.patience, sanitizers)
        return int(not measure(wanted, stopwatch, *pool.map(build, ("workloads", "overlap", "hazards", "trivial"))))


if __name__ == "__main__":
    sys.exit(main())
