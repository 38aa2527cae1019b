"""Fusions, statistics and conformal sets for any classes, and for branches that cannot answer."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from alzfuse.cohort.sources import Requirements
from alzfuse.evaluation.out_of_fold import OutOfFold, align, by_model
from alzfuse.evaluation.settings import EvaluateSettings
from alzfuse.evaluation.statistics import Context, evaluate
from alzfuse.fusion.fixed import fuse
from alzfuse.fusion.meta import MetaLearner, diagnostic_features
from alzfuse.fusion.settings import FusionSettings, SoftDecision, StackSettings
from alzfuse.fusion.stack import stack
from alzfuse.uncertainty.crossfit import HeldOut, assess_study
from alzfuse.uncertainty.settings import UncertaintySettings

SMALL = StackSettings(anchors={"tabular": {"tab": 1}}, lambdas=(0,), meta_c=(0.1,))
FUSION = FusionSettings(w_tab=0.5, w_mri=0.2, w_pet=0.3, soft_decision={"branches": ["pet"]})
every_target = pytest.mark.parametrize("target", [(2, True), (3, True), (5, True), (4, False)])


def branches(count, ordered, people=300, missing=1 / 3):
    """Three branches of equal strength. `pet` cannot score the share `missing`."""
    random = np.random.default_rng(0)
    classes, labels = tuple("abcde"[:count]), np.arange(people) % count
    splits = pd.DataFrame({"repeat": 0, "fold": np.arange(people) // count % 3})
    splits = splits.assign(
        subject=[f"s{n:03}" for n in splits.index], label=np.take(classes, labels)
    )
    scores = softmax(1.2 * np.eye(count)[labels] + random.normal(size=(3, 1, people, count)), -1)
    scores[2, 0, random.random(people) < missing] = np.nan
    empty = OutOfFold(classes, splits, {}, {}, ordered)
    return empty.with_models(dict(zip(("tab", "mri", "pet"), scores, strict=True)))


@every_target
def test_the_branches_that_answer_share_the_weight(target):
    given = branches(*target)
    fused, lacking = fuse(given, FUSION).probabilities["fusion"][0], ~given.scored_by("pet")
    tab, mri = (given.probabilities[name][0, lacking] for name in ("tab", "mri"))
    assert fused[lacking] == pytest.approx((0.5 * tab + 0.2 * mri) / 0.7)
    assert fused.sum(1) == pytest.approx(1)
    only_pet = fuse(given, FusionSettings(w_tab=0, w_mri=0, w_pet=1))
    assert (only_pet.scored_by("fusion") == ~lacking).all()


@every_target
@pytest.mark.parametrize("missing", [0, 1 / 3])
def test_learned_fusions_beat_a_branch_and_ignore_their_own_fold(target, missing):
    given = branches(*target, missing=missing)
    before, _ = stack(given, SoftDecision(), SMALL)
    assert ("meta_mci" in before.models) == (target == (3, True))
    alone = (given.decisions["tab"] == given.labels).mean()
    for name in ("superlearner", "meta", "meta_platt", "equal"):
        assert before.probabilities[name].sum(-1) == pytest.approx(1)
        assert (before.decisions[name] == given.labels).mean() > alone + 0.03

    table, held = given.table(), given.people.query("fold == 0")["subject"]
    table.loc[table["subject"].isin(held), "label"] = "a"
    others = table["subject"].isin(held[1:]) & (table["model"] == "tab")
    table.loc[others, table.columns.str.startswith("p_")] = np.eye(target[0])[-1]
    after, _ = stack(align(dict(by_model(table)), target[1]), SoftDecision(), SMALL)
    for name in before.models:
        np.testing.assert_array_equal(*(each.probabilities[name][0, 0] for each in (before, after)))


def test_the_meta_learner_of_two_classes_is_scikit_learns():
    given = branches(2, True, missing=0)
    scores = np.stack([each[0] for each in given.probabilities.values()], axis=1)
    features = diagnostic_features(scores)
    theirs = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, tol=1e-8))
    ours = MetaLearner(0.1, (1, 1)).fit(scores, given.labels).predict(scores)
    assert ours == pytest.approx(
        theirs.fit(features, given.labels).predict_proba(features), abs=1e-3
    )


@every_target
def test_models_are_compared_on_the_people_that_both_scored(target):
    given, settings = branches(*target), EvaluateSettings(primary=("tab", "pet"), replicates=100)
    context, both = Context(dict.fromkeys(given.models, "branch")), given.scored_by("pet")
    statistics = evaluate(given, context, settings)
    complete = evaluate(given.take(given.models, both), context, settings)
    assert statistics["comparisons"]["primary"] == complete["comparisons"]["primary"]
    assert statistics["comparisons"]["primary"][0]["people"] == both.sum() < 300
    assert statistics["ranked_on"] == complete["ranked_on"]
    assert statistics["models"]["pet"] == complete["models"]["pet"]
    tab = statistics["models"]["tab"]
    expected = f1_score(given.labels, given.decisions["tab"][0], average="macro")
    assert (tab["people"], tab["pooled"]["macro_f1"]) == (300, pytest.approx(expected))
    assert ("kappa" in tab["pooled"]) == target[1]


@every_target
def test_sets_cover_each_class_with_and_without_pet(target):
    given = branches(*target, people=900)
    has = pd.DataFrame({"t1": True, "pet": given.scored_by("pet")})
    reads = {"tab": (), "mri": ("t1",), "pet": ("pet",)}
    required = {name: Requirements(reads=each) for name, each in reads.items()}
    held_out = HeldOut(given, {}, has, required, FUSION)
    table, figures = assess_study(held_out, UncertaintySettings(), np.full(900, np.nan))
    fused = fuse(given, FUSION).probabilities["fusion"][0]
    assert table.filter(regex="^p_").to_numpy() == pytest.approx(fused)
    assert (table["uses"] == np.where(has["pet"], "T1 + PET", "T1")).all()
    assert min(min(each["coverage"].values()) for each in figures["patterns"].values()) > 0.86
    assert figures["overall"]["set_size"] < 0.75 * target[0]
    assert ("severity" in table) == ("severity" in figures["overall"]) == target[1]
    assert bool(figures["overall"]["curve"]) == (target[0] < 4)
