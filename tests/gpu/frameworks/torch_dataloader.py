"""Workers forked after CUDA has started, a pinning thread, and uploads prefetched on a side stream."""

# needs: torch
import torch
from torch.utils.data import DataLoader, TensorDataset

torch.manual_seed(0)
model = torch.nn.Linear(1024, 1).cuda()
optimizer = torch.optim.Adam(model.parameters())
dataset = TensorDataset(torch.randn(2048, 1024), torch.randn(2048, 1))
loader = DataLoader(
    dataset, batch_size=64, shuffle=True, num_workers=3, pin_memory=True, multiprocessing_context="fork"
)
side = torch.cuda.Stream()
for _ in range(2):
    for batch in loader:
        with torch.cuda.stream(side):
            inputs, targets = (tensor.cuda(non_blocking=True) for tensor in batch)
        torch.cuda.current_stream().wait_stream(side)
        for tensor in (inputs, targets):
            tensor.record_stream(torch.cuda.current_stream())
        optimizer.zero_grad()
        loss = torch.nn.functional.mse_loss(model(inputs), targets)
        loss.backward()
        optimizer.step()
    print(loss.item())
