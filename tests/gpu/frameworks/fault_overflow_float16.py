"""A product overflows float16, and a later matrix product turns the infinities into NaNs."""

# needs: torch
# options: --deep
import torch

torch.manual_seed(0)
first, second = torch.nn.Linear(64, 128).cuda().half(), torch.nn.Linear(128, 64).cuda().half()
hidden = first(torch.randn(512, 64).cuda().half()) * 250
scaled = hidden * 500  # expect: not-a-number
print(second(torch.relu(scaled)).float().mean().item())
