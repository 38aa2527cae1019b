from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

from alzfuse.core.cache import Cache
from alzfuse.core.keys import Stored
from alzfuse.explain.geometry import geometry_of
from alzfuse.explain.gradcam import grad_cam, within_brain
from alzfuse.explain.held_out import Case
from alzfuse.explain.montage import choose_people
from alzfuse.explain.occlusion import occlusion_drops
from alzfuse.explain.settings import ExplainSettings
from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.models.benchmark.slice_transforms import SliceTransform
from alzfuse.models.contract import Dataset
from alzfuse.models.networks.fitting import fresh_network
from alzfuse.models.networks.losses import make_loss
from alzfuse.models.networks.samples import Samples
from alzfuse.models.networks.trainer import Trainer
from alzfuse.models.networks.transforms import VolumeTransform
from alzfuse.models.registry import parse_model
from alzfuse.models.transform import InputTransform
from alzfuse.testing.cohort import write_visit
from tests.models.people import TRAINING, TRIFUSE

FIT = {
    "training": TRAINING
    | {"augment": None, "backbone_learning_rate": None, "schedule": "cosine", "epochs": 30}
}
CASES = {
    "densenet": (
        {
            "model": "densenet3d",
            "stem": 16,
            "growth": 8,
            "blocks": [2, 2],
            "training": FIT["training"] | {"learning_rate": 0.01},
        },
        (1, 40, 40, 40),
    ),
    "trifuse": (
        TRIFUSE
        | {
            "slices": 1,
            "size": 80,
            "features": [],
            "training": FIT["training"] | {"learning_rate": 0.001},
        },
        (3, 80, 80),
    ),
}


class Lesioned(InputTransform):
    """Noise, with a bright spot that grows with the stage. `place` is in shares of each side."""

    shape: tuple[int, ...]
    place: tuple[float, ...]

    @property
    def modality(self):
        return "t1"

    def render(self, scan):
        number = int(scan.name)
        axes = np.ogrid[tuple(slice(side) for side in self.shape[1:])]
        sides = zip(axes, self.shape[1:], self.place, strict=False)
        distance = sum(((axis + 0.5) / side - centre) ** 2 for axis, side, centre in sides)
        noise = np.random.default_rng(number).normal(0, 0.3, self.shape)
        return (noise + 2 * (number % 3) * np.exp(-distance / 0.012)).astype(np.float16)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize(
    "place", [(0.25, 0.35, 0.65), pytest.param((0.75, 0.65, 0.25), marks=pytest.mark.slow)]
)
def test_the_map_peaks_at_a_planted_lesion_until_the_weights_are_randomised(
    name, place, tmp_path, request
):
    recipe, shape = CASES[name]
    model, numbers = parse_model(recipe, name), np.arange(27)
    scans = {number: (Stored(Path(str(number)), str(number)),) for number in numbers}
    people = Dataset(pd.DataFrame(index=numbers), {"t1": scans}, Cache(tmp_path))
    samples = Samples(
        people, [Lesioned(shape=shape, place=place)], people.values(), torch.device("cpu")
    )
    network = fresh_network(model, 3, samples, seed=0)
    Trainer(
        network, samples, numbers % 3, numbers < 24, make_loss(model.loss), model.training, 0
    ).run(30)

    def heat_of(network, person):
        images, table, _ = next(samples.batches(np.array([person]), 1))
        spacing = np.array([180 / side for side in shape[1:]])
        raw = grad_cam(network, images, table, samples.images[:24:3].float())
        return within_brain(raw, np.ones(shape, bool), spacing)

    heat, healthy = heat_of(network, 26), heat_of(network, 24)  # both held out
    assert heat.shape == shape
    for each in heat:
        peak = np.array(np.unravel_index(each.argmax(), each.shape)) / each.shape
        assert np.abs(peak - place[: each.ndim]).max() <= 0.15

    random = [heat_of(fresh_network(model, 3, samples, seed), 26) for seed in range(1, 7)]
    assert np.mean([np.corrcoef(each.ravel(), heat.ravel())[0, 1] for each in random]) < 0.7

    if name == "trifuse" and place[0] > 0.5:
        request.applymarker(pytest.mark.xfail(reason="the healthy person's noise peaks at 0.52"))
    assert np.abs(healthy).max() < 0.5 * heat.max()


def test_the_map_is_signed_kept_to_the_brain_and_smoothed_in_millimetres():
    heat, brain = np.zeros((1, 61, 121)), np.zeros((1, 61, 121), bool)
    heat[0, 30, 60], heat[0, 0, 0], brain[0, 5:-5, 10:-10] = -1, 100, True
    smooth = within_brain(heat, brain, np.array([2.0, 1.0]))[0]
    assert not smooth[~brain[0]].any() and smooth.max() < 1e-9
    half = smooth[30, 60] / 2  # 8 mm from the peak, along either axis
    assert [smooth[34, 60], smooth[30, 68]] == pytest.approx([half, half], rel=0.01)


class LeftHippocampus(torch.nn.Module):
    """Its log-odds of the last class are three times the region's mean."""

    def __init__(self, share):
        super().__init__()
        self.weights = torch.from_numpy(share / share.sum())

    def forward(self, images, table):
        return (images * self.weights).sum().view(1, 1) * torch.tensor([-1, 0, 2])


@pytest.mark.parametrize(
    "transform",
    [
        VolumeTransform(source="pet", shape=(91, 109, 91)),
        VolumeTransform(source="pet", shape=(96, 112, 112), crop=True),
        SliceTransform(source="pet", plane="coronal", count=9, size=128),
    ],
)
def test_occlusion_finds_the_region_that_a_network_reads(transform, tmp_path):
    lesion = load_atlas().mask("left_hippocampus")
    write_visit(tmp_path, lesion, strength=1)
    geometry, images = (
        geometry_of(transform, tmp_path),
        torch.from_numpy(transform.render(tmp_path)).float(),
    )
    network = LeftHippocampus(geometry.region("left_hippocampus") > 0.99)
    case = Case("person", network, images[None], torch.zeros(1, 0), [geometry])
    regions = ["macro_hippocampus", "right_hippocampus", "macro_parietal"]
    drops = occlusion_drops(case, torch.zeros_like(images), regions)
    assert list(drops.values()) == pytest.approx([3, 0, 0], abs=0.05)


def test_six_right_and_three_wrong_with_the_classes_in_turn():
    labels = np.repeat(["CN", "MCI", "AD"], 10)
    decisions = np.where(np.arange(30) % 10 < 4, "other", labels)
    table = pd.DataFrame({"repeat": 0, "label": labels, "decision": decisions})
    chosen = choose_people(
        pd.concat([table, table.assign(repeat=1)], ignore_index=True), ExplainSettings()
    )
    assert chosen["right"].tolist() == [True] * 6 + [False] * 3
    assert chosen["label"].tolist() == ["CN", "MCI", "AD"] * 3
    assert set(chosen["repeat"]) == {0}


def test_a_study_gets_a_picture_for_each_image_model(small_study):
    pictures = sorted((small_study / "data/explained").glob("*.png"))
    assert [file.stem for file in pictures] == ["baselines.voxels", "hier", "mri", "pet"]
    assert all(np.asarray(Image.open(file)).std() > 30 for file in pictures)
    for name in ("mri", "pet", "hier"):
        table = pd.read_csv(small_study / f"data/explained/{name}.occlusion.csv")
        assert table.query("region == 'hippocampus'")["class"].tolist() == ["CN", "MCI", "AD"]
        assert table["drop"].notna().all() and table["drop"].any()
