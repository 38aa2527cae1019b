"""Each loss against values worked out by hand from its equation."""

from math import exp, log

import numpy as np
import pytest
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from alzfuse.models.networks.losses import STAGE_1, STAGE_2, make_loss
from alzfuse.models.networks.settings import LossSettings
from alzfuse.models.weights import effective_number, inverse_frequency

PAPER_COUNTS = np.array([512, 272, 97])


def value(loss, probabilities, labels, counts):
    logits = torch.tensor(probabilities, dtype=torch.float64).log()
    weights = torch.tensor(loss.class_weights(np.array(counts)))
    return float(loss.mean(logits, torch.tensor(labels), weights))


def test_effective_number_weights_eq_5():
    raw = [0.001 / (1 - 0.999**n) for n in (512, 272, 97)]
    assert effective_number(PAPER_COUNTS, 0.999) == pytest.approx([3 * w / sum(raw) for w in raw])
    assert effective_number(PAPER_COUNTS, 0) == pytest.approx([1, 1, 1])


def test_inverse_frequency_weights_eq_6():
    assert inverse_frequency(PAPER_COUNTS) == pytest.approx([881 / 1536, 881 / 816, 881 / 291])


def test_class_balanced_focal_loss_eq_4():
    def term(p, label, weight):
        smoothed = -0.99 * log(p[label]) - 0.01 / 3 * sum(map(log, p))
        return weight * (1 - exp(-smoothed)) ** 1.5 * smoothed

    rows, w = [(0.2, 0.5, 0.3), (0.7, 0.2, 0.1)], effective_number(PAPER_COUNTS, 0.999)
    expected = (term(rows[0], 1, 1.2 * w[1]) + term(rows[1], 2, w[2])) / 2
    loss = make_loss(LossSettings().for_target(3, ordered=True))
    assert value(loss, rows, [1, 2], PAPER_COUNTS) == pytest.approx(expected)


def test_weighted_cross_entropy_divides_by_n_not_by_the_weights_eq_6():
    loss = make_loss(LossSettings(name="weighted_ce"))
    expected = -(10 / 18 * log(0.5) + 10 / 3 * log(0.25)) / 2
    rows = [(0.5, 0.25, 0.25)] * 2
    assert value(loss, rows, [0, 2], [6, 3, 1]) == pytest.approx(expected)


def test_stage_1_loss_eq_24():
    # Counts of 3 and 1 give factors of 0.5 and 1.5.
    expected = (0.5 * 0.2**1.5 * -log(0.8) + 1.5 * 0.6**1.5 * -log(0.4)) / 2
    assert value(STAGE_1, [(0.8, 0.2), (0.6, 0.4)], [0, 1], [3, 1]) == pytest.approx(expected)


def test_stage_2_loss_eq_25():
    logits, targets = torch.logit(torch.tensor([0.2, 0.4])), torch.tensor([0.0, 1.0])
    bce = float(binary_cross_entropy_with_logits(logits, targets, pos_weight=torch.tensor(3.0)))
    assert bce == pytest.approx((-log(0.8) - 3 * log(0.4)) / 2)
    focal = (0.2 * -log(0.8) + 0.6 * -log(0.4)) / 2
    expected = 0.75 * bce + 0.25 * focal
    assert value(STAGE_2, [(0.8, 0.2), (0.6, 0.4)], [0, 1], [3, 1]) == pytest.approx(expected)


def test_the_ordinal_loss_charges_for_each_boundary_crossed():
    loss = make_loss(LossSettings(name="ordinal"))
    near, far = (value(loss, [p], [0], [1, 1, 1]) for p in ((0.2, 0.7, 0.1), (0.2, 0.1, 0.7)))
    assert near == pytest.approx(-log(0.2) - log(0.9))
    assert far == pytest.approx(-log(0.2) - log(0.3))


@pytest.mark.parametrize("gamma", [0, 0.5, 2])
def test_a_certain_prediction_has_a_finite_gradient(gamma):
    logits = torch.tensor([[200.0, 0, 0]], requires_grad=True)
    loss = make_loss(LossSettings(gamma=gamma, smoothing=0))
    loss.mean(logits, torch.tensor([0]), torch.ones(3)).backward()
    assert logits.grad.isfinite().all()
