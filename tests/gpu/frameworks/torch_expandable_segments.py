"""Tensors that span mappings of a growing and shrinking address range."""

# needs: torch
import os

os.environ["PYTORCH_CUDA_ALLOC_CONF"] = "expandable_segments:True"

import torch

torch.manual_seed(0)
kept = []
for size in (1_000, 3_000_000, 11_000_000, 500_000, 17_000_000, 6_000_000):
    kept = [*kept[-1:], torch.randint(100, (size,), dtype=torch.int32).cuda()]
    print((kept[-1].clone() * 2).cpu().sum().item())
    torch.cuda.empty_cache()
print(all(segment["is_expandable"] for segment in torch.cuda.memory_snapshot()))
