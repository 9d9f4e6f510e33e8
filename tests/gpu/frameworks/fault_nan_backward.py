"""The derivative of a root at zero is infinite, and the backward pass multiplies it by zero."""

# needs: torch
# options: --deep
import torch

torch.manual_seed(0)
layer = torch.nn.Linear(128, 64).cuda()
with torch.autocast("cuda", dtype=torch.bfloat16):
    outputs = layer(torch.rand(512, 128).cuda()).float()
loss = (outputs - outputs.detach()).square().sum().sqrt()
loss.backward()  # expect: not-a-number
print(layer.weight.grad.sum().item())
