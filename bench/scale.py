"""Measures what could grow with a job: memory, journals and the time to merge them."""

import os
import re
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness
from timing import Stopwatch, duration
from worker import Worker

MIB = 1 << 20
MILLION = 1_000_000


def memory_of(worker: Worker) -> tuple[float, float]:
    """Resident host memory of the process, and memory in use on the whole device, in MiB."""
    pid, device = worker.ask("pid"), worker.ask("device_bytes")
    if pid is None or device is None:
        return float("nan"), float("nan")
    resident = re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{int(pid)}/status").read_text())
    return int(resident[0]) / 1024, device / MIB


def growth(stopwatch: Stopwatch, workloads: Path) -> str:
    native = Worker("native", [workloads], stopwatch.patience)
    native.ask("mixed_calls", MILLION // 10)
    native_host, native_device = memory_of(native)
    native.finish()

    journals = stopwatch.work / "growth"
    audited = Worker("cuaudit", [*stopwatch.prefix("cuaudit"), "--out", journals, workloads], stopwatch.patience)
    lines = [
        "| Calls | Host memory above native, CUPTI's included | Device memory above native | Journal |",
        "|---" * 4 + "|",
    ]
    for millions in range(1, 11):
        audited.ask("mixed_calls", MILLION)
        if millions in (1, 10):
            host, device = memory_of(audited)
            journal = sum(file.stat().st_size for file in journals.rglob("*") if file.is_file()) / MIB
            sizes = " | ".join(f"{size:.2f} MiB" for size in (host - native_host, device - native_device, journal))
            lines.append(f"| {millions * MILLION:,} | {sizes} |")
    audited.finish()
    return "\n".join(lines)


def merge(stopwatch: Stopwatch, trivial: Path, ranks: int = 1000) -> str:
    journals, merged = stopwatch.work / "ranks", stopwatch.work / "merged.json"

    def run_rank(rank: int) -> None:
        environment = {"CUDA_VISIBLE_DEVICES": "-1", "SLURM_PROCID": str(rank)}
        harness.run([stopwatch.cuaudit, "--out", journals, trivial], environment)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(run_rank, range(ranks)))
    samples = []
    for _ in range(3):
        start = time.perf_counter()
        harness.run([stopwatch.cuaudit, "report", "--json", merged, journals])
        samples.append(time.perf_counter() - start)
    report = harness.read_report(merged)
    if report is None or len(report["processes"]) != ranks:
        return f"Merging {ranks:,} journals failed."
    taken = duration(statistics.median(samples))
    return f"Merging {ranks:,} journals into {len(report['findings'])} findings takes {taken}."


def many_findings(stopwatch: Stopwatch, count: int = 30_000) -> str:
    """Every line of one source file ignores a failed call."""
    source, journals = stopwatch.work / "findings.cu", stopwatch.work / "findings.out"
    functions = [f"void part{n}() {{\n" + "  cudaSetDevice(-1);\n" * 100 + "}\n" for n in range(count // 100)]
    calls = "".join(f"  part{n}();\n" for n in range(len(functions)))
    source.write_text(f"{''.join(functions)}int main() {{\n{calls}}}\n")
    program = harness.compile_cuda(source, stopwatch.work / "findings", "compute_75", ["-g"])
    harness.run([stopwatch.cuaudit, "--out", journals, program], {"CUDA_VISIBLE_DEVICES": "-1"})
    samples = []
    for _ in range(3):
        start = time.perf_counter()
        harness.run([stopwatch.cuaudit, "report", "--notes", "--json", stopwatch.work / "findings.json", journals])
        samples.append(time.perf_counter() - start)
    found = len((harness.read_report(stopwatch.work / "findings.json") or {}).get("findings", []))
    taken = duration(statistics.median(samples))
    return f"Reporting {found:,} findings in one source file, as text and JSON, takes {taken}."
