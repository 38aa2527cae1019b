"""The checks that fail an audit, apart from the one on images."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from alzfuse.audit.checks import Check, Refit, against_chance, leak_check
from alzfuse.cohort.folds import HELD_OUT, FoldSettings, make_folds
from alzfuse.evaluation.metrics import macro_auc
from alzfuse.evaluation.out_of_fold import by_model
from alzfuse.evaluation.predictions import NOT_SCORED, class_numbers, classes_of, probabilities_of

# No biomarker tells neighbouring clinical stages apart this well.
TOO_GOOD = 0.95
TOO_GOOD_FOR_ONE_CLASS = 0.99
MIN_SEPARATED = 30
SHUFFLED_ALPHA = 0.001
SHUFFLED_PEOPLE = 160  # tested in each shuffle: five shuffles then show an AUC of 0.57


def overlapping_folds(
    folds: pd.DataFrame, predictions: Mapping[str, pd.DataFrame], sites: pd.Series | None = None
) -> Check:
    """Check that everyone is held out once per repeat, and predicted only in that fold.

    `sites`, by subject, is given when whole sites should be held out.
    """
    split = ["repeat", "fold", "subject"]
    tested = folds["inner"] == HELD_OUT
    times_tested = tested.groupby([folds["repeat"], folds["subject"]]).transform("sum")
    faults = {
        "has two roles in one fold": folds.duplicated(split)
        | (tested != (folds["role"] == "test")),
        "is not held out exactly once in a repeat": times_tested != 1,
    }
    if sites is not None:
        sides = tested.groupby([folds["repeat"], folds["fold"], folds["subject"].map(sites)])
        faults["is held out, though their site is trained on"] = tested & ~sides.transform("all")
    found = [
        f"{subject} {fault}"
        for fault, rows in faults.items()
        for subject in folds["subject"][rows].unique()
    ]
    held_out = set(folds.loc[tested, split].itertuples(index=False, name=None))
    for model, table in predictions.items():
        rows = table[split].itertuples(index=False, name=None)
        strays = sorted({row[-1] for row in rows if row not in held_out})
        found += [
            f"{model} predicts for {each} in a fold that does not hold them out" for each in strays
        ]
    return leak_check(
        "Folds do not overlap",
        found,
        "Rebuild the folds and all that follows with `dvc repro`.",
        f"Each person is held out once per repeat, and all {len(predictions)} models agree.",
    )


def label_features(table: pd.DataFrame, labels: np.ndarray, classes: Sequence[str]) -> Check:
    """Check that no input in `table`, and no input's absence, gives the label away."""
    absent = table.isna().add_prefix("the absence of ").loc[:, table.isna().any().to_numpy()]
    inputs = pd.concat([table, absent], axis=1).astype(float)
    found = [
        f"{name} {how}"
        for name, values in inputs.loc[:, _best_auc(inputs, labels) >= TOO_GOOD - 1e-9].items()
        if (how := _gives_away(values.to_numpy(), labels, classes))
    ]
    return leak_check(
        "No feature is the label",
        found,
        "Remove it from the study's inputs: it comes from the diagnosis, or defines it.",
        f"None of {table.shape[1]:,} inputs, present or missing, gives a class away.",
    )


def _best_auc(inputs: pd.DataFrame, labels: np.ndarray) -> np.ndarray:
    """Each input's AUC for the class that it best tells from the rest, from one ranking.

    One that separates every pair of classes also separates the lowest from the rest.
    """
    ranks, areas = inputs.rank(), []
    for label in np.unique(labels):
        own = ranks[labels == label]
        cases, controls = own.count(), ranks.count() - own.count()
        areas.append((own.sum() - cases * (cases + 1) / 2) / (cases * controls))
    return (0.5 + (pd.DataFrame(areas) - 0.5).abs().max()).to_numpy()


def _gives_away(values: np.ndarray, labels: np.ndarray, classes: Sequence[str]) -> str:
    known = ~np.isnan(values)
    values, labels = values[known], labels[known]
    sizes = np.bincount(labels, minlength=len(classes))
    if sizes.min() < 3 or len(labels) < 15:  # so few can fall in order by chance
        return ""
    # A measure can look that good by luck in a small cohort; a flag or a grade cannot.
    is_grade = len(np.unique(values)) <= 5
    errors = 0 if is_grade else 2
    pairs = ((np.isin(labels, pair), pair[1]) for pair in combinations(range(len(classes)), 2))
    if all(
        _least_auc(labels[both] == last, values[both], errors) >= TOO_GOOD for both, last in pairs
    ):
        return "separates every class from every other"
    for index, name in enumerate(classes):
        if is_grade or sizes[index] >= MIN_SEPARATED:
            limit = TOO_GOOD if is_grade else TOO_GOOD_FOR_ONE_CLASS
            if _least_auc(labels == index, values, errors) >= limit:
                return f"separates {name} from everyone else"
    return ""


def _least_auc(positive: np.ndarray, values: np.ndarray, errors: int) -> float:
    """The AUC in the better direction, less so many of its largest possible standard error."""
    auc = float(macro_auc(positive.astype(int), np.column_stack([-values, values])))
    fewer = min(positive.sum(), (~positive).sum())
    return max(auc, 1 - auc) - errors * np.sqrt(auc * (1 - auc) / fewer)


def shuffled_labels(
    refit: Refit,
    people: pd.DataFrame,
    settings: FoldSettings,
    shuffles: int,
    scans: pd.DataFrame | None = None,
) -> Check:
    """Check that models which are refitted on shuffled labels do no better than chance.

    `people` and `scans` are as `make_folds` takes them. Each shuffle gets its own folds, and uses
    as many of them as test enough people.

    They are stratified by class alone: balancing age and sex within each class copies a chance
    association into every test fold, which lifts honest models above 0.5.
    """
    designs = []
    for seed in range(shuffles):
        shuffled = people.assign(label=np.random.default_rng(seed).permutation(people["label"]))
        folds = make_folds(
            shuffled, FoldSettings(k=settings.k, inner=settings.inner, seeds=(seed,)), scans
        )
        folds = folds[folds["fold"] < SHUFFLED_PEOPLE * settings.k / len(people)]
        designs.append((shuffled.set_index("subject")["label"], folds))
    tables = [table.assign(repeat=seed) for seed, table in enumerate(refit(designs))]
    results = {
        model: against_chance(
            (class_numbers(rows["label"], classes_of(rows)), probabilities_of(rows))
            for _, rows in table[table["decision"] != NOT_SCORED].groupby(["repeat", "fold"])
        )
        for model, table in by_model(pd.concat(tables))
    }
    title = "Shuffled labels cannot be predicted"
    if not results:
        return Check(title, "skip", ["This study has only networks. Add --networks to refit them."])
    return leak_check(
        title,
        [
            f"{model} reaches an AUC of {auc:.3f} on labels that mean nothing (p = {p:.1g})"
            for model, (auc, p) in results.items()
            if p < SHUFFLED_ALPHA
        ],
        "Held-out labels reach that model: look at what it reads or keeps between fits.",
        "Mean AUC: " + ", ".join(f"{model} {auc:.3f}" for model, (auc, _) in results.items()),
    )
