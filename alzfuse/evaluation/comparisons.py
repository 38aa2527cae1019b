"""How models are ranked and compared, and what may be concluded."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from alzfuse.evaluation.families import Families
from alzfuse.evaluation.out_of_fold import OutOfFold
from alzfuse.evaluation.roles import UNRANKED, Role
from alzfuse.evaluation.scoring import (
    Scored,
    fold_weights,
    folds_with_every_class,
    percentile_interval,
    score_models,
    score_on,
    scores_without_each_fold,
)
from alzfuse.evaluation.settings import EvaluateSettings
from alzfuse.evaluation.significance import (
    ALPHA,
    Difference,
    bootstrap_test,
    corrected_t_test,
    holm,
    jackknife_t_test,
    mcnemar,
    more_cautious,
    permutation_test,
)

Comparison = dict[str, Any]
MAX_SIZE_RATIO = 2  # of the largest fold to the smallest


def ranking(
    aligned: OutOfFold, roles: Mapping[str, Role], metric: str
) -> tuple[dict[str, float], int]:
    """Rank the competing models, highest first, on the people whom they all score.

    Returns each one's score, and the number of those people. If they lack a class, the number is 0
    and each model is scored on its own people.
    """
    competing = [model for model in aligned.models if roles[model] not in UNRANKED]
    shared = aligned.scored_by(*competing)
    enough = set(aligned.labels[shared]) == set(aligned.labels)
    scores = {
        model: score_on(aligned, model, shared if enough else aligned.scored_by(model), metric)
        for model in competing
    }
    ranked = sorted(competing, key=lambda model: -round(scores[model], 12))
    return {model: scores[model] for model in ranked}, int(shared.sum()) * enough


def compare_families(
    aligned: OutOfFold,
    scored: Mapping[str, Scored],
    families: Families,
    roles: Mapping[str, Role],
    settings: EvaluateSettings,
    external: bool = False,
) -> dict[str, list[Comparison]]:
    """Compare each pair on the people whom both score, with Holm's correction in each family.

    An `external` validation tests the fitted models and not the methods, so the bootstrap decides.
    """
    rescored = {(model, aligned.scored_by(model).tobytes()): scored[model] for model in scored}

    def on_shared_people(*pair: str) -> Comparison:
        both = aligned.scored_by(*pair)
        for model in pair:
            if (model, both.tobytes()) not in rescored:
                again = score_models(
                    aligned.take([model], both), settings.replicates, settings.seed
                )
                rescored[model, both.tobytes()] = again[model]
        own = {model: rescored[model, both.tobytes()] for model in pair}
        found = compare(aligned.take(pair, both), own, pair[0], pair[1], settings, external)
        return found | ({"corrected": None} if "unnested" in map(roles.get, pair) else {})

    comparable = {
        name: [pair for pair in pairs if len(set(aligned.labels[aligned.scored_by(*pair)])) > 1]
        for name, pairs in families.items()
    }
    return {
        name: judge([on_shared_people(*pair) for pair in pairs])
        for name, pairs in comparable.items()
        if pairs
    }


def compare(
    aligned: OutOfFold,
    scored: Mapping[str, Scored],
    model: str,
    against: str,
    settings: EvaluateSettings,
    external: bool = False,
) -> Comparison:
    """Compare `model` with `against`. Every verdict rests on the test under `corrected`."""
    first, second, metric = scored[model], scored[against], settings.metric
    right, other_right = (aligned.decisions[name][0] == aligned.labels for name in (model, against))
    discordant = int((right & ~other_right).sum()), int((~right & other_right).sum())
    pooled = first.pooled[metric] - second.pooled[metric]
    resampled = first.replicates[metric] - second.replicates[metric]
    by_fold = (first.folds[metric] - second.folds[metric]).to_numpy()
    even = has_even_folds(aligned)
    if even:
        test = fold_test(aligned, by_fold)
    else:
        test = _uneven_fold_test(aligned, scored, model, against, metric)
    if test or external:
        # A few folds can agree by luck, so no test may be more certain than the bootstrap.
        floor = bootstrap_test(test.mean if test else pooled, resampled.to_numpy(), len(right))
        test = more_cautious(test, floor) if test else floor
    return {
        "model": model,
        "against": against,
        "people": len(aligned.people),
        "difference": pooled,
        "bootstrap": list(percentile_interval(resampled)),
        "discordant": discordant,
        "mcnemar": mcnemar(*discordant),
        "permutation": permutation_test(by_fold, settings.seed)
        if even and test and not external
        else None,
        "corrected": test and asdict(test),
    }


def has_even_folds(aligned: OutOfFold) -> bool:
    """Tell whether the folds' scores are alike enough to average: each class, and similar sizes."""
    sizes = np.hstack(fold_weights(aligned)).sum(0)
    alike = sizes.max() <= MAX_SIZE_RATIO * sizes.min()
    return bool(alike and folds_with_every_class(aligned).all())


def fold_test(aligned: OutOfFold, differences: np.ndarray) -> Difference | None:
    """Run the corrected t-test on per-fold `differences`. It is None without folds."""
    held_out = np.hstack(fold_weights(aligned)).T.astype(bool)
    if held_out.all(1).any():
        return None
    # With few sites, repeats can hold out the same people. Such folds count as one run.
    run = np.unique([people.tobytes() for people in held_out], return_inverse=True)[1]
    return corrected_t_test(np.bincount(run, differences) / np.bincount(run), held_out.mean())


def _uneven_fold_test(
    aligned: OutOfFold, scored: Mapping[str, Scored], model: str, against: str, metric: str
) -> Difference | None:
    """Test the pooled difference by a jackknife over folds. It is None without folds."""
    held_out = fold_weights(aligned)
    if min(each.shape[1] for each in held_out) < 2:
        return None
    pooled = (scored[model].repeats[metric] - scored[against].repeats[metric]).to_numpy()
    first, second = (scores_without_each_fold(aligned, name, metric) for name in (model, against))
    # Repeats that split people alike count once.
    distinct = {pd.factorize(each)[0].tobytes(): n for n, each in enumerate(aligned.folds)}.values()
    changes = [first[repeat] - second[repeat] - pooled[repeat] for repeat in distinct]
    if np.isnan(np.hstack(changes)).any():  # one fold holds all of a class
        return None
    return jackknife_t_test(pooled.mean(), changes, [held_out[n].sum(0) for n in distinct])


def judge(family: list[Comparison], tried: int = 0) -> list[Comparison]:
    """Add Holm's p and a verdict to those with a test. `tried` counts any unlisted ones too."""
    tests = [each["corrected"] for each in family]
    adjusted = holm(np.array([test["p"] if test else 1 for test in tests], float), tried)
    return [
        each | {"holm": p if test else None, "verdict": test and _verdict(test["mean"], p)}
        for each, test, p in zip(family, tests, adjusted, strict=True)
    ]


def _verdict(difference: float, p: float) -> str:
    if p >= ALPHA:
        return "unclear"
    return "better" if difference > 0 else "worse"
