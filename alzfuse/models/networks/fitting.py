"""A model's network on a device: fresh, saved, or loaded and applied."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load, save
from torch import nn

from alzfuse.models.networks.graphs import Graphed
from alzfuse.models.networks.kernels import prepare_kernels, set_training
from alzfuse.models.networks.model import NetworkModel
from alzfuse.models.networks.samples import Samples


def fresh_network(
    model: NetworkModel, classes: int, samples: Samples, seed: int, pretrained: bool = True
) -> nn.Module:
    """The seed also starts the draws of dropout and augmentation."""
    torch.manual_seed(seed)
    network = model.build(classes, samples.table.shape[1], pretrained)
    return prepare_kernels(network, samples.device)


def save_network(path: Path, network: nn.Module) -> None:
    # Cloned, since safetensors refuses layers that share their weights.
    state = {name: value.cpu().contiguous().clone() for name, value in network.state_dict().items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(save(state))


def load_network(path: Path, model: NetworkModel, classes: int, samples: Samples) -> nn.Module:
    network = fresh_network(model, classes, samples, seed=0, pretrained=False)
    network.load_state_dict(load(path.read_bytes()))
    set_training(network, False)
    return network


def mean_probabilities(
    paths: Sequence[Path], model: NetworkModel, classes: int, samples: Samples
) -> np.ndarray:
    """Average saved networks' probabilities. One module takes each one's weights in turn."""
    network = load_network(paths[0], model, classes, samples)
    votes = [apply_network(network, samples)]
    for path in paths[1:]:
        network.load_state_dict(load(path.read_bytes()))
        votes.append(apply_network(network, samples))
    return np.mean(votes, axis=0)


def apply_network(
    network: nn.Module, samples: Samples, people: np.ndarray | None = None
) -> np.ndarray:
    """Probabilities by person, in full precision and scan by scan: no other scan can matter."""
    chosen = samples.scored(np.ones(len(samples.counts), bool) if people is None else people)
    set_training(network, False)
    forward = Graphed(network, samples.device)
    with torch.no_grad():
        batches = samples.batches(chosen, len(chosen))
        logits = [forward(images, table).clone() for images, table, _ in batches]
    return samples.per_person(chosen, torch.cat(logits).double().softmax(1).cpu().numpy())
