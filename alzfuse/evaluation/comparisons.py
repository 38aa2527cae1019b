"""Which models are compared, and what may be concluded."""

from collections.abc import Mapping
from dataclasses import asdict
from itertools import combinations
from typing import Any

import numpy as np

from alzfuse.evaluation.out_of_fold import OutOfFold
from alzfuse.evaluation.roles import UNRANKED, Role
from alzfuse.evaluation.scoring import (
    Scored,
    fold_weights,
    percentile_interval,
    score_models,
    score_on,
)
from alzfuse.evaluation.settings import EvaluateSettings
from alzfuse.evaluation.significance import (
    ALPHA,
    Difference,
    corrected_t_test,
    holm,
    mcnemar,
    permutation_test,
)

Comparison = dict[str, Any]
# The best model of each of these roles is one that all others are tested against.
REFERENCES: tuple[Role, ...] = ("branch", "baseline", "regions")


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


def compare_models(
    aligned: OutOfFold,
    scored: Mapping[str, Scored],
    roles: Mapping[str, Role],
    settings: EvaluateSettings,
) -> dict[str, list[Comparison]]:
    """Compare the models in families, each with its own Holm correction.

    The best model is known only afterwards, so its family holds every model that could have been
    best. The planned comparison is a family of one, and needs no correction. Each pair is compared
    on the people whom both score.
    """
    ranked = list(ranking(aligned, roles, settings.metric)[0])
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
        return compare(aligned.take(pair, both), own, pair[0], pair[1], settings)

    families = {}
    if settings.primary and all(roles[model] != "unnested" for model in settings.primary):
        families["primary"] = [settings.primary]
    for role in REFERENCES:
        if reference := next((model for model in ranked if roles[model] == role), None):
            families[role] = [(model, reference) for model in ranked if roles[model] != role]
    if not any(map(families.get, REFERENCES)):
        families["pairs"] = list(combinations(ranked, 2))
    comparable = {
        name: [pair for pair in pairs if len(set(aligned.labels[aligned.scored_by(*pair)])) > 1]
        for name, pairs in families.items()
    }
    return {
        name: _judge([on_shared_people(*pair) for pair in pairs])
        for name, pairs in comparable.items()
        if pairs
    }


def compare(
    aligned: OutOfFold,
    scored: Mapping[str, Scored],
    model: str,
    against: str,
    settings: EvaluateSettings,
) -> Comparison:
    """Compare `model` with `against` by the bootstrap, McNemar's test and the fold tests."""
    first, second, metric = scored[model], scored[against], settings.metric
    right, other_right = (aligned.decisions[name][0] == aligned.labels for name in (model, against))
    discordant = int((right & ~other_right).sum()), int((~right & other_right).sum())
    by_fold = (first.folds[metric] - second.folds[metric]).to_numpy()
    corrected = fold_test(aligned, by_fold)
    return {
        "model": model,
        "against": against,
        "people": len(aligned.people),
        "difference": first.pooled[metric] - second.pooled[metric],
        "bootstrap": list(
            percentile_interval(first.replicates[metric] - second.replicates[metric])
        ),
        "discordant": discordant,
        "mcnemar": mcnemar(*discordant),
        "permutation": corrected and permutation_test(by_fold, settings.seed),
        "corrected": corrected and asdict(corrected),
    }


def fold_test(aligned: OutOfFold, differences: np.ndarray) -> Difference | None:
    """Run the corrected t-test on per-fold `differences`. Every verdict rests on it.

    It is None without folds, or when a fold has no score.
    """
    held_out = np.hstack(fold_weights(aligned)).T.astype(bool)
    if held_out.all(1).any() or np.isnan(differences).any():
        return None
    # Repeats that hold out the same people, as few sites force, are one run and not several.
    run = np.unique([people.tobytes() for people in held_out], return_inverse=True)[1]
    return corrected_t_test(np.bincount(run, differences) / np.bincount(run), held_out.mean())


def _judge(family: list[Comparison]) -> list[Comparison]:
    if any(each["corrected"] is None for each in family):
        return [each | {"holm": None, "verdict": None} for each in family]
    adjusted = holm(np.array([each["corrected"]["p"] for each in family]))
    return [
        each | {"holm": p, "verdict": _verdict(each["corrected"]["mean"], p)}
        for each, p in zip(family, adjusted, strict=True)
    ]


def _verdict(difference: float, p: float) -> str:
    if p >= ALPHA:
        return "unclear"
    return "better" if difference > 0 else "worse"
