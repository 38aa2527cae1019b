"""Each loss takes (n, classes) logits, (n,) labels and (classes,) weights, and gives their mean."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from alzfuse.models.networks.settings import LossSettings
from alzfuse.models.weights import effective_number, inverse_frequency, unit_mean


@dataclass(frozen=True)
class Loss:
    """`class_weights` turns the count of training samples in each class into `mean`'s weights."""

    mean: Callable[[Tensor, Tensor, Tensor], Tensor]
    class_weights: Callable[[np.ndarray], np.ndarray]


def focal(
    logits: Tensor, labels: Tensor, weights: Tensor, gamma: float, smoothing: float = 0
) -> Tensor:
    """Class-weighted focal loss with label smoothing (fusion paper, Eq. 4 and 15).

    Without smoothing it is Eq. 24, and with `gamma` zero too, the weighted cross-entropy of Eq. 6.
    """
    entropy = functional.cross_entropy(logits, labels, reduction="none", label_smoothing=smoothing)
    # The floor keeps the gradient finite for a `gamma` below one.
    doubt = (-torch.expm1(-entropy)).clamp_min(1e-12)
    return (weights[labels] * doubt**gamma * entropy).mean()


weighted_cross_entropy = partial(focal, gamma=0)


def blended(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """A blend of weighted cross-entropy and focal loss (fusion paper, Eq. 25).

    On two logits, cross-entropy is the paper's binary cross-entropy on their difference.
    """
    unweighted_focal = focal(logits, labels, torch.ones_like(weights), gamma=1)
    return 0.75 * weighted_cross_entropy(logits, labels, weights) + 0.25 * unweighted_focal


def ordinal(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """The log loss of each boundary between stages, so an error costs more for each one crossed."""
    logs = logits.log_softmax(1)
    losses = [
        -torch.where(labels < cut, logs[:, :cut].logsumexp(1), logs[:, cut:].logsumexp(1))
        for cut in range(1, logits.shape[1])
    ]
    return (weights[labels] * torch.stack(losses).sum(0)).mean()


STAGE_1 = Loss(partial(focal, gamma=1.5), lambda counts: unit_mean(1 / counts))
STAGE_2 = Loss(blended, lambda counts: np.array([1, counts[0] / counts[1]]))


def make_loss(settings: LossSettings) -> Loss:
    if settings.name == "focal":
        return Loss(
            partial(focal, gamma=settings.gamma, smoothing=settings.smoothing),
            lambda counts: effective_number(counts, settings.beta) * (settings.alpha or 1),
        )
    return Loss(
        ordinal if settings.name == "ordinal" else weighted_cross_entropy, inverse_frequency
    )
