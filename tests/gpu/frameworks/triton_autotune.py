"""An autotuned Triton kernel, launched through the driver API on PyTorch's tensors."""

# needs: torch triton
import torch
import triton
import triton.language as tl


@triton.autotune(configs=[triton.Config({"block": block}) for block in (128, 1024)], key=["size"])
@triton.jit
def add(left, right, out, size, block: tl.constexpr):
    at = tl.program_id(0) * block + tl.arange(0, block)
    inside = at < size
    tl.store(out + at, tl.load(left + at, mask=inside) + tl.load(right + at, mask=inside), mask=inside)


size = 100_000
left, right = torch.arange(size).cuda(), torch.arange(size).flip(0).cuda()
out = torch.empty_like(left)
add[lambda meta: (triton.cdiv(size, meta["block"]),)](left, right, out, size)
print(out.cpu().sum().item())
