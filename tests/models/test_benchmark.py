"""What is particular to the benchmark's networks."""

import numpy as np
import pytest
import timm
import torch
from safetensors.torch import save_file

from alzfuse.core.errors import InputError
from alzfuse.evaluation.metrics import macro_auc
from alzfuse.models.benchmark.backbones import make_backbone
from alzfuse.models.benchmark.slice_models import credible_share
from alzfuse.models.benchmark.slice_network import GatedFusion
from alzfuse.models.benchmark.slice_transforms import SliceTransform
from alzfuse.models.contract import TrainingSet
from alzfuse.models.registry import parse_model
from alzfuse.models.tabular.logistic import Logistic
from alzfuse.testing.cohort import ball, write_visit
from benchmarks.planted import PlantedView, planted_people
from tests.models.people import RECIPES, TRIFUSE
from tests.models.test_contract import first_fold

NAME = "test_resnet.r160_in1k"


class NoiseView(PlantedView):
    def render(self, scan):
        return np.random.default_rng(int(scan.name)).normal(size=self.shape).astype(np.float16)


def save_weights(folder, seed):
    torch.manual_seed(seed)
    colour = timm.create_model(NAME).eval()
    (folder / NAME).mkdir(exist_ok=True)
    save_file(colour.state_dict(), folder / NAME / "model.safetensors")
    return colour


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ALZFUSE_WEIGHTS", str(tmp_path))
    return tmp_path


def test_a_grey_slice_gets_what_the_pretrained_network_gives_its_colour_copy(folder):
    colour, slices = save_weights(folder, 0), torch.randn(2, 1, 32, 32)
    expected = colour.forward_head(
        colour.forward_features(slices.expand(-1, 3, -1, -1)), pre_logits=True
    )
    torch.testing.assert_close(make_backbone(NAME, 32, pretrained=True).eval()(slices), expected)


def test_missing_or_wrong_weights_are_an_error_and_never_a_random_start(folder):
    with pytest.raises(InputError, match=r"model\.safetensors is missing\. Get it from"):
        make_backbone(NAME, 32, pretrained=True)
    (folder / NAME).mkdir()
    save_file({"other": torch.zeros(1)}, folder / NAME / "model.safetensors")
    with pytest.raises(InputError, match="does not hold the weights"):
        make_backbone(NAME, 32, pretrained=True)
    with pytest.raises(InputError, match=r"did you mean 'resnet18\.a1_in1k'"):
        make_backbone("resnet18.a1_in1", 32, pretrained=False)


def test_other_weights_make_another_fit_and_a_frozen_model_refuses_them(folder, inputs):
    recipe = TRIFUSE | {"backbone": NAME, "pretrained": True, "frozen": True, "planes": ["axial"]}
    save_weights(folder, 0)
    task = first_fold("trifuse", *inputs, recipe)
    model, training, people = task.arguments
    model.fit(training, folder)
    key = task.key
    save_weights(folder, 1)
    assert first_fold("trifuse", *inputs, recipe).key != key
    with pytest.raises(InputError, match="fitted on other weights"):
        model.predict(people, folder)


@pytest.mark.slow
def test_weights_come_from_the_hub_by_name():
    first, second = (make_backbone("resnet18.a1_in1k", 224, pretrained=True) for _ in range(2))
    assert torch.equal(first.conv1.weight, second.conv1.weight)


def test_the_gate_follows_the_papers_equation():
    fusion, image, table = GatedFusion(4, 2), torch.randn(3, 4), torch.randn(3, 2)
    logits = torch.cat([image, table], 1) @ fusion.gate.weight.T + fusion.gate.bias
    mixed = image + (table @ fusion.project.weight.T + fusion.project.bias) / (
        1 + torch.exp(-logits)
    )
    expected = (mixed - mixed.mean(1, True)) / (
        mixed.var(1, correction=0, keepdim=True) + 1e-5
    ).sqrt()
    torch.testing.assert_close(fusion(image, table), expected)


