"""Whether keeping people who lack PET costs those who have it.

    python -m benchmarks.missing [PEOPLE] [COHORTS]

Half of each simulated cohort lacks PET at random. One study keeps them, and one drops them. Both
are scored on the people with PET, who are held out in the same folds.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from alzfuse.cohort.folds import FoldSettings, make_folds
from alzfuse.core.cache import Cache
from alzfuse.evaluation.out_of_fold import align, by_model
from alzfuse.evaluation.scoring import score_on
from alzfuse.fusion.fixed import fuse
from alzfuse.fusion.settings import FUSION, FusionSettings
from alzfuse.models.collect import collect_predictions
from alzfuse.models.contract import Dataset
from alzfuse.models.crossval import cross_validate_here
from alzfuse.models.registry import parse_model

CLASSES = ("CN", "MCI", "AD")
REGIONS = 20
BRANCHES = {
    "tab": {"model": "logistic", "features": ["*"], "c": 0.1},
    "mri": {"model": "logistic", "features": ["mri.*"], "c": 0.1},
    "pet": {"model": "logistic", "features": ["pet.*"], "c": 0.1},
}


def simulate(count: int, seed: int) -> tuple[pd.DataFrame, pd.Series]:
    """Each source follows the stage with its own error, and a quarter of regions follow that."""
    random = np.random.default_rng(seed)
    stage = random.choice(3, count, p=[0.5, 0.3, 0.2])
    columns = {"plasma.ptau217": random.normal(stage, 1.0)}
    for source, feature, error in (("mri", "gm_fraction", 0.8), ("pet", "suvr", 0.5)):
        severity = random.normal(stage, error)
        for region in range(REGIONS):
            columns[f"{source}.r{region}.{feature}"] = random.normal(
                severity * (region % 4 == 0), 1
            )
    table = pd.DataFrame(columns, pd.Index([f"s{n:04}" for n in range(count)], name="subject"))
    table.loc[random.random(count) < 0.5, table.columns.str.startswith("pet.")] = np.nan
    return table, pd.Series(np.take(CLASSES, stage), table.index, name="label")


def one_cohort(count: int, seed: int, scratch: Path) -> dict[tuple[str, str, str], float]:
    table, labels = simulate(count, seed)
    kept = Dataset(table, {}, Cache(scratch), optional=("pet",))
    has = pd.DataFrame({"pet": kept.has("pet")}, table.index)
    folds = make_folds(labels.reset_index().assign(age=70), FoldSettings(seeds=(seed,)), has)
    scores = {}
    for study, people in (("kept", kept), ("dropped", kept.take(kept.has("pet")))):
        own = folds[folds["subject"].isin(people.table.index)]
        fits = [
            fit
            for name, recipe in BRANCHES.items()
            for fit in cross_validate_here(
                name,
                parse_model(recipe, name),
                people,
                labels,
                CLASSES,
                own,
                scratch / study / name,
            )
        ]
        branches = align(dict(by_model(collect_predictions(fits, labels, CLASSES))))
        fusion = fuse(branches, FusionSettings(w_tab=0.5))
        for name, models in (*((name, branches) for name in BRANCHES), (FUSION, fusion)):
            for metric in ("auc", "macro_f1"):
                scores[metric, name, study] = score_on(
                    models, name, branches.scored_by("pet"), metric
                )
    return scores


def measure(count: int = 300, cohorts: int = 100) -> pd.DataFrame:
    """By metric and model: both studies' mean scores, and their difference with its error."""
    with tempfile.TemporaryDirectory() as scratch:
        rows = [one_cohort(count, seed, Path(scratch, str(seed))) for seed in range(cohorts)]
    scores = pd.DataFrame([pd.Series(row) for row in rows])
    kept, dropped = (scores.xs(study, axis=1, level=2) for study in ("kept", "dropped"))
    gain = kept - dropped
    return pd.DataFrame(
        {"kept": kept.mean(), "dropped": dropped.mean(), "gain": gain.mean(), "error": gain.sem()}
    )


if __name__ == "__main__":
    sizes = [int(word) for word in sys.argv[1:]]
    print(measure(*sizes).sort_index().round(4))
