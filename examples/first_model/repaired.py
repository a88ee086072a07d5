import torch
import torch.nn.functional as F
from torch import nn


class Net(nn.Module):
    def __init__(self, classes=10):
        super().__init__()
        self.first = nn.Conv2d(3, 6, kernel_size=5)
        self.second = nn.Conv2d(6, 16, kernel_size=3)
        self.hidden = nn.Linear(16 * 6 * 6, 120)
        self.scores = nn.Linear(120, classes)

    def forward(self, images):
        x = F.max_pool2d(F.relu(self.first(images)), 2)
        x = F.max_pool2d(F.relu(self.second(x)), 2)
        x = torch.flatten(x, 1)
        x = F.relu(self.hidden(x))
        return self.scores(x)


if __name__ == "__main__":
    images, labels = torch.randn(64, 3, 32, 32), torch.randint(10, (64,))
    loss = F.cross_entropy(Net()(images), labels)
    print(f"The loss before training: {loss.item():.2f}")
