"""MONAI's 3D Swin Transformer as a classifier, and the stem that CNN-VSwinFormer puts before it."""

import math
from collections.abc import Sequence

import torch
from monai.networks.nets.swin_unetr import SwinTransformer
from torch import Tensor, nn

CHANNELS_PER_HEAD = 32  # or fewer, where that does not divide the width


class SwinClassifier(nn.Module):
    """(n, channels, x, y, z) to logits."""

    def __init__(
        self,
        channels: int,
        patch: Sequence[int],
        width: int,
        depths: Sequence[int],
        window: int,
        classes: int,
    ) -> None:
        super().__init__()
        heads = [
            width // math.gcd(width, CHANNELS_PER_HEAD) << stage for stage in range(len(depths))
        ]
        options = {"drop_path_rate": 0.1, "patch_norm": True, "downsample": "mergingv2"}
        swin = SwinTransformer(channels, width, (window,) * 3, patch, depths, heads, **options)  # type: ignore[arg-type]
        layers = [*swin.layers1, *swin.layers2, *swin.layers3, *swin.layers4]
        # MONAI merges patches after the last stage too, for the decoder of its U-Net.
        layers[-1].downsample = None
        self.stages = nn.Sequential(swin.patch_embed, *layers)
        self.norm = nn.LayerNorm(swin.num_features)
        self.head = nn.Linear(swin.num_features, classes)

    def forward(self, volumes: Tensor) -> Tensor:
        for stage in self.stages:
            volumes = stage(volumes.contiguous())
        return self.head(self.norm(volumes.flatten(2).mT).mean(1))


class BlockAttention(nn.Module):
    """CBAM: reweight the channels, then the voxels."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = max(channels // 8, 2)
        self.channels = nn.Sequential(
            nn.Linear(channels, hidden), nn.ReLU(), nn.Linear(hidden, channels)
        )
        self.voxels = nn.Conv3d(2, 1, 7, padding=3)

    def forward(self, maps: Tensor) -> Tensor:
        flat = maps.flatten(2)
        weights = torch.sigmoid(self.channels(flat.mean(2)) + self.channels(flat.amax(2)))
        maps = maps * weights[..., None, None, None]
        return maps * torch.sigmoid(self.voxels(torch.stack([maps.mean(1), maps.amax(1)], 1)))


def convolution_stem(channels: int) -> nn.Sequential:
    """After Zhou et al. 2025. It halves each side."""
    return nn.Sequential(
        nn.Conv3d(1, channels, 3, stride=2, padding=1),
        nn.GroupNorm(4, channels),
        nn.GELU(),
        BlockAttention(channels),
        nn.Conv3d(channels, channels, 3, padding=1, groups=channels),
        nn.Conv3d(channels, channels, 1),
    )
