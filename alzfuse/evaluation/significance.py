"""Tests between two models. `scipy.special` has their distributions, and loads quickly."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, stdtr, stdtrit

ALPHA = 0.05
MAX_EXACT_RUNS = 16
RANDOM_FLIPS = 20_000


@dataclass(frozen=True)
class Difference:
    """A mean difference, its 95% interval and its two-sided p."""

    mean: float
    low: float
    high: float
    p: float


def corrected_t_test(differences: np.ndarray, test_share: float) -> Difference:
    """Run Nadeau and Bengio's t-test on per-fold differences, whose training sets overlap.

    `test_share` is the share of people that a fold holds out.
    """
    runs, mean = len(differences), float(differences.mean())
    variance = (1 / runs + test_share / (1 - test_share)) * differences.var(ddof=1)
    if variance < 1e-24:  # folds that agree exactly say nothing about the spread
        return Difference(mean, np.nan, np.nan, 1.0)
    error = np.sqrt(variance)
    reach = stdtrit(runs - 1, 1 - ALPHA / 2) * error
    return Difference(mean, mean - reach, mean + reach, 2 * stdtr(runs - 1, -abs(mean) / error))


def mcnemar(first_only: int, second_only: int) -> float:
    """Compute McNemar's exact two-sided p, from how many people only each model gets right."""
    return min(1.0, 2 * float(bdtr(min(first_only, second_only), first_only + second_only, 0.5)))


def permutation_test(differences: np.ndarray, seed: int) -> float:
    """Compute a two-sided p by flipping each run's sign: exact up to 16 runs, sampled beyond."""
    runs = len(differences)
    if runs <= MAX_EXACT_RUNS:
        flips = np.arange(2**runs)[:, None] >> np.arange(runs) & 1
    else:
        flips = np.random.default_rng(seed).integers(2, size=(RANDOM_FLIPS, runs), dtype=np.int8)
        flips[0] = 0  # the observed signs count, so that p is never zero
    return float((np.abs((1 - 2 * flips) @ differences) >= abs(differences.sum()) - 1e-12).mean())


def holm(p_values: np.ndarray) -> np.ndarray:
    """Adjust p-values for multiple comparisons by Holm's method."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)[np.argsort(order)]
