"""Cohorts whose labels mean nothing, through the real folds, fits, fusions and statistics.

python -m benchmarks.null [DESIGN...] [--cohorts N] [--learned]

The people are the simulator's at `effect: 0`, so seed 1 of `demo` is the demo's own null cohort.
Regional features are made up from their atrophy and tau, and linear models stand in for networks.
"""

import argparse
import io
import tempfile
from collections.abc import Iterable
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import stdtrit
from threadpoolctl import threadpool_limits

from alzfuse.cohort.folds import FoldSettings, make_folds
from alzfuse.core.cache import Cache
from alzfuse.evaluation.out_of_fold import align, by_model
from alzfuse.evaluation.settings import EvaluateSettings
from alzfuse.evaluation.statistics import Context, evaluate
from alzfuse.fusion.fixed import fuse
from alzfuse.fusion.settings import FUSION, FusionSettings, SoftDecision, StackSettings
from alzfuse.fusion.stack import Records, stack
from alzfuse.models.collect import collect_predictions
from alzfuse.models.contract import Dataset
from alzfuse.models.crossval import cross_validate
from alzfuse.models.nesting import nested_folds, with_outer_folds
from alzfuse.models.registry import parse_model
from alzfuse.simulate.people import make_people
from alzfuse.simulate.settings import SyntheticSettings
from alzfuse.study.predictions import role_of

CLASSES = ("CN", "MCI", "AD")
REGIONS = 10
DESIGNS = {
    "demo": (60, FoldSettings(k=3, inner=3)),
    "oasis": (198, FoldSettings()),
    "sites": (198, FoldSettings(k=3, inner=3, hold_out="sites")),
}
RECIPES = {
    "tab": {"model": "tabular_search", "top_k": [5], "c": [0.1, 1], "l1_ratio": [0.5]}
    | {"forest_ablations": []},
    "mri": {"model": "logistic", "features": ["mri.*"]},
    "pet": {"model": "logistic", "features": ["pet.*"]},
    # Like the hierarchical branch, it has no class weights and is told who has plasma.
    "hier": {"model": "logistic", "features": ["pet.*", "*plasma*"], "balanced": False},
}
BRANCHES = {name: parse_model(recipe, name) for name, recipe in RECIPES.items()}


def null_cohort(count: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The facts that folds are made from, and the table that models read."""
    people = make_people(SyntheticSettings(subjects=count, seed=seed, effect=0))
    facts = pd.DataFrame(people).assign(subject=[each.ptid for each in people])
    facts["label"] = np.array(CLASSES)[facts["stage"]]
    days = pd.to_datetime(facts["visits"].str[0]) - pd.to_datetime(facts["born"])
    facts["age"] = days.dt.days / 365.25
    random = np.random.default_rng(seed)
    columns = {"age": facts["age"], "sex": ~facts["female"], "has_plasma": facts["plasma"].notna()}
    columns |= {f"plasma.marker{n}": facts["plasma"].str[n] for n in range(2)}
    for name, cause in (("mri.region{}.csf_fraction", "atrophy"), ("pet.region{}.suvr", "tau")):
        for region in range(REGIONS):
            columns[name.format(region)] = facts[cause] + random.normal(0, 0.1, count)
    return facts, pd.DataFrame(columns).astype(float).set_axis(facts["subject"])


def null_aucs(
    count: int, settings: FoldSettings, seed: int, cache: Cache, learned: bool = False
) -> pd.Series:
    """Each ranked model's AUC in one cohort, both pooled and as the mean over folds."""
    facts, table = null_cohort(count, seed)
    labels, folds = facts.set_index("subject")["label"], make_folds(facts, settings)

    def predict(on: pd.DataFrame) -> pd.DataFrame:
        fits = cross_validate(BRANCHES, Dataset(table, {}, cache), labels, CLASSES, on)
        return collect_predictions(fits, labels, CLASSES)

    branches = align(dict(by_model(predict(folds))))
    fusion = FusionSettings(soft_decision=SoftDecision(branches=("hier",)))
    groups = {"branches": branches, FUSION: fuse(branches, fusion)}
    records: Records = {}
    if learned:
        inner = nested_folds(folds, labels, Dataset(table, {}, cache))
        nested = with_outer_folds(predict(inner), inner)
        groups["stack"], records = stack(branches, fusion.soft_decision, StackSettings(), nested)
    roles = {
        name: role_of(group, name, records.get(name, ()))
        for group, each in groups.items()
        for name in each.models
    }
    tables = pd.concat(each.table() for each in groups.values())
    statistics = evaluate(
        align(dict(by_model(tables))), Context(roles), EvaluateSettings(replicates=100)
    )
    return pd.Series(
        {
            (kind, name): scores[kind]["auc"]
            for kind in ("pooled", "fold_mean")
            for name, scores in statistics["models"].items()
            if name in statistics["ranking"]
        }
    )


def run_design(design: str, seeds: Iterable[int], learned: bool = False) -> pd.DataFrame:
    """A row per cohort."""
    with tempfile.TemporaryDirectory() as scratch, redirect_stdout(io.StringIO()):
        cache = Cache(Path(scratch))
        return pd.DataFrame({s: null_aucs(*DESIGNS[design], s, cache, learned) for s in seeds}).T


def summarise(aucs: pd.DataFrame) -> pd.DataFrame:
    """The mean over cohorts with its 95% interval, and how far single cohorts stray."""
    reach = stdtrit(len(aucs) - 1, 0.975) * aucs.sem()
    figures = {"mean": aucs.mean(), "low": aucs.mean() - reach, "high": aucs.mean() + reach}
    return pd.DataFrame(figures | {"sd": aucs.std(), "at most 0.40": (aucs <= 0.4).mean()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", default=list(DESIGNS), help=", ".join(DESIGNS))
    parser.add_argument("--cohorts", type=int, default=10)
    parser.add_argument("--learned", action="store_true", help="add the nested learned fusions")
    arguments = parser.parse_args()
    for design in arguments.designs:
        aucs = run_design(design, range(1, arguments.cohorts + 1), arguments.learned)
        print(f"{design}: AUC in {len(aucs)} null cohorts of {DESIGNS[design][0]} people")
        print(summarise(aucs).round(3).to_string())
        print("The fusion in the first ten:", *aucs["pooled", FUSION][:10].round(2), flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
