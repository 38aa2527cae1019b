"""Tests between two models. `scipy.special` has their distributions, and loads quickly."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, stdtr, stdtrit

ALPHA = 0.05
Z_95 = 1.96  # half of a normal 95% interval, in SDs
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
    return t_test(mean, np.sqrt(variance), runs - 1)


def jackknife_t_test(mean: float, changes: list[np.ndarray], sizes: list[np.ndarray]) -> Difference:
    """Run the corrected t-test on a pooled difference, for folds that differ in size or classes.

    For each repeat, `changes` says how the difference moves when each fold is left out, and `sizes`
    counts the folds' people. A tiny fold moves little, and adds little to the effective number of
    folds. With equal folds, one repeat and a metric that is a mean, it is `corrected_t_test`.
    """
    folds = np.mean([each.sum() ** 2 / (each**2).sum() for each in sizes])
    between_folds = (folds - 1) * np.mean([(each**2).sum() for each in changes])
    variance = (1 / (len(sizes) * folds) + 1 / (folds - 1)) * between_folds
    return t_test(mean, np.sqrt(variance), max(folds - 1, 1))


def bootstrap_test(mean: float, replicates: np.ndarray, people: int) -> Difference:
    """Test a difference by its spread over resampled people, with the fitted models fixed."""
    low, high = np.nanquantile(replicates, [ALPHA / 2, 1 - ALPHA / 2])
    return t_test(mean, max(np.nanstd(replicates), (high - low) / 2 / Z_95), people - 1)


def more_cautious(first: Difference, second: Difference) -> Difference:
    """Of two tests of one difference, keep the wider interval and the larger p."""
    if np.isnan(first.low) or np.isnan(second.low):
        return first
    low, high = min(first.low, second.low), max(first.high, second.high)
    return Difference(first.mean, low, high, max(first.p, second.p))


def t_test(mean: float, error: float, df: float) -> Difference:
    """Test a mean against zero, given its standard error and degrees of freedom."""
    if error < 1e-12:  # results that agree exactly say nothing about the spread
        return Difference(mean, np.nan, np.nan, 1.0)
    margin = stdtrit(df, 1 - ALPHA / 2) * error
    return Difference(mean, mean - margin, mean + margin, 2 * stdtr(df, -abs(mean) / error))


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


def holm(p_values: np.ndarray, tried: int = 0) -> np.ndarray:
    """Adjust p-values by Holm's method. They may be only some of `tried` comparisons."""
    order = np.argsort(p_values)
    remaining = max(tried, len(order)) - np.arange(len(order))
    adjusted = np.maximum.accumulate(p_values[order] * remaining)
    return adjusted.clip(max=1)[np.argsort(order)]
