import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from alzfuse.cohort.sources import Requirements
from alzfuse.core.errors import InputError
from alzfuse.core.settings import parse_settings
from alzfuse.uncertainty import conformal, scaling
from alzfuse.uncertainty.calibration import Calibration
from alzfuse.uncertainty.conformal import FoldScores, never_rejected, p_values, prediction_sets
from alzfuse.uncertainty.operating import decide, margin
from alzfuse.uncertainty.patterns import all_patterns, pattern_for
from alzfuse.uncertainty.settings import UncertaintySettings
from tests.evaluation.made_up import READS

SEEDS = st.integers(0, 10**6)
WEIGHTS = {"tab": 0.55, "mri": 0.15, "pet": 0.15, "hier": 0.15}
NEEDS = {name: Requirements(reads=reads) for name, reads in READS.items()}


def calibrated_people(count, seed):
    random = np.random.default_rng(seed)
    truth = random.dirichlet([2, 1.5, 1], count)
    return truth, (random.random(count)[:, None] > truth.cumsum(1)).sum(1)


def fold(scores, repeat=0, number=0):
    return FoldScores(repeat=repeat, fold=number, scores=scores)


def test_scaling_undoes_a_known_temperature_and_prior_shift():
    truth, labels = calibrated_people(20_000, 0)
    distorted = softmax(np.log(truth) / 2.5 + [-0.4, 0, 0.7], axis=1)
    parameters = scaling.fit_scaling(distorted[None], labels)
    assert parameters[0] == pytest.approx(2.5, abs=0.1)
    assert np.abs(scaling.scale(distorted, parameters) - truth).mean() < 0.01


@given(SEEDS)
def test_scaling_finds_the_optimum_that_scipy_finds(seed):
    truth, labels = calibrated_people(40, seed)
    logs = np.log(truth.clip(scaling.MIN_PROBABILITY))

    def loss(at):
        likelihood = log_softmax(at[0] * logs + at[1:], axis=1)[np.arange(40), labels].sum()
        return scaling.PRIOR_PRECISION * np.square(at - [1, 0, 0, 0]).sum() / 2 - likelihood

    best = minimize(loss, np.ones(4), bounds=[(0, None), *[(None, None)] * 3], tol=1e-12).x
    assert scaling.fit_scaling(truth[None], labels) == pytest.approx(best, abs=1e-4)


def test_repeats_of_the_same_people_add_no_evidence():
    truth, labels = calibrated_people(50, 1)
    once, thrice = (scaling.fit_scaling(np.array([truth] * n), labels) for n in (1, 3))
    assert thrice == pytest.approx(once)


def test_a_model_worse_than_chance_gives_everyone_the_class_shares():
    labels = np.repeat([0, 1, 2], [500, 300, 200])
    wrong = np.eye(3)[(labels + 1) % 3]
    scaled = scaling.scale(wrong, scaling.fit_scaling(wrong[None], labels))
    assert np.abs(scaled - [0.5, 0.3, 0.2]).max() < 0.005


def test_each_folds_model_is_set_against_its_own_folds_scores():
    folds = [fold(((0.2, 0.6), (0.3,), ())), fold(((0.5, 0.9), (0.1, 0.4), (0.7,)), number=1)]
    first, second = np.array([[0.6, 0.2, 0.2]]), np.array([[0.1, 0.2, 0.7]])
    assert p_values(folds, [first, second])[0] == pytest.approx([3 / 5, 2 / 4, 2 / 2])
    assert p_values(folds, [second, first])[0] == pytest.approx([2 / 5, 2 / 4, 1 / 2])


def test_a_repeat_of_the_same_folds_changes_no_p_value():
    scores, new = ((0.2, 0.6), (0.3,), (0.1, 0.2, 0.5)), np.array([[0.5, 0.2, 0.3]])
    twice = p_values([fold(scores), fold(scores, repeat=1)], [new, new])
    assert twice == pytest.approx(p_values([fold(scores)], [new]))


