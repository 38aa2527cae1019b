"""All the statistics of a set of models, as plain data that names nobody."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from alzfuse.core.errors import InputError, did_you_mean
from alzfuse.evaluation import covariates
from alzfuse.evaluation.cohort_table import cohort_table
from alzfuse.evaluation.comparisons import compare_families, has_even_folds, ranking
from alzfuse.evaluation.curves import curves
from alzfuse.evaluation.diagnostics import Records, region_frequency, stagewise
from alzfuse.evaluation.families import external_families, method_families
from alzfuse.evaluation.out_of_fold import OutOfFold
from alzfuse.evaluation.outputs import Statistics
from alzfuse.evaluation.roles import ABLATION_OF, Role, reads_of
from alzfuse.evaluation.scoring import folds_with_every_class, score_models
from alzfuse.evaluation.settings import EvaluateSettings, unique_name
from alzfuse.evaluation.sites import SITE_ONLY, describe_sites, shares_sites, with_site_only
from alzfuse.evaluation.training import one_class_folds, training_curves


@dataclass(frozen=True)
class Context:
    """What is known beside the predictions. `people` holds covariates, indexed by subject."""

    roles: Mapping[str, Role]
    people: pd.DataFrame = field(default_factory=pd.DataFrame)
    inputs: Sequence[str] = ()
    records: Mapping[str, Records] = field(default_factory=dict)
    synthetic: bool = False
    prealigned: bool = False  # the scans came aligned, so no engine ran
    pooled_visits: bool = False
    scans: pd.DataFrame = field(default_factory=pd.DataFrame)  # who has each optional one
    external: bool = False  # the models were fitted elsewhere


def evaluate(aligned: OutOfFold, context: Context, settings: EvaluateSettings) -> Statistics:
    """Score and compare the models, and return the content of `statistics.json`."""
    subjects, roles, records = aligned.people["subject"], dict(context.roles), context.records
    people = context.people.reindex(subjects).assign(label=aligned.people["label"].to_numpy())
    labels, sites = pd.Series(aligned.labels, subjects), people.reindex(columns=["site"])["site"]
    if sites.nunique() > 1 and shares_sites(aligned, sites):
        roles[name := unique_name("site", SITE_ONLY, roles)] = "site"
        aligned = with_site_only(aligned, sites, name)
    _check(aligned, settings)
    scored = score_models(aligned, settings.replicates, settings.seed)
    ranking_scores, shared = ranking(aligned, roles, settings.metric)
    ranked = list(ranking_scores)
    ablations = {name: records[name][0][ABLATION_OF] for name in roles if roles[name] == "ablation"}
    if context.external:
        families = external_families(roles)
    else:
        families = method_families(ranked, roles, settings.primary, ablations)
    leading = [name for name in ranked if context.external and roles[name] == "fusion"] + ranked
    statistics = {
        "synthetic": context.synthetic,
        "prealigned": context.prealigned,
        "pooled_visits": context.pooled_visits,
        "classes": aligned.classes,
        "ordered": aligned.ordered,
        "people": len(people),
        "repeats": aligned.repeats,
        "folds": len(set(aligned.folds[0])),
        "runs": sum(len(set(folds)) for folds in aligned.folds),
        "runs_with_every_class": folds_with_every_class(aligned).sum(),
        "even_folds": has_even_folds(aligned),
        "settings": settings.model_dump(),
        "ranking": ranked,
        "ranked_on": {"people": shared, "scores": ranking_scores},
        "comparisons": compare_families(
            aligned, scored, families, roles, settings, context.external
        ),
        "cohort": cohort_table(people, aligned.classes, context.inputs, settings.smallest_group),
        "sites": describe_sites(aligned, leading, sites, settings.smallest_group)
        if sites.nunique() > 1
        else None,
        "subgroups": covariates.subgroups(aligned, ranked, people, settings, context.scans),
        "conversion": covariates.conversion(aligned, ranked, people, settings.smallest_group),
        "suvr": covariates.suvr_agreement(people, settings.smallest_group),
        "regions": _found({name: region_frequency(each) for name, each in records.items()}),
        "stages": _found({name: stagewise(each, labels) for name, each in records.items()}),
        "training": _found({name: training_curves(each) for name, each in records.items()}),
        "one_class_folds": _found(
            {name: one_class_folds(aligned.alone(name), name) for name in ranked}
        ),
        "choices": {
            name: each
            for name, each in records.items()
            if roles.get(name) in ("learned", "unnested", "variant")
        },
        "models": {
            name: {
                "role": roles[name],
                "people": aligned.scored_by(name).sum(),
                "reads": reads_of(records.get(name, ())),
                "voxels": any(record.get("voxels") for record in records.get(name, ())),
                **scores.describe(),
                **curves(aligned.alone(name), name),
            }
            for name, scores in scored.items()
        },
    }
    return plain(statistics)


def _check(aligned: OutOfFold, settings: EvaluateSettings) -> None:
    if len(set(aligned.labels)) < 2:
        raise InputError("everyone has the same label, so there is nothing to tell apart")
    for name in settings.primary or ():
        if name not in aligned.models:
            hint = did_you_mean(name, aligned.models)
            raise InputError(f"the primary comparison names {name!r}, which is no model: {hint}")


def _found(tables: dict[str, list[Any]]) -> dict[str, list[Any]]:
    return {name: rows for name, rows in tables.items() if rows}


def plain(value: Any) -> Any:
    """Convert to JSON's types. NaN becomes None, and floats are rounded to ten digits."""
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, float):
        return float(f"{value:.10g}") if np.isfinite(value) else None
    return value
