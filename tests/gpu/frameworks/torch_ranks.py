"""Two ranks started by torchrun on one GPU."""

# needs: torch
import os
import socket
import sys

if "RANK" not in os.environ:
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1]
    options = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    os.execv(sys.executable, [sys.executable, "-m", "torch.distributed.run", *options, __file__])

import torch

sys.stdout.write(f"{torch.arange(1000).cuda().square().sum().item()}\n")
