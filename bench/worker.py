"""A long-lived process that times workloads on request."""

import contextlib
import os
import select
import signal
import subprocess
import sys
from collections.abc import Sequence

from harness import Word


class Worker:
    def __init__(self, label: str, command: Sequence[Word], patience: float) -> None:
        self.label, self.patience = label, patience
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0, start_new_session=True)

    def ask(self, workload: str, iterations: int = 1) -> float | None:
        """Gives None, now and from now on, if the process has ended or takes too long."""
        assert self.process.stdin and self.process.stdout
        if self.process.returncode is not None:
            return None
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.write(f"{workload} {iterations}\n".encode())
            while select.select([self.process.stdout], [], [], self.patience)[0]:
                line = self.process.stdout.readline()
                if line.startswith(b"result "):
                    return float(line.split()[1])
                if not line:
                    break
        print(f"{self.label} gave no result for {workload}", file=sys.stderr)
        self.kill()
        return None

    def finish(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()
        try:
            self.process.wait(self.patience)
        except subprocess.TimeoutExpired:
            self.kill()

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
