from copy import deepcopy

import numpy as np
import pytest
import torch
from monai.networks.nets import DenseNet
from torch import nn

from alzfuse.core.device import claim_device
from alzfuse.core.errors import InputError
from alzfuse.models.benchmark.slice_transforms import SliceTransform
from alzfuse.models.networks.augment import augment
from alzfuse.models.networks.checkpoints import brier_skill
from alzfuse.models.networks.classifier import tuned_thresholds
from alzfuse.models.networks.cuda_layers import prefer_cuda_layers
from alzfuse.models.networks.kernels import prepare_kernels
from alzfuse.models.networks.losses import make_loss
from alzfuse.models.networks.parts import FoldedStem
from alzfuse.models.networks.samples import Samples
from alzfuse.models.networks.settings import Augmentation, LossSettings, TrainerSettings
from alzfuse.models.networks.trainer import Trainer
from alzfuse.models.networks.transforms import VolumeTransform
from alzfuse.models.registry import parse_model
from alzfuse.testing.cohort import WITH_SCANS_PER_CLASS, ball, write_visit
from tests.models.test_contract import first_fold

VIEW = VolumeTransform(source="pet", shape=(16, 20, 16))
COUNT = 3 * WITH_SCANS_PER_CLASS
LABELS = np.arange(COUNT) % 3


