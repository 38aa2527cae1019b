"""The tabular branch's nested search beside the same grid in scikit-learn's `GridSearchCV`.

python -m benchmarks.tabular [OUTER_FOLDS]

Both run on one thread, on made-up features of 881 people. All five outer folds by default.
"""

import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import f_classif
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from alzfuse.cohort.folds import FoldSettings, make_folds
from alzfuse.core.cache import Cache
from alzfuse.evaluation.metrics import confusion, macro_auc
from alzfuse.models.contract import Dataset, TrainingSet
from alzfuse.models.crossval import fold_tasks
from alzfuse.models.tabular.search import Configuration, TabularSearch
from alzfuse.papers.selection import tabular_score

CLASSES, SIZES = ("CN", "MCI", "AD"), (512, 272, 97)
REGIONS, PER_REGION = 244, 9  # as the default patterns select from a real study's features


def made_up_people(scale: int = 1) -> tuple[Dataset, pd.Series]:
    """A tenth of the regions follow the stage, and a region's features are strongly correlated."""
    random, stages = np.random.default_rng(0), np.repeat(range(3), np.multiply(SIZES, scale))
    severity = stages + random.normal(0, 0.8, len(stages))
    loadings = random.random(REGIONS) * (np.arange(REGIONS) % 10 == 0)
    regions = np.outer(severity, loadings) + random.normal(0, 0.7, (len(stages), REGIONS))
    values = np.repeat(regions, PER_REGION, 1) + random.normal(
        0, 0.3, (len(stages), REGIONS * PER_REGION)
    )
    plasma = severity[:, None] * [1, -0.5, 0.8] + random.normal(size=(len(stages), 3))
    plasma[random.random(len(stages)) < 0.2] = np.nan
    names = [f"pet.region{n // PER_REGION}.suvr{n % PER_REGION}" for n in range(values.shape[1])]
    names += ["plasma.a", "plasma.b", "plasma.c", "age", "sex"]
    facts = random.normal(72 + stages, 7), random.integers(2, size=len(stages))
    subjects = [f"s{number:05}" for number in range(len(stages))]
    table = pd.DataFrame(np.column_stack([values, plasma, *facts]), subjects, names)
    return Dataset(table, {}, Cache(Path())), pd.Series(np.array(CLASSES)[stages], subjects)


def outer_folds(model: TabularSearch, people: Dataset, labels: pd.Series) -> list[TrainingSet]:
    facts = pd.DataFrame({"subject": labels.index, "label": labels.to_numpy(), "age": 70})
    tasks = fold_tasks(model, people, labels, CLASSES, make_folds(facts, FoldSettings()))
    return [task.arguments[1] for _, task in tasks]


class Ablation(TransformerMixin, BaseEstimator):
    """A candidate's columns, from the regions, three markers, age, sex and the plasma flag."""

    def __init__(self, blocks: tuple[str, ...] = (), top_k: int = 0) -> None:
        self.blocks, self.top_k = blocks, top_k

    def fit(self, values: np.ndarray, labels: np.ndarray) -> "Ablation":
        self.top_ = np.argsort(-f_classif(values[:, :-6], labels)[0])[: self.top_k]
        return self

    def transform(self, values: np.ndarray) -> np.ndarray:
        products = values[:, self.top_[:5], None] * values[:, None, -6:-3]
        parts = {
            "regions": values[:, self.top_],
            "plasma": values[:, [-6, -5, -4, -1]],
            "covariates": values[:, -3:-1],
            "interactions": products.reshape(len(values), -1),
        }
        return np.hstack([parts[block] for block in self.blocks])


def stock_scores(
    candidates: list[Configuration], trees: int, values: np.ndarray, training: TrainingSet
) -> np.ndarray:
    """Eq. 23 on each candidate's pooled inner predictions, which the scorer collects."""
    predicted: list[np.ndarray] = []

    def collect(pipeline: Pipeline, held: np.ndarray, labels: np.ndarray) -> float:
        predicted.append(pipeline.predict_proba(held))
        return 0.0

    def estimator(each: Configuration) -> Any:
        shared = {"class_weight": "balanced", "random_state": training.seed}
        if each.leaf:
            return ExtraTreesClassifier(trees, min_samples_leaf=each.leaf, **shared)
        return LogisticRegression(
            C=each.c, l1_ratio=each.l1_ratio, solver="saga", max_iter=1000, **shared
        )

    steps = [("fill", SimpleImputer(strategy="median")), ("scale", StandardScaler())]
    pipeline = Pipeline([*steps, ("columns", Ablation()), ("model", LogisticRegression())])
    grid = [
        {"columns": [Ablation(each.blocks, each.top_k)], "model": [estimator(each)]}
        for each in candidates
    ]
    search = GridSearchCV(
        pipeline, grid, scoring=collect, cv=PredefinedSplit(training.inner), refit=False
    )
    search.fit(values, training.labels)
    labels = training.labels[np.argsort(training.inner, kind="stable")]
    pooled = np.concatenate(predicted).reshape(len(candidates), len(labels), 3)
    return tabular_score(confusion(labels, pooled.argmax(-1), 3), macro_auc(labels, pooled))


def main(fold_count: int) -> None:
    model, seconds = TabularSearch(model="tabular_search"), np.zeros(2)
    for training in outer_folds(model, *made_up_people())[:fold_count]:
        candidates = model._candidates(model._blocks(training.people))
        start = time.process_time()
        with tempfile.TemporaryDirectory() as folder:
            members = model.fit(training, Path(folder))["members"]
        middle = time.process_time()
        theirs = stock_scores(
            candidates, model.forest_trees, model._values(training.people), training
        )
        seconds += middle - start, time.process_time() - middle
        ours = [Configuration(*list(member.values())[:5]) for member in members]
        gaps = np.sort(theirs)[::-1][: len(ours)] - [member["score"] for member in members]
        same = set(ours) == {candidates[i] for i in np.argsort(-theirs, kind="stable")[: len(ours)]}
        print(
            f"{len(candidates)} candidates; the same three: {same}; score gap {abs(gaps).max():.4f}"
        )
    print(
        f"Ours {seconds[0]:.1f} s, scikit-learn {seconds[1]:.1f} s: {seconds[1] / seconds[0]:.1f}x"
    )


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main(int(sys.argv[1]) if sys.argv[1:] else 5)
