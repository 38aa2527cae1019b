import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import f1_score, log_loss

from alzfuse.core.files import read_csv, read_json, write_json
from alzfuse.evaluation.out_of_fold import align
from alzfuse.evaluation.predictions import read_predictions, write_predictions
from alzfuse.fusion.settings import FUSION
from alzfuse.study.folder import StudyFolder
from alzfuse.study.predictions import WITHHELD
from alzfuse.uncertainty.crossfit import cross_assess
from alzfuse.uncertainty.settings import UncertaintySettings
from benchmarks.uncertainty import measure
from stages import fuse, uncertainty
from tests.evaluation.made_up import (
    BRANCHES,
    CLASSES,
    made_up_people,
    made_up_tables,
    write_study,
)


def run_study(folder, settings=None, **options):
    """Without plasma, the tabular branch knows nothing."""
    write_study(folder, **options)
    study = StudyFolder(folder)
    people = read_csv(study.cohort / "visits.csv").set_index("subject")
    table = read_predictions(study.predictions_file("branches"))
    masked = table.copy()
    masked.loc[masked["model"] == "tab", ["p_CN", "p_MCI", "p_AD"]] = 0.4, 0.3, 0.3
    lacking = table["subject"].map(people["plasma.ptau217"]).isna()
    table.loc[lacking] = masked.loc[lacking]
    write_predictions(study.predictions_file("branches"), table)
    write_predictions(study.predictions_file(WITHHELD), masked.assign(without="plasma"))
    write_json(study.params_file, study.params() | {"uncertainty": settings or {}})
    fuse.main(study)
    uncertainty.main(study)
    table = read_csv(study.predictions_file("uncertainty"))
    figures = read_json(study.metrics / "uncertainty.json")
    return table.join(people.drop(columns="label"), on="subject"), figures


def test_everyone_keeps_the_fusions_probabilities_under_their_own_pattern(tmp_path):
    table, figures = run_study(tmp_path, repeats=2)
    fusion = read_predictions(StudyFolder(tmp_path).predictions_file("fusion"))
    pd.testing.assert_frame_equal(table[fusion.columns[1:]], fusion.iloc[:, 1:], atol=1e-12)
    assert (table["uses"].str.contains("plasma") == table["plasma.ptau217"].notna()).all()
    sd = table.groupby("subject")["severity"].transform("std")
    assert table["severity_sd"].to_numpy() == pytest.approx(sd.to_numpy())

    people = {name: sum(each["people"].values()) for name, each in figures["patterns"].items()}
    measured = table["plasma.ptau217"].count() // 2
    assert people == {
        "T1 + PET + plasma": measured,
        "T1 + PET": 90,
        "T1 + plasma": measured,
        "T1": 90,
    }
    assert figures["patterns"]["T1"]["set_size"] > figures["overall"]["set_size"]
    assert "person" not in json.dumps(figures)


def test_the_figures_are_those_of_the_table(tmp_path):
    table, figures = run_study(tmp_path)
    stage = pd.Index(CLASSES).get_indexer(table["label"])
    sets = table["set"].str.split(" or ")
    covered = pd.Series([label in s for label, s in zip(table["label"], sets, strict=True)])
    expected = {
        "macro_f1": f1_score(table["label"], table["decision"], average="macro"),
        "calibrated_log_loss": log_loss(stage, table.filter(like="calibrated_")),
        "coverage": covered.groupby(table["label"]).mean().to_dict(),
        "set_size": sets.map(len).mean(),
        "severity": table.groupby("label")["severity"].mean().to_dict(),
        "severity_against_stage": spearmanr(table["severity"], stage).statistic,
        "severity_against_mmse": spearmanr(table["severity"], table["mmse"]).statistic,
    }
    for name, value in expected.items():
        assert figures["overall"][name] == pytest.approx(value, abs=1e-6), name


def test_the_operating_point_lies_on_the_curve_and_holds_on_other_folds(tmp_path):
    _, figures = run_study(tmp_path, {"mci_recall": 0.8}, count=600)
    overall = figures["overall"]
    point = {"wanted": 0.8, "recall": overall["recall"]["MCI"], "accuracy": overall["accuracy"]}
    assert point in overall["curve"]
    for row in overall["curve"]:
        assert row["recall"] == pytest.approx(row["wanted"], abs=0.05)
    assert overall["calibrated_ece"] < overall["ece"]


@pytest.mark.parametrize("on", [["tab"], ["hier"], ["mri", "pet"]])
def test_any_branches_may_be_off(tmp_path, on):
    table, figures = run_study(tmp_path, branches={b: BRANCHES[b] for b in on})
    assert table["severity"].between(0, 2).all()
    assert list(next(iter(figures["patterns"].values()))["weights"]) == on


def test_with_every_branch_off_there_is_nothing(tmp_path):
    table, figures = run_study(tmp_path, branches={})
    assert table.empty and figures == {}


def test_nothing_of_a_persons_own_fold_reaches_their_assessment():
    fusion = align(made_up_tables(made_up_people(80), {FUSION: 1.0}, repeats=2))
    held = fusion.folds[0] == 0
    first, *others = np.flatnonzero(held)
    places, probabilities = fusion.splits.copy(), fusion.probabilities[FUSION].copy()
    places.loc[np.tile(held, 2), "label"] = "AD"
    probabilities[:, others] = probabilities[:, others, ::-1]
    changed = replace(fusion, splits=places).with_models({FUSION: probabilities})
    settings, everyone = UncertaintySettings(mci_recall=0.7), np.ones(80, bool)
    before, after = (cross_assess(each, everyone, settings) for each in (fusion, changed))
    np.testing.assert_equal(vars(before.take([first])), vars(after.take([first])))
    assert not np.allclose(before.calibrated[:80][~held], after.calibrated[:80][~held])


def test_sets_cover_each_class_and_are_nearly_as_small_as_an_oracles():
    figures = measure(people=400, repeats=1, cohorts=12)
    assert len(figures) == 6
    assert figures[list(CLASSES)].to_numpy().min() >= 0.87
    assert figures["excess"].between(-0.03, 0.15).all()
    assert (figures["calibrated"] < figures["log-loss"]).all()