@pytest.mark.parametrize(
    "name", ["trifuse", pytest.param("densenet_concat", marks=pytest.mark.slow)]
)
def test_with_noise_for_images_a_network_does_as_well_as_its_table(name, tmp_path):
    people, labels = planted_people(198 + 300, tmp_path)
    people.table["age"] += 0.6 * labels
    training = TrainingSet(
        people.take(np.arange(198)), labels[:198], np.arange(198) // 3 % 5, seed=0
    )
    new = people.take(np.arange(198, len(labels)))

    class OnNoise(type(parse_model({"model": name}, name))):
        def transforms(self):
            return [NoiseView(shape=(1, 32, 32))]

    small = {"backbone": "test_convnext", "pretrained": False, "planes": ["axial"], "slices": 1}
    options = {"epochs": 5, "backbone_learning_rate": 0.003, "augment": None}
    models = OnNoise(model=name, **small, training=options), Logistic(model="", features=["*"])
    areas = []
    for model in models:
        model.fit(training, tmp_path)
        areas.append(macro_auc(labels[198:], model.predict(new, tmp_path).probabilities))
    assert areas[1] > 0.65
    assert areas[0] > areas[1] - 0.02


def test_an_improvement_counts_by_how_far_it_clears_its_standard_error():
    noise = np.array([-1.0, 1] * 5) * 3  # a standard error of one
    shares = [credible_share(noise + mean) for mean in (-3, 0, 1, 2, 10)]
    assert shares == pytest.approx([0, 0, 0, 0.75, 0.99])


def test_the_papers_inputs_and_recipe_are_the_defaults():
    trifuse = parse_model({"model": "trifuse", "training": {"epochs": 1}}, "trifuse")
    assert [(v.plane, v.count, v.size) for v in trifuse.transforms()] == [
        (plane, 9, 224) for plane in ("axial", "coronal", "sagittal")
    ]
    assert (trifuse.loss.gamma, trifuse.loss.smoothing) == (2, 0.05)
    assert {parse_model({"model": name}, name).select for name in ("vit_b16", "hcct")} == {
        "macro_f1"
    }
    assert (trifuse.training.schedule, trifuse.training.half) == ("cosine", "bfloat16")
    shapes = {name: parse_model({"model": name}, name).shape for name in ("resnet18_3d", "swin_3d")}
    assert shapes == {"resnet18_3d": (128, 128, 128), "swin_3d": (96, 112, 112)}


@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        ({"model": "trifuse"}, ("brier", 1)),
        ({"model": "densenet_concat"}, ("brier", 1)),
        ({"model": "trifuse", "table_skip": False}, ("macro_f1", 5)),
        ({"model": "trifuse", "features": []}, ("macro_f1", 5)),
        ({"model": "resnet50"}, ("macro_f1", 5)),
        (
            {"model": "trifuse", "select": "balanced", "training": {"least_epochs": 3}},
            ("balanced", 3),
        ),
    ],
)
def test_only_a_network_that_starts_from_its_table_leaves_the_papers_selection(recipe, expected):
    model = parse_model(recipe, "model")
    assert (model.select, model.training.least_epochs) == expected


def test_ablations_share_their_embeddings():
    full, axial = (
        parse_model(RECIPES[name] | {"frozen": True}, name) for name in ("trifuse", "trifuse_axial")
    )
    assert set(axial.transforms()) < set(full.transforms())


def test_slices_run_from_30_to_70_percent_of_the_brain(tmp_path):
    """The template's brain spans -72 to 82 mm upward, so the lowest slice is at -26 mm."""
    write_visit(tmp_path, ball((0, -30, -26), 4), strength=2)
    slices = SliceTransform(source="pet", plane="axial", count=9, size=224).render(tmp_path)
    assert np.flatnonzero(slices.max((1, 2)) > 1).tolist() == [0]


def test_a_swin_of_any_width_runs():
    model = parse_model(RECIPES["swin_3d"] | {"width": 112}, "swin")
    assert model.build(3, 0, False)(torch.zeros(1, 1, 16, 16, 16), None).shape == (1, 3)
