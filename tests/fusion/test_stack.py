import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from alzfuse.evaluation.out_of_fold import align
from alzfuse.evaluation.panel import calibration_error, everyone
from alzfuse.fusion.fixed import branch_scores
from alzfuse.fusion.meta import MetaLearner, calibrate, diagnostic_features
from alzfuse.fusion.nested import choose, inner_folds
from alzfuse.fusion.settings import SoftDecision, StackSettings
from alzfuse.fusion.stack import stack
from alzfuse.fusion.superlearner import Superlearner
from tests.evaluation.made_up import BRANCHES, made_up_people, made_up_tables

SOFT = SoftDecision(branches=("hier",))
SMALL = StackSettings(anchors={"tabular": {"tab": 1}}, lambdas=(0, 1), meta_c=(0.1, 1))


def branches(people=120, strengths=BRANCHES, k=3):
    return made_up_tables(made_up_people(people), strengths, k=k)


def test_a_folds_predictions_ignore_its_labels_and_its_other_people():
    tables = branches()
    before, _ = stack(align(tables), SOFT, SMALL)
    first, *others = np.flatnonzero(before.folds[0] == 0)
    for table in tables.values():
        table.loc[[first, *others], "label"] = "AD"
        table.loc[others, ["p_CN", "p_MCI", "p_AD"]] = [0.0, 0.1, 0.9]
    after, _ = stack(align(tables), SOFT, SMALL)
    for name in before.models:
        assert np.array_equal(*(each.probabilities[name][0, first] for each in (before, after)))
    elsewhere = before.folds[0] == 1
    assert not np.allclose(*(each.probabilities["meta"][0, elsewhere] for each in (before, after)))


@pytest.mark.parametrize("k", [2, 3])
def test_every_fusion_and_its_choices_from_two_branches(k):
    aligned = align(branches(60, {"tab": 1, "mri": 1}, k))
    stacked, records = stack(aligned, SOFT, SMALL)
    assert stacked.models == [
        *("superlearner", "superlearner_unanchored", "meta", "meta_mci", "meta_platt"),
        *("meta_isotonic", "equal", "equal_without_tab", "equal_without_mri"),
    ]
    assert stacked.models == SMALL.models(aligned.models)
    assert all(np.allclose(values.sum(-1), 1) for values in stacked.probabilities.values())
    assert np.array_equal(stacked.probabilities["equal_without_tab"], aligned.probabilities["mri"])
    assert [record["fold"] for record in records["superlearner"]] == list(range(k))
    assert all(np.allclose(np.sum(each["weights"], 1), 1) for each in records["superlearner"])


def test_selection_leaves_an_anchor_that_trusts_a_useless_branch():
    aligned = align(branches(400, {"tab": 0.01, "mri": 2}))
    scores = branch_scores(aligned, SOFT)[0]
    candidates = [Superlearner(False, penalty, (0.95, 0.05)) for penalty in (100, 0)]
    choice = choose(candidates, scores, aligned.labels, aligned.folds[0], True)
    assert choice.describe()["lambda"] == 0
    assert choice.describe()["weights"][0][1] > 0.9


def test_inner_folds_are_the_outer_ones_unless_a_class_would_vanish():
    labels = np.array([0, 0, 1, 1, 2, 2])
    assert list(inner_folds(np.array([1, 4, 1, 4, 1, 4]), labels)) == [0, 1, 0, 1, 0, 1]
    for folds in ([1, 4, 1, 4, 4, 4], [1] * 6):
        inner = inner_folds(np.array(folds), labels)
        assert all(set(labels[inner != fold]) == {0, 1, 2} for fold in inner)


def test_diagnostic_features_of_a_worked_example():
    features = diagnostic_features(np.array([[[0.5, 0.25, 0.25], [0, 1, 0]]]))[0]
    confidence, margin, entropy, agree = [0.5, 1], [0.25, 1], [1.5 * np.log(2), 0], [0]
    votes, mean, spread = [0.5, 0.5, 0], [0.25, 0.625, 0.125], [0.25, 0.375, 0.125]
    assert features[6:] == pytest.approx(
        confidence + margin + entropy + agree + votes + mean + spread
    )


def test_the_meta_learner_is_a_scaled_logistic_regression_whose_weights_shift_recall():
    aligned = align(branches(400))
    scores, labels = branch_scores(aligned, SOFT)[0], aligned.labels
    plain, oriented = (
        MetaLearner(0.3, weights).fit(scores, labels).predict(scores)
        for weights in ((1, 1, 1), (1, 2.4, 2))
    )
    features = diagnostic_features(scores)
    reference = make_pipeline(StandardScaler(), LogisticRegression(C=0.3, tol=1e-8, max_iter=999))
    assert np.allclose(plain, reference.fit(features, labels).predict_proba(features), atol=5e-3)
    recall = [(each.argmax(1)[labels == 1] == 1).mean() for each in (plain, oriented)]
    assert recall[1] > recall[0] + 0.1


@pytest.mark.parametrize("method", ["platt", "isotonic"])
def test_calibration_mends_overconfidence(method):
    random = np.random.default_rng(0)
    true = random.dirichlet([2] * 3, 6000)
    labels = random.multinomial(1, true).argmax(1)
    sharp = true**3 / (true**3).sum(1, keepdims=True)
    mended = calibrate(method, sharp[:3000], labels[:3000], sharp[3000:])
    before, after = (
        calibration_error(labels[3000:], each, everyone(3000)) for each in (sharp[3000:], mended)
    )
    assert after < 0.04 < 0.15 < before


# With no signal the solver starts at its optimum, and says that it found no better step.
@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:Line search of Newton solver")
@pytest.mark.parametrize("row", [[1 / 3] * 3, [1.0, 0.0, 0.0]], ids=["uniform", "certain"])
def test_branches_that_say_the_same_of_everyone_still_stack(row):
    tables = branches(45)
    for table in tables.values():
        table[["p_CN", "p_MCI", "p_AD"]], table["decision"] = row, "CN"
    stacked, _ = stack(align(tables), SOFT, SMALL)
    assert all(np.allclose(values.sum(-1), 1) for values in stacked.probabilities.values())