@given(SEEDS, st.integers(1, 60), st.sampled_from([0.5, 0.8, 0.9, 0.95]), st.booleans())
def test_of_exchangeable_people_no_more_than_the_allowed_share_is_missed(seed, n, coverage, ties):
    """Each of n + 1 people is the new one in turn, so the guarantee holds exactly."""
    people = np.random.default_rng(seed).dirichlet([1, 1, 1], n + 1).round(1 if ties else 9)
    missed = 0
    for new in range(n + 1):
        others = FoldScores.of(0, 0, np.delete(people, new, 0), np.ones(n))
        missed += p_values([others], [people[[new]]])[0, 1] <= 1 - coverage + 1e-12
    assert missed <= (1 - coverage) * (n + 1) + 1e-9


def test_sets_drop_a_class_at_the_level_and_are_never_empty():
    p = np.array([[0.1, 0.11, 0.9], [0.02, 0.01, 0.05]])
    assert prediction_sets(p, 0.9).tolist() == [[False, True, True], [False, False, True]]
    assert conformal.set_name(np.array([True, True, False]), ["CN", "MCI", "AD"]) == "CN or MCI"


def test_ruling_a_class_out_at_ninety_percent_takes_nine_people():
    scores = tuple((0.5,) * count for count in (9, 8, 0))
    assert never_rejected([fold(scores)], 0.9).tolist() == [False, True, True]


@given(SEEDS, st.floats(0.01, 1))
def test_the_operating_point_reaches_its_recall_on_its_own_people(seed, recall):
    middle = np.random.default_rng(seed).dirichlet([1, 1, 1], 40)
    exact = sorted(margin(middle))
    assert recall - 1e-9 <= (decide(middle, exact, recall) == 1).mean() <= recall + 1 / 40
    assert (decide(middle, conformal.coarsen(np.array(exact)), recall) == 1).mean() >= recall - 1e-9


def test_the_operating_point_only_moves_people_into_or_out_of_the_middle_class():
    people = np.array([[0.5, 0.4, 0.1], [0.1, 0.5, 0.4], [0.0, 0.1, 0.9]])
    assert decide(people, [-0.2, 0.3], None).tolist() == [0, 1, 2]
    assert decide(people, [-0.2, 0.3], 0.5).tolist() == [0, 2, 2]
    assert decide(people, [-0.2, 0.3], 1.0).tolist() == [1, 1, 2]


def test_severity_is_the_mean_expected_stage_with_its_sd_over_models():
    folds = [fold(((), (), ()), number=number) for number in range(2)]
    unchanged = Calibration(scaling=(1, 0, 0, 0), folds=folds, margins=())
    models = np.array([[[0.5, 0.3, 0.2]], [[0.1, 0.3, 0.6]]])
    assessed = unchanged.assess(models, UncertaintySettings())
    assert assessed.severity == pytest.approx([(0.7 + 1.5) / 2])
    assert assessed.spread == pytest.approx([0.8 / 2**0.5])


def test_branches_that_cannot_run_leave_their_weight_to_the_others():
    assert {each.name: list(each.weights) for each in all_patterns(NEEDS, WEIGHTS)} == {
        "T1 + PET + plasma": list(WEIGHTS),
        "T1 + PET": list(WEIGHTS),
        "T1 + plasma": ["tab", "mri"],
        "T1": ["tab", "mri"],
    }
    without_pet = pattern_for({"t1"}, NEEDS, WEIGHTS)
    assert without_pet.weights == pytest.approx({"tab": 55 / 70, "mri": 15 / 70})
    assert pattern_for({"pet", "plasma"}, NEEDS, WEIGHTS) is None


def test_a_source_that_reaches_no_running_branch_is_not_used():
    assert pattern_for({"t1", "plasma"}, NEEDS, WEIGHTS | {"tab": 0}).name == "T1"
    assert pattern_for({"t1"}, {"tab": Requirements(reads=())}, {"tab": 1}).name == "age and sex"


@pytest.mark.parametrize(
    "given", [{"coverage": 90}, {"coverage": 0.1}, {"mci_recall": 70}, {"mci_recall": True}]
)
def test_a_share_out_of_range_is_refused_by_its_key(given):
    with pytest.raises(InputError, match=f"uncertainty.{next(iter(given))}: should be"):
        parse_settings(UncertaintySettings, given, "uncertainty")
