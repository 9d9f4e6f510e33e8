"""A ResNet-18 training step on a batch of 64 from pinned memory. Takes requests as requests.cuh does."""

import sys
import time

import torch
import torchvision


def main() -> None:
    model = torchvision.models.resnet18().cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    batches = [(torch.randn(64, 3, 224, 224).pin_memory(), torch.randint(1000, (64,)).pin_memory()) for _ in range(2)]
    while request := sys.stdin.readline().split():
        steps = int(request[1])
        start = time.perf_counter()
        for step in range(steps):
            images, labels = (tensor.cuda(non_blocking=True) for tensor in batches[step % 2])
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(images), labels).backward()
            optimizer.step()
        torch.cuda.synchronize()
        print("result", (time.perf_counter() - start) / steps, flush=True)


if __name__ == "__main__":
    main()
