"""With CUPTI left to it, torch.profiler still sees the GPU, and copies through the shared runtime are verified."""

# needs: torch
# options: --cupti off
import torch
from torch.profiler import ProfilerActivity, profile

with profile(activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]) as profiler:
    print((torch.arange(100_000).cuda() * 2).cpu().sum().item())
print("GPU events:", any(event.device_type == torch.autograd.DeviceType.CUDA for event in profiler.events()))
