import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import f_classif
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from alzfuse.models.tabular.design import TrainingSplit, anova_f
from alzfuse.models.tabular.elastic_net import elastic_net_probabilities, fit_elastic_nets
from alzfuse.models.tabular.forest import fit_forest, forest_probabilities
from alzfuse.models.tabular.linear import Linear
from alzfuse.models.tabular.scaling import Scaler
from alzfuse.models.tabular.search import ensemble_weights
from alzfuse.models.weights import balanced_samples
from tests.models.test_contract import first_fold


def sample(seed, count=90, width=8):
    random = np.random.default_rng(seed)
    labels = np.resize([0, 0, 0, 1, 1, 2], count)
    shared = random.normal(size=(count, 1))
    return random.normal(size=(count, width)) + shared + np.outer(
        labels, random.random(width)
    ), labels


def test_eq_8_by_hand():
    # Class means 1, 2, 6 about 3: between 2 * (4 + 1 + 9), within 6 * 1.
    values = np.array([[0.0], [2], [1], [3], [5], [7]])
    assert anova_f(values, np.array([0, 0, 1, 1, 2, 2])) == pytest.approx([28 / 6])


@given(st.integers(0, 1000))
def test_eq_8_is_the_f_score_without_its_degrees_of_freedom(seed):
    values, labels = sample(seed)
    assert anova_f(values, labels) * 87 / 2 == pytest.approx(f_classif(values, labels)[0])


@given(st.integers(0, 1000))
def test_the_scaler_is_scikit_learns(seed):
    values, _ = sample(seed)
    values[np.random.default_rng(seed).random(values.shape) < 0.3] = np.nan
    theirs = make_pipeline(SimpleImputer(strategy="median"), StandardScaler()).fit(values[:60])
    assert Scaler.fit(values[:60])(values) == pytest.approx(theirs.transform(values))


def test_a_column_that_never_varied_stays_silent():
    scaler = Scaler.fit(np.array([[np.nan, 0.1, 1], [np.nan, 0.1, 2], [np.nan, 0.1, 3]]))
    assert scaler(np.array([[5.0, 7, 2]])).tolist() == [[0, 0, 0]]


@pytest.mark.parametrize("seed", range(3))
def test_the_batched_elastic_net_matches_saga(seed):
    values, labels = sample(seed)
    values = Scaler.fit(values)(values)
    grid = np.array([(c, ratio) for c in (0.01, 0.1, 3) for ratio in (0, 0.5, 1)])
    ours = fit_elastic_nets(values, labels, balanced_samples(labels), grid)
    for (c, ratio), weights in zip(grid, ours, strict=True):
        theirs = LogisticRegression(
            C=c, l1_ratio=ratio, solver="saga", class_weight="balanced", tol=1e-7, max_iter=20_000
        ).fit(values, labels)
        if theirs.coef_.any():  # with no slope left, saga stops before its intercept has settled
            expected = theirs.predict_proba(values)
            assert elastic_net_probabilities(weights, values) == pytest.approx(expected, abs=0.005)
        else:
            assert elastic_net_probabilities(weights, values) == pytest.approx(1 / 3, abs=1e-4)


def test_a_stored_forest_predicts_as_scikit_learns():
    values, labels = sample(0)
    weights = balanced_samples(labels[:60])
    theirs = ExtraTreesClassifier(20, min_samples_leaf=2, random_state=3)
    theirs.fit(values[:60], labels[:60], weights)
    ours = fit_forest(values[:60], labels[:60], weights, trees=20, leaf=2, seed=3)
    assert forest_probabilities(ours, values) == pytest.approx(theirs.predict_proba(values))


@pytest.mark.parametrize("classes", [2, 3])
def test_a_stored_regression_predicts_as_scikit_learns(classes, tmp_path):
    values, labels = sample(0)
    labels = labels.clip(0, classes - 1)
    Linear.fit(values, labels, 0.5, balanced=True).save(tmp_path / "m")
    theirs = make_pipeline(StandardScaler(), LogisticRegression(C=0.5, class_weight="balanced"))
    expected = theirs.fit(values, labels).predict_proba(values)
    assert Linear.load(tmp_path / "m").probabilities(values) == pytest.approx(expected, abs=1e-6)


