"""Whether a score comes from the site: what site alone predicts, and the results within sites.

`sites` has each person's site, in the order of the predictions, and NaN for whoever has none.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from alzfuse.evaluation.out_of_fold import OutOfFold
from alzfuse.evaluation.panel import everyone, mean_of_defined, one_vs_rest
from alzfuse.evaluation.scoring import weighted_scores

SITE_ONLY = "site_only"


def membership(sites: pd.Series) -> np.ndarray:
    """Mark who is at which site, as (people, sites)."""
    return pd.get_dummies(sites).to_numpy(float)


def shares_sites(aligned: OutOfFold, sites: pd.Series) -> bool:
    """Tell whether some site is both trained on and tested."""
    folds = pd.Series(aligned.folds[0]).groupby(sites.to_numpy()).nunique()
    return bool((folds > 1).any())


def with_site_only(aligned: OutOfFold, sites: pd.Series, name: str) -> OutOfFold:
    """Add a model that knows only the mix of classes among each site's training people.

    Classes weigh the same, as in the other models. One made-up person of the usual mix joins every
    site, so a site that training never saw gives even odds.
    """
    member, one_hot = membership(sites), np.eye(len(aligned.classes))[aligned.labels]
    probabilities = np.empty((aligned.repeats, *one_hot.shape))
    for repeat, folds in enumerate(aligned.folds):
        for test in folds == np.unique(folds)[:, None]:
            usual = (one_hot[~test].sum(0) + 0.5) / (~test).sum()
            odds = 1 + member[test] @ (member[~test].T @ one_hot[~test]) / usual
            probabilities[repeat, test] = odds / odds.sum(1, keepdims=True)
    return replace(
        aligned,
        probabilities={**aligned.probabilities, name: probabilities},
        decisions={**aligned.decisions, name: probabilities.argmax(-1)},
    )


def within_site_auc(aligned: OutOfFold, model: str, sites: pd.Series) -> float:
    """Compute the AUC from pairs of people at the same site, where the site cannot help."""
    member, own = membership(sites)[aligned.scored_by(model)], aligned.alone(model)
    cases = member.T @ np.eye(len(own.classes))[own.labels]
    pairs = cases * (cases.sum(1, keepdims=True) - cases)
    areas = np.mean([one_vs_rest(own.labels, p, member)[0] for p in own.probabilities[model]], 0)
    with np.errstate(invalid="ignore"):
        return float(mean_of_defined(np.nansum(areas * pairs, 0) / pairs.sum(0)))


def describe_sites(
    aligned: OutOfFold, models: Sequence[str], sites: pd.Series, smallest_group: int
) -> dict[str, Any]:
    """Give every model's AUC within sites, and the first one's results at each larger site."""
    sizes, scored = sites.value_counts().sort_index(), aligned.scored_by(models[0])
    rows = []
    for site in sizes.index[sizes >= smallest_group]:
        if (inside := (sites == site).to_numpy() & scored).sum() >= smallest_group:
            counts = np.bincount(aligned.labels[inside], minlength=len(aligned.classes))
            own = aligned.take(models[:1], inside)
            found = weighted_scores(own, models[0], everyone(inside.sum()))
            recalls = np.hstack([found[f"recall_{name}"] for name in aligned.classes])
            rows.append(
                {"site": site, "people": inside.sum(), "classes": counts}
                | {name: found[name][0] for name in ("accuracy", "auc")}
                | {"recall": np.where(counts >= smallest_group, recalls, np.nan)}
            )
    return {
        "count": len(sizes),
        "held_out": len(set(aligned.folds[0])) > 1 and not shares_sites(aligned, sites),
        "within_auc": {model: within_site_auc(aligned, model, sites) for model in models},
        "model": models[0],
        "by_site": rows,
    }
