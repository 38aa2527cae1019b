"""What the covariates add: subgroups, conversion and the SUVR check.

`people` has a row per person, in the order of the predictions. Any column may be absent.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from alzfuse.cohort.sources import title
from alzfuse.evaluation.cohort_table import complete_plasma, known
from alzfuse.evaluation.metrics import confusion
from alzfuse.evaluation.out_of_fold import OutOfFold
from alzfuse.evaluation.predictions import class_numbers
from alzfuse.evaluation.rounding import MIN_PEOPLE, rounded, rounded_spread
from alzfuse.evaluation.scoring import bootstrap, percentile_interval, weighted_scores
from alzfuse.evaluation.settings import EvaluateSettings
from alzfuse.evaluation.significance import Z_95


def groupings(people: pd.DataFrame, age_bands: Sequence[float]) -> dict[str, pd.Series]:
    """Group people by age band, sex, site and complete plasma, where those vary."""
    found = {}
    if known(people, "age") and (edges := sorted(set(age_bands))):
        between = [f"{low:g} to under {high:g}" for low, high in pairwise(edges)]
        names = [f"under {edges[0]:g}", *between, f"{edges[-1]:g} and over"]
        found["age"] = pd.cut(people["age"], [-np.inf, *edges, np.inf], right=False, labels=names)
    found |= {name: people[name] for name in ("sex", "site") if known(people, name)}
    if (complete := complete_plasma(people)) is not None:
        found["plasma"] = complete.map({True: "complete", False: "incomplete"})
    return {name: groups for name, groups in found.items() if groups.nunique() > 1}


def subgroups(
    aligned: OutOfFold,
    models: Sequence[str],
    people: pd.DataFrame,
    settings: EvaluateSettings,
    scans: pd.DataFrame,
) -> list[dict[str, Any]]:
    """Score the models in each subgroup, with an interval for the first model.

    Groups too small to score, or to show safely, are pooled. `scans` marks, by subject, who has
    each optional scan.
    """
    members: dict[tuple[str, str], np.ndarray] = {}
    by_scan = {
        title(kind): has[people.index].map({True: "used", False: "lacking"})
        for kind, has in scans.items()
        if has.nunique() > 1
    }
    for by, groups in (groupings(people, settings.age_bands) | by_scan).items():
        sizes = groups.value_counts().sort_index()
        small = sizes.index[(sizes > 0) & (sizes < settings.smallest_group)]
        for name in sizes.index[sizes >= settings.smallest_group]:
            members[by, str(name)] = (groups == name).to_numpy()
        if len(small):
            name = str(small[0]) if len(small) == 1 else f"{len(small)} small ones, pooled"
            members[by, name] = groups.isin(small).to_numpy()
    if not members:
        return []
    weights = np.column_stack(list(members.values())).astype(float)
    scores = {model: _group_scores(aligned, model, weights, settings) for model in models}
    rows = []
    for index, ((by, name), inside) in enumerate(members.items()):
        row = {"by": by, "group": name, "people": inside.sum(), "classes": None, "scores": None}
        if inside.sum() >= settings.smallest_group:
            row["classes"] = np.bincount(aligned.labels[inside], minlength=len(aligned.classes))
        # A site that lacks a class would average over fewer classes, so `describe_sites` has it.
        if row["classes"] is not None and (by != "site" or row["classes"].all()):
            row["scores"] = {model: scores[model][index] for model in models}
            row["interval"] = [np.nan, np.nan]
            if (scored := inside & aligned.scored_by(models[0])).sum() >= settings.smallest_group:
                first = aligned.take(models[:1], scored)
                resampled = bootstrap(first, settings.replicates, settings.seed)[models[0]]
                row["interval"] = list(percentile_interval(resampled[settings.metric]))
        rows.append(row)
    return rows


def _group_scores(
    aligned: OutOfFold, model: str, groups: np.ndarray, settings: EvaluateSettings
) -> np.ndarray:
    """Score each column of (n, groups) membership. NaN where the model scores too few people."""
    own, scores = groups[aligned.scored_by(model)], np.full(groups.shape[1], np.nan)
    if (large := own.sum(0) >= settings.smallest_group).any():
        scores[large] = weighted_scores(aligned.alone(model), model, own[:, large])[settings.metric]
    return scores


def conversion(
    aligned: OutOfFold, models: Sequence[str], people: pd.DataFrame, smallest_group: int
) -> list[dict[str, Any]]:
    """Count what each model called the middle class's people, by their later diagnosis."""
    if len(aligned.classes) != 3 or not known(people, "later_label"):
        return []
    later, middle = class_numbers(people["later_label"], aligned.classes), aligned.labels == 1
    outcomes = {
        f"later {aligned.classes[-1]}": middle & (later > 1),
        f"not {aligned.classes[-1]} at follow-up": middle & np.isin(later, (0, 1)),
        "no follow-up": middle & (later < 0),
    }

    def shares(model: str, inside: np.ndarray) -> np.ndarray:
        if (inside := inside & aligned.scored_by(model)).sum() < smallest_group:
            return np.full(3, np.nan)
        matrix = confusion(aligned.labels[inside], aligned.decisions[model][:, inside], 3)
        return matrix.mean(0)[1] / inside.sum()

    return [
        {
            "outcome": outcome,
            "people": inside.sum(),
            "called": {model: shares(model, inside) for model in models}
            if inside.sum() >= smallest_group
            else None,
        }
        for outcome, inside in outcomes.items()
        if inside.any()
    ]


def suvr_agreement(people: pd.DataFrame, smallest_group: int) -> dict[str, Any] | None:
    """Compare our meta-temporal SUVR with UC Berkeley's. Points are groups, never people."""
    pairs = people.reindex(columns=["berkeley_suvr", "meta_temporal_suvr"]).dropna().astype(float)
    smallest_group = max(smallest_group, MIN_PEOPLE)
    if len(pairs) < smallest_group or (pairs.nunique() < 2).any():
        return None
    theirs, ours = pairs.sort_values("berkeley_suvr", kind="stable").to_numpy().T
    slope, intercept = np.polyfit(theirs, ours, 1)
    count, pearson = len(pairs), np.corrcoef(theirs, ours)[0, 1]
    slope_influence = (ours - slope * theirs).std() / theirs.std()
    bias, spread, _ = rounded_spread(ours - theirs)
    groups = np.array_split(np.arange(count), min(12, count // smallest_group))
    return {
        "people": count,
        "pearson": rounded(pearson, 1 - pearson**2, count),
        "slope": rounded(slope, slope_influence, count),
        "intercept": rounded(intercept, slope_influence * np.sqrt(np.mean(theirs**2)), count),
        "bias": bias,
        "limits": [bias - Z_95 * spread, bias + Z_95 * spread],
        # The step comes from everyone's SD, since a group's own is too small to hide a person.
        "groups": [
            {
                "theirs": rounded(theirs[each].mean(), theirs.std(), len(each)),
                "ours": rounded(ours[each].mean(), ours.std(), len(each)),
                "sd": rounded_spread(ours[each]).sd,
            }
            for each in groups
        ],
    }
