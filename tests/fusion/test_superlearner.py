import numpy as np
import pytest
from scipy.optimize import check_grad
from sklearn.metrics import log_loss
from sklearn.utils.class_weight import compute_sample_weight

from alzfuse.fusion.fixed import combine
from alzfuse.fusion.superlearner import Superlearner, anchored_objective
from alzfuse.models.weights import balanced_samples

ANCHOR = (0.55, 0.15, 0.15, 0.15)
GLOBAL = np.array([0.1, 0.5, 0.3, 0.1])
CLASSWISE = np.array([[0.6, 0.2, 0.1, 0.1], [0.1, 0.6, 0.2, 0.1], [0.1, 0.1, 0.2, 0.6]])


def planted(weights, people):
    """Labels drawn from a known mixture of four branches."""
    random = np.random.default_rng(0)
    scores = random.dirichlet([0.3] * 3, size=(people, 4))
    return scores, random.multinomial(1, combine(scores, weights)).argmax(1)


@pytest.mark.parametrize("weights", [GLOBAL, CLASSWISE], ids=["global", "classwise"])
def test_planted_weights_are_recovered(weights):
    fitted = Superlearner(weights.ndim == 2, 0, ANCHOR).fit(*planted(weights, 30_000))
    assert np.abs(fitted.weights - weights).max() < 0.02


@pytest.mark.parametrize("classwise", [False, True])
def test_the_anchor_returns_as_lambda_grows(classwise):
    data = planted(GLOBAL, 1000)
    distances = [
        np.linalg.norm(Superlearner(classwise, penalty, ANCHOR).fit(*data).weights - ANCHOR)
        for penalty in (0, 0.1, 1, 10, 1e4)
    ]
    assert distances == sorted(distances, reverse=True)
    assert distances[0] > 0.4
    assert distances[-1] < 1e-4


def test_equation_31():
    assert balanced_samples(np.array([0, 0, 0, 1, 1, 2])) == pytest.approx([2 / 3] * 3 + [1, 1, 2])


@pytest.mark.parametrize("weights", [GLOBAL, CLASSWISE], ids=["global", "classwise"])
def test_equation_35_and_its_gradient(weights):
    scores, labels = planted(GLOBAL, 50)
    arguments = scores.T, np.eye(3)[:, labels], balanced_samples(labels), np.array(ANCHOR), 0.3
    logits = np.log(weights).ravel()
    balanced = compute_sample_weight("balanced", labels)
    expected = log_loss(labels, combine(scores, weights), sample_weight=balanced)
    expected += 0.3 * ((weights - ANCHOR) ** 2).sum()
    assert anchored_objective(logits, *arguments)[0] == pytest.approx(expected, abs=1e-12)
    value, gradient = (lambda z, i=i: anchored_objective(z, *arguments)[i] for i in (0, 1))
    assert check_grad(value, gradient, logits) < 1e-6


def test_branches_that_are_all_certain_and_wrong_give_finite_weights():
    labels = np.arange(30) % 3
    scores = np.eye(3)[np.zeros((30, 2), int)]
    fitted = Superlearner(True, 0, (1, 1)).fit(scores, labels)
    assert np.allclose(fitted.predict(scores).sum(1), 1)
