"""What predicts the label without saying anything about the disease."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.stats import fisher_exact
from scipy.stats.contingency import association
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from alzfuse.audit.checks import EXAMPLES, Check, against_chance
from alzfuse.cohort.folds import stratify
from alzfuse.evaluation.cohort_table import association_p
from alzfuse.evaluation.metrics import balanced_accuracy, confusion, macro_f1
from alzfuse.evaluation.out_of_fold import align
from alzfuse.evaluation.scoring import score_on
from alzfuse.evaluation.significance import ALPHA, holm
from alzfuse.evaluation.sites import within_site_auc
from alzfuse.models.contract import DEMOGRAPHICS
from alzfuse.models.harmonisation import MIN_SITE_PEOPLE


def missing_patterns(table: pd.DataFrame) -> pd.DataFrame:
    """Make an indicator for each distinct set of people who lack an input, named after it."""
    absent = table.isna()
    groups: dict[bytes, list[str]] = {}
    for name in table.columns[absent.any() & ~absent.all()]:
        groups.setdefault(absent[name].to_numpy().tobytes(), []).append(name)
    return pd.DataFrame(
        {
            first + f" (and {len(others)} more)" * bool(others): absent[first]
            for first, *others in groups.values()
        },
        index=table.index,
    )


def uneven_missingness(table: pd.DataFrame, labels: np.ndarray, classes: Sequence[str]) -> Check:
    """Check whether any input is missing more often in one class than in the rest.

    The test is Fisher's exact one, with Holm's correction over all inputs and classes.
    """
    title, patterns = "Missing values by class", missing_patterns(table)
    if patterns.empty:
        return Check(title, "pass", ["Nobody lacks an input that others have."])
    counts = {
        name: np.array(
            [np.bincount(labels[each], minlength=len(classes)) for each in (absent, ~absent)]
        )
        for name, absent in zip(patterns, patterns.to_numpy().T, strict=True)
    }
    tests = [
        fisher_exact([column, matrix.sum(1) - column]).pvalue
        for matrix in counts.values()
        for column in matrix.T
    ]
    least = holm(np.array(tests)).reshape(len(counts), -1).min(1)
    lines = [
        f"{name} is missing for "
        + ", ".join(
            f"{n} of {n + rest} {each}"
            for each, (n, rest) in zip(classes, counts[name].T, strict=True)
        )
        + f" (p = {p:.1g})"
        for p, name in sorted(zip(least, counts, strict=True))
        if p < ALPHA
    ]
    if not lines:
        return Check(title, "pass", ["Whatever is missing is missing alike in every class."])
    advice = "A model that is told what is missing can read the label from that."
    return Check(title, "look", [*lines[:EXAMPLES], advice])


def lone_predictors(
    table: pd.DataFrame,
    sites: pd.Series,
    labels: np.ndarray,
    folds: np.ndarray,
    scans: pd.DataFrame,
) -> Check:
    """Check how well missingness, having a scan, age, sex, site or head size predicts alone.

    Each gets a cross-validated logistic regression. `folds` is (repeats, n). `scans` marks who has
    each optional scan.
    """
    inputs = {
        "missingness": missing_patterns(table),
        **({"availability of scans": scans} if scans.shape[1] else {}),
        "age": table.filter(["age"]),
        "sex": table.filter(["sex"]),
        "site": pd.get_dummies(sites),
        "head size": table.filter(["etiv"] if "etiv" in table else ["mri.head_size"]),
    }
    lines, any_found = [], False
    for name, columns in inputs.items():
        if not (columns.nunique() > 1).any():
            lines.append(f"{name}: unknown, or the same for everyone")
            continue
        predicted = [_cross_predict(columns.to_numpy(float), labels, each) for each in folds]
        f1 = np.mean(
            [macro_f1(confusion(labels, each.argmax(1), each.shape[1])) for each in predicted]
        )
        # Repeats reuse the same people, so their p-values are averaged and not combined.
        auc, p = np.mean(
            [
                against_chance(
                    (labels[repeat == fold], each[repeat == fold]) for fold in set(repeat)
                )
                for repeat, each in zip(folds, predicted, strict=True)
            ],
            axis=0,
        )
        any_found |= p < ALPHA
        lines.append(
            f"{name}: AUC {auc:.3f}, macro-F1 {f1:.3f}" + ", above chance" * int(p < ALPHA)
        )
    return Check("What each nuisance predicts alone", "look" if any_found else "pass", lines)


def site_shortcut(
    table: pd.DataFrame,
    sites: pd.Series,
    labels: pd.Series,
    predictions: Mapping[str, pd.DataFrame],
) -> Check:
    """Check whether a model could read the class from the site, and how much each one does.

    `table`, `sites` and `labels` are by subject.
    """
    title = "The site as a shortcut"
    if sites.nunique() < 2:
        return Check(title, "skip", ["This study has one site, or none is recorded."])
    if not (p := association_p(sites, labels)) < ALPHA:
        return Check(title, "pass", [f"The classes are spread alike over the sites (p = {p:.2f})."])
    strength = association(pd.crosstab(sites, labels))
    chance = f"p = {p:.1g}" if p >= 0.001 else "p < 0.001"
    lines = [f"The class follows the site (Cramér's V {strength:.2f}, {chance})."]
    large = sites.map(sites.value_counts()) >= MIN_SITE_PEOPLE
    features = table.drop(columns=[*DEMOGRAPHICS], errors="ignore")
    if sites[large].nunique() > 1 and features.shape[1]:
        numbers = pd.factorize(sites[large])[0]
        folds = stratify(sites[large].to_frame(), MIN_SITE_PEOPLE, np.random.default_rng(0))
        guess = _cross_predict(features[large].to_numpy(float), numbers, folds).argmax(1)
        found = balanced_accuracy(confusion(numbers, guess, count := numbers.max() + 1))
        lines.append(
            f"Before any harmonisation, the inputs name the site with a balanced accuracy of "
            f"{found:.2f}, where chance is {1 / count:.2f}."
        )
    for model, rows in predictions.items():
        own = align({model: rows}).alone(model)
        overall = score_on(own, model, own.scored_by(model), "auc")
        within = within_site_auc(own, model, sites[own.people["subject"]])
        lines.append(f"{model}: AUC {overall:.3f}, and {within:.3f} within sites")
    advice = "Try harmonise: combat on a model, and test it with folds.hold_out: each_site."
    return Check(title, "look", [*lines, advice])


def _cross_predict(values: np.ndarray, labels: np.ndarray, folds: np.ndarray) -> np.ndarray:
    model = make_pipeline(
        SimpleImputer(strategy="median", keep_empty_features=True),
        StandardScaler(),
        LogisticRegression(class_weight="balanced", max_iter=1000),
    )
    return cross_val_predict(
        model, values, labels, cv=PredefinedSplit(folds), method="predict_proba"
    )
