"""A whole training step captured in a CUDA graph and replayed on new inputs."""

# needs: torch
import torch

torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(256, 256), torch.nn.ReLU(), torch.nn.Linear(256, 8)).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
inputs = torch.randn(32, 256).cuda()


def step():
    loss = model(inputs.clone()).square().mean()
    loss.backward()
    optimizer.step()
    return loss.detach()


warm_up = torch.cuda.Stream()
warm_up.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(warm_up):
    for _ in range(3):
        optimizer.zero_grad()
        step()
torch.cuda.current_stream().wait_stream(warm_up)

graph = torch.cuda.CUDAGraph()
optimizer.zero_grad()
with torch.cuda.graph(graph):
    result = step()
for _ in range(20):
    inputs.copy_(torch.randn(32, 256))
    graph.replay()
    print(result.item())
