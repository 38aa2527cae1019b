"""A network such as a user would give to the model `torch`."""

import torch
from torch import nn


class TinyNetwork(nn.Module):
    def __init__(self, inputs, classes):
        super().__init__()
        self.image = nn.Sequential(nn.Conv3d(1, 2, 8, 8), nn.ReLU(), nn.Flatten())
        self.head = nn.Sequential(nn.Linear(16 + inputs, 16), nn.ReLU(), nn.Linear(16, classes))

    def forward(self, volumes, features):
        return self.head(torch.cat([self.image(volumes), features], dim=1))
