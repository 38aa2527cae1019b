"""Each check on a planted fault, and on the same data without it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import f_classif

from alzfuse.audit import leaks, shortcuts
from alzfuse.audit.checks import against_chance
from alzfuse.audit.nesting import fusion_optimism
from alzfuse.cohort.folds import FoldSettings, make_folds
from alzfuse.core.cache import Cache
from alzfuse.evaluation.predictions import class_numbers, prediction_table
from alzfuse.fusion.settings import SoftDecision, StackSettings
from alzfuse.models.contract import Dataset
from alzfuse.simulate.people import make_people
from alzfuse.simulate.settings import SyntheticSettings
from benchmarks.statistics import DEMO, simulate
from tests.evaluation.made_up import CLASSES, made_up_people

PEOPLE = made_up_people(120)
NAMES = PEOPLE.set_index("subject")["label"]
LABELS = class_numbers(NAMES, CLASSES)
SETTINGS = FoldSettings(k=3, inner=3)
FOLDS = make_folds(PEOPLE, SETTINGS)
TESTED = FOLDS[FOLDS["role"] == "test"]
NOISE = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 400)), NAMES.index).add_prefix("x")


def refitter(tables, select_on_everyone=False, log=None):
    """Discriminants on the ten best features, which are rightly chosen on training people."""

    def refit(labels, folds):
        rows = []
        labelled = folds.assign(label=folds["subject"].map(labels))
        for _, part in labelled.groupby(["repeat", "fold"]):
            train, test = part[part["inner"] >= 0], part[part["inner"] < 0]
            chooser = part if select_on_everyone else train
            for name, table in tables.items():
                best = np.argsort(-f_classif(table.loc[chooser["subject"]], chooser["label"])[0])[
                    :10
                ]
                seen, new = (table.iloc[:, best].loc[each["subject"]] for each in (train, test))
                model = LinearDiscriminantAnalysis().fit(
                    seen, class_numbers(train["label"], CLASSES)
                )
                rows.append(
                    prediction_table(
                        name, test, CLASSES, model.predict_proba(new), model.predict(new)
                    )
                )
        if log is not None:
            log.append(folds)
        return pd.concat(rows)

    return lambda designs: [refit(*each) for each in designs]


def test_folds_that_overlap():
    assert leaks.overlapping_folds(FOLDS, {"tab": TESTED}).outcome == "pass"
    row = TESTED.iloc[[0]]
    for planted in (
        pd.concat([FOLDS, row.assign(role="train", inner=1)]),
        FOLDS.assign(inner=FOLDS["inner"].mask(FOLDS.index == row.index[0], 1)),
        pd.concat([FOLDS[FOLDS["subject"] != row["subject"].item()], row, row.assign(fold=1)]),
    ):
        check = leaks.overlapping_folds(planted.reset_index(drop=True), {})
        assert check.outcome == "LEAK"
        assert check.lines[0].startswith(row["subject"].item())


def test_predictions_for_training_people_and_sites_on_both_sides():
    shifted = TESTED.assign(fold=(TESTED["fold"] + 1) % 3)
    assert "tab predicts for" in leaks.overlapping_folds(FOLDS, {"tab": shifted}).lines[0]
    sites = PEOPLE.set_index("subject")["site"]
    by_site = make_folds(PEOPLE, FoldSettings(k=3, inner=3, hold_out="sites"))
    outcomes = [leaks.overlapping_folds(each, {}, sites).outcome for each in (FOLDS, by_site)]
    assert outcomes == ["LEAK", "pass"]


PLANTED = {
    "the label": LABELS,
    "a noisy, reversed grade": -LABELS + 0.2 * NOISE["x0"],
    "a grade that merges two classes, with slips": (LABELS > 0) ^ (np.arange(120) < 3),
    "in another order": np.array([1, 2, 0])[LABELS],
    "a flag for the middle class": LABELS == 1,
    "known for only half": np.where(np.arange(120) % 2, LABELS, np.nan),
    "measured only in the ill": np.where(LABELS == 0, np.nan, NOISE["x0"]),
}


@pytest.mark.parametrize("values", PLANTED.values(), ids=PLANTED)
def test_a_feature_that_is_the_label(values):
    check = leaks.label_features(NOISE.iloc[:, :3].assign(planted=values), LABELS, CLASSES)
    assert check.outcome == "LEAK"
    assert "planted separates" in check.lines[0]


def test_the_demos_strong_plasma_marker_is_no_leak_whatever_the_seed():
    for seed in range(200):
        people = [each for each in make_people(SyntheticSettings(seed=seed)) if each.plasma]
        table, stages = (
            pd.DataFrame([each.plasma for each in people]),
            [each.stage for each in people],
        )
        assert leaks.label_features(table, np.array(stages), CLASSES).outcome == "pass"


def test_strong_biomarkers_and_constant_or_empty_columns_are_no_leak():
    table = NOISE.iloc[:, :100].add(1.4 * LABELS, axis=0).assign(constant=1.0, empty=np.nan)
    assert leaks.label_features(table, LABELS, CLASSES).outcome == "pass"


@pytest.mark.parametrize(("leaky", "outcome"), [(False, "pass"), (True, "LEAK")])
def test_shuffled_labels_catch_features_selected_before_the_split(leaky, outcome):
    refit = refitter({"lda": NOISE}, select_on_everyone=leaky)
    assert leaks.shuffled_labels(refit, PEOPLE, SETTINGS, shuffles=5).outcome == outcome


def test_shuffles_are_not_balanced_by_age_and_sex_even_if_the_study_is():
    logs = [], []
    for log, balance in zip(logs, [(), ("age_band", "sex")], strict=True):
        settings = FoldSettings(k=3, inner=3, balance=balance)
        leaks.shuffled_labels(refitter({"lda": NOISE}, log=log), PEOPLE, settings, shuffles=1)
    pd.testing.assert_frame_equal(logs[0][0], logs[1][0])


def test_useless_models_rarely_beat_chance():
    def p_of(seed):
        cohort = simulate(DEMO, 3, 1, {"noise": 0}, seed)
        folds = (cohort.folds[0] == fold for fold in range(3))
        return against_chance(
            (cohort.labels[f], cohort.probabilities["noise"][0, f]) for f in folds
        )[1]

    assert np.mean([p_of(seed) < 0.05 for seed in range(300)]) <= 0.06


def test_missingness_is_pointed_out_only_where_it_follows_the_class():
    at_random = NOISE[["x0", "x1"]].mask(NOISE["x2"] > 1, axis=0)
    assert shortcuts.uneven_missingness(at_random, LABELS, CLASSES).outcome == "pass"
    table = at_random.assign(ses=np.where((LABELS > 0) & (NOISE["x3"] > 0), np.nan, 1))
    check = shortcuts.uneven_missingness(table, LABELS, CLASSES)
    assert check.outcome == "look"
    assert check.lines[0].startswith("ses is missing for 0 of 70 CN")


def test_the_missing_ses_of_the_real_oasis_table(real_data):
    table = (
        pd.read_csv(next(real_data.glob("oasis1/*.csv"))).query("Age >= 60").dropna(subset="CDR")
    )
    labels = np.searchsorted([0.5, 1], table["CDR"], "right")
    check = shortcuts.uneven_missingness(
        table[["Educ", "SES", "nWBV"]], labels, ("CN", "VMD", "AD")
    )
    assert check.lines[0].startswith("SES is missing for 1 of 98 CN")


def test_a_site_that_recruits_one_class_is_a_shortcut():
    sites = pd.Series(np.where((LABELS > 0) & (NOISE["x0"] > -1), "clinic", "campus"), NAMES.index)
    folds = TESTED.sort_values("subject")["fold"].to_numpy()[None]
    ages = NOISE[["x1"]].set_axis(["age"], axis=1)
    check = shortcuts.lone_predictors(ages, sites, LABELS, folds, NOISE[[]])
    assert [line.split(":")[0] for line in check.lines if "above chance" in line] == ["site"]


@pytest.mark.parametrize("follows_label", [True, False])
def test_having_a_scan_is_a_shortcut_only_where_it_follows_the_label(follows_label):
    scans = pd.DataFrame({"pet": NOISE["x2"] + 2 * LABELS * follows_label > 0.5})
    folds = TESTED.sort_values("subject")["fold"].to_numpy()[None]
    check = shortcuts.lone_predictors(NOISE[[]], pd.Series("", NAMES.index), LABELS, folds, scans)
    found = [line.split(":")[0] for line in check.lines if "above chance" in line]
    assert found == ["availability of scans"] * follows_label


def test_full_nesting_keeps_each_test_fold_from_every_fit_behind_its_fusion(tmp_path):
    tables = {"tab": NOISE.iloc[:, :4].add(LABELS, axis=0), "age": NOISE.iloc[:, 4:8]}
    settings, log = StackSettings(lambdas=(0.1,), meta_c=(0.1,)), []
    refit, people = refitter(tables, log=log), Dataset(NOISE, {}, Cache(tmp_path))
    check = fusion_optimism(refit, people, NAMES, FOLDS, SoftDecision(), settings)
    for fold, rows in log[1].groupby("outer_fold"):
        assert set(rows["subject"]) == set(TESTED["subject"][TESTED["fold"] != fold])
    gains = [float(line.split()[2].rstrip(",")) for line in check.lines[1:4]]
    assert 0 < np.abs(gains).max() < 0.05
