"""ResNet-18 inference on three streams, from and to pinned memory. Takes requests as requests.cuh does.

A request's name ends in the batch size. Small batches are bound by the host's launches, and large ones by the GPU.
"""

import sys
import time

import torch
import torchvision

LARGEST = 128


def main() -> None:
    model = torchvision.models.resnet18().cuda().eval()
    lanes = [
        (torch.cuda.Stream(), torch.randn(LARGEST, 3, 224, 224).pin_memory(), torch.empty(LARGEST, 1000).pin_memory())
        for _ in range(3)
    ]
    torch.cuda.synchronize()
    while request := sys.stdin.readline().split():
        size, batches = int(request[0].rpartition("_")[2]), int(request[1])
        start = time.perf_counter()
        for batch in range(batches):
            stream, images, scores = lanes[batch % len(lanes)]
            with torch.cuda.stream(stream):
                scores[:size].copy_(model(images[:size].cuda(non_blocking=True)), non_blocking=True)
        torch.cuda.synchronize()
        print("result", (time.perf_counter() - start) / batches, flush=True)


if __name__ == "__main__":
    with torch.inference_mode():
        main()