def test_interactions_pair_the_top_regions_with_the_markers():
    values, labels = sample(0, width=5)
    values[:, 2] += 9 * labels
    blocks = {"regions": np.arange(3), "plasma": np.array([3, 4]), "markers": np.array([3])}
    split = TrainingSplit(values, labels, blocks)
    x = split.design(("regions", "plasma", "interactions"), top_k=1, interacting=5)(split.scaled)
    z = split.scaled
    assert x == pytest.approx(np.c_[z[:, 2:], z[:, 2] * z[:, 3]])


def test_ensemble_weights_follow_the_scores():
    assert ensemble_weights(np.array([0.6, 0.5, 0.4])) == pytest.approx([0.4, 1 / 3, 4 / 15])
    assert ensemble_weights(np.array([-0.1, -0.2])) == pytest.approx([0.5, 0.5])


def test_the_search_keeps_the_best_three_and_finds_the_planted_regions(inputs, tmp_path):
    model, training, _ = first_fold("tab", *inputs).arguments
    record = model.fit(training, tmp_path)
    scores = [member["score"] for member in record["members"]]
    assert len(scores) == 3
    assert scores == sorted(scores, reverse=True)
    assert sum(member["weight"] for member in record["members"]) == pytest.approx(1)
    assert set(record["selected_features"][:2]) == {"pet.region0.suvr", "pet.region1.suvr"}


def test_ranking_inside_the_inner_folds_finds_nothing_in_noise(inputs, tmp_path):
    """Ranked once on all training people, 3,000 noise features would score near one."""
    from dataclasses import replace

    import pandas as pd

    people = inputs[0]
    noise = np.random.default_rng(1).normal(size=(len(people), 3000))
    table = pd.DataFrame(noise, people.table.index, [f"pet.r{n}.suvr" for n in range(3000)])
    recipe = {
        "model": "tabular_search",
        "top_k": [30],
        "c": [1],
        "l1_ratio": [0.1],
        "forest_ablations": [],
    }
    model, training, _ = first_fold(
        "tab", replace(people, table=table), *inputs[1:], recipe
    ).arguments
    assert model.fit(training, tmp_path)["members"][0]["score"] < 0.55


@pytest.mark.parametrize("seed", range(40))
def test_elastic_nets_reach_their_optimum_on_awkward_tables(seed):
    """Few people, outliers, near copies of a column, and classes that are far apart or alike."""
    random = np.random.default_rng(seed)
    count, width = random.choice([9, 30, 200]), random.choice([1, 5, 60])
    labels = np.r_[0, 1, 2, random.choice(3, count - 3, p=[0.6, 0.3, 0.1])]
    shared = random.choice([0, 1, 8]) * labels + random.normal(size=count)
    values = shared[:, None] + random.choice([0.01, 1]) * random.standard_t(2, (count, width))
    values = (values - values.mean(0)) / values.std(0)
    balance = balanced_samples(labels)
    grid = np.array([(c, ratio) for c in (0.01, 1, 100) for ratio in (0, 0.5, 1)])
    for (c, ratio), fit in zip(grid, fit_elastic_nets(values, labels, balance, grid), strict=True):
        errors = (elastic_net_probabilities(fit, values) - np.eye(3)[labels]) * balance[:, None]
        slopes, lasso = fit[:, :-1], ratio / (c * count)
        gradient = (errors.T @ values + (1 - ratio) / c * slopes) / count
        at_zero = (np.abs(gradient) - lasso).clip(0)
        left = np.where(slopes == 0, at_zero, np.abs(gradient + lasso * np.sign(slopes)))
        assert max(left.max(), np.abs(errors.mean(0)).max()) < 1e-3