class Tiny(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.backbone, self.head = nn.Linear(1, 4), nn.Linear(4, 3)

    def forward(self, images, table):
        return self.head(self.backbone(images.mean((2, 3, 4)) * 10))


@pytest.fixture
def samples(inputs):
    with claim_device() as device:
        yield Samples(inputs[0], [VIEW], np.zeros((COUNT, 0)), device)


def trainer(samples, chosen=None, **settings):
    chosen = np.ones(COUNT, bool) if chosen is None else chosen
    loss, network = make_loss(LossSettings(name="weighted_ce")), Tiny().to(samples.device)
    return Trainer(
        network, samples, LABELS, chosen, loss, TrainerSettings(augment=None, **settings), 0
    )


def weights(network):
    return nn.utils.parameters_to_vector(network.parameters()).detach().cpu().numpy()


def test_a_persons_probabilities_are_the_mean_of_their_scans_eq_3(samples):
    chosen = samples.of(np.arange(COUNT) < 2)
    probabilities = np.array([[1, 0, 0], [0, 1, 0], [0.2, 0.3, 0.5]])
    assert samples.per_person(chosen, probabilities).tolist() == [[0.5, 0.5, 0], [0.2, 0.3, 0.5]]


def test_one_scan_per_person_per_epoch_reaches_every_scan(samples):
    random, everyone = np.random.default_rng(0), np.ones(COUNT, bool)
    epochs = [samples.one_each(everyone, random) for _ in range(20)]
    assert all(samples.owners[epoch].tolist() == list(range(COUNT)) for epoch in epochs)
    assert len(np.unique(epochs)) == COUNT + 2


def test_class_weights_count_scans_or_people_as_the_sampling_does(samples):
    assert trainer(samples, scans="one").weights.tolist() == [1, 1, 1]
    assert trainer(samples, scans="all").weights.tolist() == pytest.approx(
        [38 / 39, 38 / 39, 38 / 36]
    )


def test_accumulated_batches_equal_one_large_batch(samples):
    pair = [
        trainer(samples, scans="one", batch=b, accumulate=a, learning_rate=0.02)
        for b, a in ((12, 1), (4, 3))
    ]
    for each in pair:
        each.run(4)
    half_precision = samples.device.type == "cuda"
    assert weights(pair[0].network) == pytest.approx(
        weights(pair[1].network), abs=2e-3 if half_precision else 1e-5
    )
    assert weights(pair[0].network) != pytest.approx(weights(Tiny()), abs=0.05)


def test_early_stopping_restores_the_best_epoch(samples):
    validation = np.arange(COUNT) < 9
    scores = iter([0.9, 0.2, 0.5, 0.4, 0.3, 0.8])
    options = {"least_epochs": 2, "patience": 2, "learning_rate": 0.01}
    selecting, fixed = (trainer(samples, ~validation, **options) for _ in range(2))
    history = selecting.run_selecting(validation, lambda *_: next(scores))
    fixed.run(3)
    assert (history.best_epoch, len(history.scores)) == (3, 5)
    assert weights(selecting.network).tolist() == weights(fixed.network).tolist()


def test_the_backbone_waits_and_then_learns_at_its_own_cosine_rate(samples):
    options = {
        "frozen_epochs": 1,
        "backbone_learning_rate": 1e-5,
        "schedule": "cosine",
        "epochs": 2,
        "warmup_epochs": 0,
    }
    staged = trainer(samples, **options)
    staged.epoch()
    assert weights(staged.network.backbone).tolist() == weights(Tiny().backbone).tolist()
    staged.epoch()
    assert weights(staged.network.backbone).tolist() != weights(Tiny().backbone).tolist()
    assert [group["lr"] for group in staged.optimiser.param_groups] == pytest.approx([1e-4, 5e-6])


def test_the_learning_rate_rises_through_the_warm_up(samples):
    warming, rates = trainer(samples, warmup_epochs=4, learning_rate=0.01), []
    for _ in range(5):
        warming.epoch()
        rates.append(warming.optimiser.param_groups[0]["lr"])
    assert rates == pytest.approx([0.0025, 0.005, 0.0075, 0.01, 0.01])


def test_the_kept_weights_are_the_moving_average_of_the_trained_ones(samples):
    options = {"batch": 2 * COUNT, "learning_rate": 0.05}  # one update an epoch
    plain, expected = trainer(samples, average_epochs=0, **options), 0
    for update in range(1, 21):
        plain.epoch()
        expected += (weights(plain.network) - expected) / np.clip(update / 5, 1, 3)
    averaged = trainer(samples, average_epochs=3, **options)
    averaged.run(20)
    assert weights(averaged.network) == pytest.approx(expected, abs=1e-3)
    assert weights(averaged.network) != pytest.approx(weights(plain.network), abs=0.02)


def test_batch_statistics_are_those_of_the_training_people_as_they_are(samples):
    class Normalised(Tiny):
        def __init__(self):
            super().__init__()
            self.norm = nn.BatchNorm3d(1)

        def forward(self, images, table):
            return super().forward(self.norm(images), table)

    network, chosen = Normalised().to(samples.device), np.arange(COUNT) < 20
    loss, settings = make_loss(LossSettings()), TrainerSettings()
    Trainer(network, samples, LABELS, chosen, loss, settings, 0).run(2)
    images = samples.images[samples.of(chosen)].float()
    assert network.norm.running_mean.item() == pytest.approx(images.mean().item(), rel=1e-3)
    assert network.norm.running_var.item() == pytest.approx(images.var().item(), rel=1e-3)


def test_brier_skill_weighs_classes_alike_from_a_uniform_guess_to_perfect():
    labels = np.array([0, 0, 0, 0, 1, 2])
    assert brier_skill(labels, np.eye(3)[labels]) == 1
    assert brier_skill(labels, np.full((6, 3), 1 / 3)) == pytest.approx(0)
    assert brier_skill(labels, np.eye(3)[0 * labels]) == pytest.approx(-1)


def test_later_visits_train_and_are_never_scored(samples):
    everyone = np.ones(COUNT, bool)
    assert len(samples.of(everyone)) == COUNT + 2
    assert samples.scored(everyone).tolist() == samples.firsts.tolist()


def test_divergence_is_an_error(samples):
    with pytest.raises(InputError, match="diverged"):
        trainer(samples, learning_rate=1e30).run(3)


@pytest.mark.parametrize("shape", [(6, 1, 8, 10, 12), (6, 3, 8, 10)])
def test_augmentation_without_motion_only_mirrors_the_first_axis(shape):
    torch.manual_seed(0)
    images = torch.rand(shape)
    moved = augment(images, Augmentation(degrees=0, scale=0, shift=0, flip=True))
    kept = [torch.allclose(a, b, atol=1e-5) for a, b in zip(images, moved, strict=True)]
    mirrored = [torch.allclose(a.flip(1), b, atol=1e-5) for a, b in zip(images, moved, strict=True)]
    assert kept == [not each for each in mirrored]
    assert 0 < sum(kept) < 6


def test_a_turn_keeps_a_ball_round_on_a_long_grid():
    x, y, z = np.ogrid[-10:11, -30:31, -15:16]
    images = torch.tensor(np.exp(-(x**2 + y**2 + z**2) / 30), dtype=torch.float32).expand(
        8, 1, -1, -1, -1
    )
    moved = augment(images, Augmentation(degrees=20, scale=0, shift=0))
    assert (moved - images).abs().max() < 0.04


def test_the_recorded_thresholds_separate_the_validation_people():
    probabilities = np.array([[0.26, 0.7, 0.04], [0.21, 0.48, 0.31], [0.0, 0.64, 0.36]])
    assert tuned_thresholds(np.arange(3), probabilities) == {
        "first_class": 0.25,
        "last_class": 0.35,
        "score": 1,
    }


@pytest.mark.parametrize("source", ["t1", "pet"])
def test_scanner_gain_changes_no_view_and_left_stays_left(source, tmp_path):
    lesion = ball((-35, -20, 5), 15)
    for name, strength, gain in (("plain", 2, 1), ("gained", 2, 1e-6), ("healthy", 0, 1)):
        write_visit(tmp_path / name, lesion, strength, gain)
    volume = VolumeTransform(source=source, shape=(20, 24, 20))
    axial = SliceTransform(source=source, plane="axial", count=1, size=32)
    for transform, across in ((volume, 1), (axial, 2)):
        plain, gained, healthy = (
            transform.render(tmp_path / name) for name in ("plain", "gained", "healthy")
        )
        assert gained == pytest.approx(plain, abs=2e-3)
        peak = np.unravel_index(np.abs(plain - healthy).argmax(), plain.shape)
        assert peak[across] < 0.4 * plain.shape[across]


@pytest.mark.parametrize("shape", [(16, 20, 16), (9, 13, 10)])
def test_the_folded_stem_is_the_plain_convolution(shape):
    plain, volumes = nn.Conv3d(1, 5, 7, stride=2, padding=3, bias=False), torch.randn(2, 1, *shape)
    torch.testing.assert_close(FoldedStem.like(plain)(volumes), plain(volumes))


@pytest.mark.parametrize(
    ("layer", "shape"),
    [
        (nn.Linear(96, 384), (3, 7, 9, 96)),
        (nn.Linear(96, 384, bias=False), (200, 96)),
        (nn.Linear(4, 3), (2, 4)),
        (nn.Conv2d(8, 5, 1, stride=2), (2, 8, 9, 6)),
        (nn.Conv3d(8, 5, 1), (2, 8, 5, 6, 7)),
        (nn.Conv3d(8, 5, (1, 3, 3)), (1, 8, 5, 6, 7)),
    ],
)
def test_faster_kernels_give_the_same_values_and_gradients(layer, shape):
    def results(module):
        outputs = module(inputs)
        return outputs, torch.autograd.grad(outputs.sin().sum(), [inputs, *module.parameters()])

    inputs = torch.randn(shape, generator=torch.Generator().manual_seed(0)).requires_grad_()
    prepared = prepare_kernels(deepcopy(layer), torch.device("cpu"))
    torch.testing.assert_close(results(prepared), results(layer), atol=1e-3, rtol=1e-4)
    assert prepared.state_dict().keys() == layer.state_dict().keys()


@pytest.mark.parametrize("ceil_mode", [True, False])
def test_the_densenet_computes_what_monais_does(ceil_mode):
    recipe = {"model": "densenet3d", "stem": 8, "growth": 4, "blocks": [2, 1, 2]}
    ours = parse_model(recipe | {"ceil_mode": ceil_mode}, "m").build(3, 0, False)
    theirs = DenseNet(3, 1, 3, 8, 4, (2, 1, 2))
    theirs.load_state_dict(ours.body.state_dict())
    for transition in (theirs.features.transition1, theirs.features.transition2):
        transition.pool.ceil_mode = ceil_mode
    images = torch.randn(3, 1, 27, 35, 19, generator=torch.Generator().manual_seed(0))
    expected = theirs(images)
    torch.testing.assert_close(ours(images, None), expected)
    torch.testing.assert_close(prefer_cuda_layers(ours)(images, None), expected)


def test_a_cohort_too_large_for_memory_trains_the_same_from_disk(inputs, monkeypatch):
    def train():
        samples = Samples(inputs[0], [VIEW], np.zeros((COUNT, 0)), torch.device("cpu"))
        return samples.images is None, trainer(samples).run(2).losses

    on_disk, losses = train()
    monkeypatch.setattr("alzfuse.models.networks.samples.CPU_BYTES", 0)
    assert not on_disk
    assert train() == (True, losses)


def test_members_are_averaged_and_each_keeps_its_own_weights(inputs, tmp_path):
    small = {"shape": [16, 20, 16], "stem": 4, "growth": 4, "blocks": [1]}
    recipe = {"model": "densenet3d", "members": 2, "training": {"epochs": 1}, **small}
    model, training, held_out = first_fold("pet", *inputs, recipe).arguments
    model.fit(training, tmp_path)
    both = model.predict(held_out, tmp_path).probabilities
    alone = model.model_copy(update={"members": 1})
    first = alone.predict(held_out, tmp_path).probabilities
    (tmp_path / "network1.safetensors").replace(tmp_path / "network0.safetensors")
    second = alone.predict(held_out, tmp_path).probabilities
    assert np.abs(first - second).max() > 0.001
    assert both == pytest.approx((first + second) / 2)
