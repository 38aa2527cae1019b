from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

from alzfuse.core.cache import Cache
from alzfuse.core.keys import Stored
from alzfuse.explain.gradcam import grad_cam
from alzfuse.explain.montage import choose_people
from alzfuse.explain.settings import ExplainSettings
from alzfuse.models.contract import People, View
from alzfuse.models.networks.fitting import fresh_network
from alzfuse.models.networks.losses import make_loss
from alzfuse.models.networks.samples import Samples
from alzfuse.models.networks.trainer import Trainer
from alzfuse.models.registry import parse_model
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


class Lesioned(View):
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
@pytest.mark.parametrize("place", [(0.25, 0.35, 0.65), (0.75, 0.65, 0.25)])
def test_the_map_peaks_at_a_planted_lesion_until_the_weights_are_randomised(name, place, tmp_path):
    recipe, shape = CASES[name]
    model, numbers = parse_model(recipe, name), np.arange(27)
    scans = {number: (Stored(Path(str(number)), str(number)),) for number in numbers}
    people = People(pd.DataFrame(index=numbers), {"t1": scans}, Cache(tmp_path))
    samples = Samples(
        people, [Lesioned(shape=shape, place=place)], people.values(), torch.device("cpu")
    )
    network = fresh_network(model, 3, samples, seed=0)
    Trainer(
        network, samples, numbers % 3, numbers < 24, make_loss(model.loss), model.training, 0
    ).run(30)

    images, table, _ = next(samples.batches(np.array([26]), 1))  # held out, and at the last stage
    heat = grad_cam(network, images, table, target=2)
    assert heat.shape == (shape[0], *[10] * (len(shape) - 1))
    for each in heat.numpy():
        peak = np.array(np.unravel_index(each.argmax(), each.shape))
        assert np.abs(peak - np.floor(10 * np.array(place[: each.ndim]))).max() <= 1

    random = [
        grad_cam(fresh_network(model, 3, samples, seed), images, table, 2) for seed in range(1, 7)
    ]
    assert all((each - heat).abs().max() > 0.1 for each in random)
    assert np.mean([np.corrcoef(each.ravel(), heat.ravel())[0, 1] for each in random]) < 0.7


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
