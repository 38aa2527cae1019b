"""The networks at the papers' sizes. They need no imaging library, and use a GPU if any."""

import numpy as np
import pytest
import torch

from alzfuse.core.device import claim_device
from alzfuse.models.networks import graphs
from alzfuse.models.networks.checkpoints import brier_skill
from alzfuse.models.networks.fitting import apply_network, fresh_network
from alzfuse.models.networks.losses import make_loss
from alzfuse.models.networks.samples import Samples
from alzfuse.models.networks.trainer import Trainer
from alzfuse.models.registry import parse_model
from benchmarks.planted import planted_people, planted_views

pytestmark = pytest.mark.slow
ON_GPU = torch.cuda.is_available()
needs_gpu = pytest.mark.skipif(not ON_GPU, reason="needs a CUDA device")

UNTRAINED = {"pretrained": False}
FULL_SIZE = {
    **{
        name: {"model": name}
        for name in ("densenet3d", "tabular_mlp", "resnet18_3d", "swin_3d", "hcct", "cnn_vswin")
    },
    **{
        name: {"model": name, **UNTRAINED}
        for name in ("resnet50", "densenet121", "densenet_concat", "vit_b16", "trifuse")
    },
    "A1": {"model": "trifuse", "planes": ["axial"], **UNTRAINED},
    "A2": {"model": "trifuse", "pooling": "mean", **UNTRAINED},
    "A3": {"model": "trifuse", "features": [], **UNTRAINED},
    "A4": {"model": "trifuse", "join": "concat", **UNTRAINED},
    "A5": {"model": "trifuse", "loss": {"name": "weighted_ce"}, **UNTRAINED},
}


def make_trainer(recipe, count, device, cache):
    model = parse_model(recipe, "model")
    people, labels = planted_people(count, cache)
    transforms = planted_views(model)
    samples = Samples(people, transforms, people.table[model.columns(people)].to_numpy(), device)
    network, everyone = fresh_network(model, 3, samples, seed=0), np.ones(count, bool)
    return Trainer(network, samples, labels, everyone, make_loss(model.loss), model.training, 0)


def weights(trainer):
    return torch.cat([each.detach().flatten() for each in trainer.network.parameters()])


@pytest.mark.parametrize("name", FULL_SIZE)
def test_trains_at_the_papers_size(name, tmp_path):
    """On a GPU, long enough for both of ViT's stages to be captured and replayed."""
    recipe = FULL_SIZE[name] | {"training": {"frozen_epochs": int(ON_GPU and name == "vit_b16")}}
    with claim_device() as device:
        trainer = make_trainer(recipe, 32 if ON_GPU else 3, device, tmp_path)
        before = weights(trainer)
        history = trainer.run(2 if ON_GPU else 1)
        assert np.isfinite(history.losses).all()
        assert (weights(trainer) != before).float().mean() > 0.5
        if ON_GPU:
            exact = apply_network(trainer.network, trainer.samples)
            for _ in range(graphs.WARM_UP_CALLS + 2):
                assert trainer.validate(trainer.chosen) == pytest.approx(exact, abs=0.1)
            trainer.forward.release()


@needs_gpu
def test_replayed_graphs_train_as_plain_calls_do(tmp_path, monkeypatch):
    training = {"batch": 4, "accumulate": 3, "augment": None, "learning_rate": 1e-3}
    recipe = {"model": "densenet3d", "shape": [32, 32, 32], "blocks": [2, 2], "training": training}
    runs = []
    with claim_device() as device:
        for warm_up in (2, 10**9):
            monkeypatch.setattr(graphs, "WARM_UP_CALLS", warm_up)
            trainer = make_trainer(recipe, 45, device, tmp_path)
            start = weights(trainer)
            trainer.epoch()
            captured = len(trainer.backward.graphs)
            runs.append((trainer.run(2).losses, weights(trainer) - start, captured))
    (losses, moved, captured), (plain_losses, plain_moved, none) = runs
    assert (captured, none) == (2, 0)
    assert losses == pytest.approx(plain_losses, rel=0.05)
    assert torch.cosine_similarity(moved, plain_moved, dim=0) > 0.95


@needs_gpu
@pytest.mark.parametrize(
    ("dropout", "augment", "differ"), [(0, None, False), (0.3, None, True), (0, {}, True)]
)
def test_each_replay_draws_new_augmentation_and_dropout(dropout, augment, differ, tmp_path):
    recipe = {"model": "densenet3d", "shape": [32, 32, 32], "blocks": [2, 2], "dropout": dropout}
    with claim_device() as device:
        trainer = make_trainer(recipe | {"training": {"augment": augment}}, 32, device, tmp_path)
        trainer.epoch()
        images, table, batch = next(trainer.samples.batches(np.arange(8), 1))
        inputs = images, table, trainer.targets[batch], images.new_ones(())
        assert 8 in trainer.backward.graphs
        losses = {trainer.backward(*inputs).item() for _ in range(4)}
        trainer.backward.release()
    assert len(losses) == (4 if differ else 1)


@needs_gpu
def test_validation_replays_rightly_after_the_backbone_is_unfrozen(tmp_path):
    training = {"frozen_epochs": 4, "epochs": 8, "least_epochs": 8}
    recipe = {"model": "vit_b16", "slices": 1, "size": 64, "training": training, **UNTRAINED}
    with claim_device() as device:
        trainer = make_trainer(recipe, 32, device, tmp_path)
        history = trainer.run_selecting(trainer.chosen, brier_skill)
        exact = apply_network(trainer.network, trainer.samples)
    assert history.scores[-1] == pytest.approx(brier_skill(trainer.labels, exact), abs=0.02)
    assert not any(each.graphs for each in trainer.graphed)


@needs_gpu
def test_a_cohort_too_large_for_the_gpu_trains_from_disk(tmp_path, monkeypatch):
    monkeypatch.setattr("alzfuse.models.networks.samples.GPU_SHARE", 0)
    recipe = {"model": "densenet3d", "shape": [32, 32, 32], "blocks": [2, 2]}
    with claim_device() as device:
        trainer = make_trainer(recipe, 48, device, tmp_path)
        losses = trainer.run(10).losses
    assert trainer.samples.images is None
    assert losses[-1] < 0.8 * losses[0]
