"""ResNet-18 trained on batches from pinned memory, then saved and loaded."""

# needs: torch torchvision
import io

import torch
import torchvision

torch.manual_seed(0)
torch.use_deterministic_algorithms(True, warn_only=True)
model = torchvision.models.resnet18(num_classes=10).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
for _ in range(10):
    images = torch.randn(16, 3, 64, 64).pin_memory().cuda(non_blocking=True)
    labels = torch.randint(10, (16,)).cuda()
    optimizer.zero_grad()
    loss = torch.nn.functional.cross_entropy(model(images), labels)
    loss.backward()
    optimizer.step()
    print(loss.item())

checkpoint = io.BytesIO()
torch.save(model.state_dict(), checkpoint)
checkpoint.seek(0)
print(model.load_state_dict(torch.load(checkpoint)))
