"""A model compiled by Inductor, with Triton kernels and CUDA graph trees."""

# needs: torch triton
import torch

torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(256, 256), torch.nn.GELU(), torch.nn.Linear(256, 8)).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
compiled = torch.compile(model, mode="reduce-overhead")
for _ in range(8):
    torch.compiler.cudagraph_mark_step_begin()
    optimizer.zero_grad()
    loss = compiled(torch.randn(32, 256).cuda()).square().mean()
    loss.backward()
    optimizer.step()
    # Autotuning may change the order of a sum from run to run.
    print(f"{loss.item():.4f}")
