from dataclasses import replace

import numpy as np
import pytest

from alzfuse.core.files import read_json
from alzfuse.models.hierarchical import combine
from alzfuse.models.hierarchical.decision import decide, recompose, tune_thresholds
from tests.models.people import RECIPES
from tests.models.test_contract import first_fold


def test_recomposition_eq_9():
    assert recompose(np.array([0.8]), np.array([0.25]))[0] == pytest.approx([0.2, 0.6, 0.2])


@pytest.mark.parametrize(
    ("impaired", "dementia", "expected"),
    [(0.29, 0.99, 0), (0.3, 0.1, 1), (0.44, 0.99, 1), (0.45, 0.6, 2), (0.9, 0.59, 1)],
)
def test_thresholds_and_the_ad_gate_eq_27_and_28(impaired, dementia, expected):
    assert decide(np.array([impaired]), np.array([dementia]), 0.3, 0.6, gate=0.45) == [expected]


def test_tuning_finds_the_separating_thresholds_nearest_one_half():
    impaired, dementia = np.array([0.71, 0.8, 0.9]), np.array([0.5, 0.1, 0.31])
    assert tune_thresholds(np.arange(3), impaired, dementia, 0.45) == (0.725, 0.3)


def test_a_person_without_plasma_gets_the_neutral_score_and_its_flags():
    markers = np.array([[1.0, 1], [2, np.nan], [3, 3], [4, 4], [np.nan, np.nan]])
    plasma = combine.plasma_score(
        combine.fit_plasma(markers, np.array([0, 0, 1, 1, 1]), 1), markers
    )
    assert plasma[0] < 0.5 < plasma[3]
    features = combine.meta_features(np.full(5, 0.8), plasma, markers)
    scores, certainty, agreement = [0.8, 0.5], [np.log(4), 0, 0.6, 0], [0.3, 0]
    availability, interactions = [1, 1, 0, 0, 0], [0, 0]
    assert features[4] == pytest.approx(
        [*scores, *certainty, *agreement, *availability, *interactions]
    )
    assert features[1, 8:13].tolist() == [0, 1, 0, 1, 1]


def test_cross_fitted_scores_do_not_know_their_own_label():
    random = np.random.default_rng(0)
    features, targets = random.normal(size=(60, 200)), np.arange(60) % 2
    scores = combine.cross_fitted(features, targets, np.ones(60, bool), c=10, seed=0)
    assert ((scores > 0.5) == targets).mean() < 0.7


def test_people_who_are_not_eligible_are_scored_but_teach_nothing():
    features, targets = np.arange(30.0)[:, None], (np.arange(30) >= 20).astype(int)
    eligible = np.arange(30) >= 10
    before = combine.cross_fitted(features, targets, eligible, c=1, seed=0)
    features[0] = 1000
    after = combine.cross_fitted(features, targets, eligible, c=1, seed=0)
    assert after[1:].tolist() == before[1:].tolist()
    assert after[0] > 0.99


def test_every_inner_fold_is_scored_and_a_new_person_gets_the_mean_of_those_networks(
    inputs, tmp_path
):
    recipe = RECIPES["hier"] | {"scored_folds": None}
    model, training, held_out = first_fold("hier", *inputs, recipe).arguments
    model.fit(training, tmp_path)
    kept = training.people.cache.run(model._networks_task(training))
    out_of_sample = np.array(read_json(kept / "scores.json")["scores"][0])
    together = model.predict(held_out, tmp_path).scores["stage1_pet"]

    files, alone = sorted(tmp_path.glob("stage1/pet*")), []
    networks = [file.read_bytes() for file in files]
    assert len(set(networks)) == 3
    for fold, network in enumerate(networks):
        for file in files:
            file.unlink(missing_ok=True)
        files[0].write_bytes(network)
        alone.append(model.predict(held_out, tmp_path).scores["stage1_pet"])
        own = training.take(training.inner == fold).people
        scores = model.predict(own, tmp_path).scores["stage1_pet"]
        assert scores == pytest.approx(out_of_sample[training.inner == fold])
    assert together == pytest.approx(np.mean(alone, axis=0))


def test_other_plasma_refits_the_meta_models_and_no_network(inputs, tmp_path):
    people, *rest = inputs
    doubled = replace(people, table=people.table.assign(**{"plasma.ptau217": people.table["age"]}))
    for name, each, more in (("first", people, {}), ("second", doubled, {"meta_c": 1})):
        model, training, _ = first_fold("hier", each, *rest, RECIPES["hier"] | more).arguments
        model.fit(training, tmp_path / name)
    first, second = tmp_path / "first/stage2", tmp_path / "second/stage2"
    assert (first / "pet0.safetensors").samefile(second / "pet0.safetensors")
    assert (first / "meta.safetensors").read_bytes() != (second / "meta.safetensors").read_bytes()
