"""Each score against a value worked out from its equation."""

import numpy as np
import pytest

from alzfuse.papers import selection

MATRIX = np.array([[6, 3, 1], [2, 4, 0], [2, 1, 5]])
ACCURACY = 15 / 24
BALANCED = (6 / 10 + 4 / 6 + 5 / 8) / 3
F1_MCI, F1_AD = 8 / 14, 10 / 14
MACRO = (12 / 20 + F1_MCI + F1_AD) / 3
# Three missed AD, one false AD, three confusions of CN and AD, four missed CN.
COST = 3 * 3 + 1 + 2 * 3 + 2 * 4
AUC, AP = 0.8, 0.6

WORKED = [
    (selection.error_cost, (), COST),
    (selection.balanced_score, (), (BALANCED + MACRO) / 2),
    (
        selection.cost_sensitive_score,
        (),
        0.45 * F1_MCI + 0.35 * MACRO + 0.2 * BALANCED - 0.1 * COST / 24,
    ),
    (
        selection.tabular_score,
        (AUC,),
        0.35 * MACRO + 0.25 * BALANCED + 0.25 * F1_MCI + 0.1 * F1_AD + 0.04 - 0.006,
    ),
    (selection.threshold_score, (), 0.3 * BALANCED + 0.25 * MACRO + 0.2 * F1_MCI + 0.25 * 21 / 24),
    (
        selection.fusion_score,
        (AUC, AP),
        0.23 * (ACCURACY + MACRO) + 0.18 * BALANCED + 0.12 * F1_MCI + 0.1 * F1_AD + 0.098 - 0.0135,
    ),
]


@pytest.mark.parametrize(
    ("score", "areas", "expected"), WORKED, ids=[w[0].__name__ for w in WORKED]
)
def test_worked_value_alone_and_among_other_candidates(score, areas, expected):
    assert score(MATRIX, *areas) == pytest.approx(expected, abs=1e-12)
    assert score(np.array([np.eye(3), MATRIX]), *areas)[1] == pytest.approx(expected, abs=1e-12)
