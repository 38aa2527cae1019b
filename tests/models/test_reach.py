"""At its preset's shape, every part of the brain reaches each network's output."""

import numpy as np
import pytest
import torch

from alzfuse.core.settings import read_yaml
from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.models.networks.kernels import prepare_kernels
from alzfuse.models.registry import parse_model
from tests.studies import CHECKOUT

PRESETS = {
    name: recipe
    for preset, group in (("adni", "branches"), ("oasis1", "benchmark"))
    for name, recipe in read_yaml(CHECKOUT / f"presets/{preset}.yaml")[group].items()
    if name not in ("tab", "tabular_mlp") and not name.startswith("trifuse_")
}
REGIONS = [
    "inferior_temporal_gyrus_*",
    "middle_temporal_gyrus_*",
    "hippocampus",
    "frontal_pole",
    "occipital_pole",
    "precentral_gyrus",
    "superior_parietal_lobule",
]


def gradient_map(model, inside, seed):
    """Of an untrained network's logits by its input, with a mean of one in the brain."""
    torch.manual_seed(seed)
    network = prepare_kernels(model.build(3, 0, pretrained=False), torch.device("cpu")).eval()
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.reset_parameters()  # timm starts residual branches at zero, until trained
    images = torch.randn(1, *inside.shape, requires_grad=True)
    logits = network.requires_grad_(False)(images, torch.zeros(1, 0))[0]
    (logits[-1] - logits[0]).backward()
    gradient = images.grad[0].abs().numpy()
    return gradient / np.average(gradient, weights=inside)


def uneven_regions(recipe):
    """Those that count for under half of the average voxel, or a fifth less on one side."""
    model, atlas = parse_model(recipe, "model"), load_atlas()
    brain = atlas.brain[::-1]

    def arranged(mask):
        return np.concatenate(
            [transform.arrange(mask[transform.box(brain)]) for transform in model.transforms()]
        )

    inside = arranged(brain)
    # One draw of weights favours a side by up to a quarter.
    gradient = np.mean([gradient_map(model, inside, seed) for seed in range(3)], axis=0)
    found = {}
    for region in REGIONS:
        masks = [arranged(atlas.mask(f"{side}_{region}")[::-1]) for side in ("left", "right")]
        if min(mask.sum() for mask in masks) > 100:  # one plane's slices miss some regions
            found[region] = [np.average(gradient, weights=mask) for mask in masks]
    assert len(found) >= 3
    return {name: sides for name, sides in found.items() if min(sides) < max(0.5, 0.8 * max(sides))}


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=() if name == "mri" else pytest.mark.slow) for name in PRESETS],
)
def test_every_region_counts_and_left_and_right_alike(name):
    assert uneven_regions(PRESETS[name]) == {}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mri", "resnet18_3d"])
def test_pooling_with_floor_is_caught(name):
    """Not HCCT's: its width pools evenly, and floor slights only the front and top edges."""
    assert uneven_regions(PRESETS[name] | {"ceil_mode": False})
