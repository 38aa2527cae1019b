import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alzfuse.cohort.folds import FoldSettings, make_folds
from alzfuse.core.errors import InputError

SIZES = st.tuples(*[st.integers(8, 30)] * 3)
SETTINGS = st.builds(
    FoldSettings,
    k=st.integers(2, 5),
    inner=st.integers(2, 4),
    seeds=st.lists(st.integers(0, 99), min_size=1, max_size=2, unique=True),
    balance=st.sampled_from([(), ("sex",), ("age_band", "sex")]),
)


def people(sizes, sites=12):
    random, count = np.random.default_rng(sum(sizes)), sum(sizes)
    return pd.DataFrame(
        {
            "subject": [f"{number:03}" for number in random.permutation(count)],
            "label": np.repeat(["CN", "MCI", "AD"], sizes),
            "age": random.uniform(60, 90, count),
            "sex": random.choice(["F", "M"], count, p=[0.9, 0.1]),
            "site": [f"site{number % sites}" for number in range(count)],
        }
    )


@given(SIZES, SETTINGS)
def test_each_person_is_tested_once_and_every_part_holds_every_class(sizes, settings):
    subjects = people(sizes)
    folds = make_folds(subjects, settings).merge(subjects)
    assert len(folds) == len(subjects) * settings.k * len(settings.seeds)
    assert not folds.duplicated(["repeat", "fold", "subject"]).any()
    for _, tested in folds[folds["role"] == "test"].groupby("repeat"):
        assert sorted(tested["subject"]) == sorted(subjects["subject"])
        counts = pd.crosstab(tested["fold"], tested["label"])
        assert (counts.max() - counts.min() <= 1).all()
    parts = folds.groupby(["repeat", "fold", "inner"])["label"].nunique()
    assert list(parts) == [3] * (len(settings.seeds) * settings.k * (settings.inner + 1))


@given(SIZES, SETTINGS, st.integers(0, 99))
def test_row_order_changes_nothing(sizes, settings, seed):
    subjects = people(sizes)
    shuffled = subjects.sample(frac=1, random_state=seed)
    pd.testing.assert_frame_equal(make_folds(subjects, settings), make_folds(shuffled, settings))


def test_strata_smaller_than_k_are_spread_evenly():
    subjects = people((30, 20, 9))
    folds = make_folds(subjects, FoldSettings(balance=("age_band", "sex"))).merge(subjects)
    tested = folds[folds["role"] == "test"]
    strata = [tested["label"], tested["age"] // 10, tested["sex"]]
    counts = pd.crosstab(strata, tested["fold"])
    assert counts.sum(axis=1).min() < 5
    assert (counts.max(axis=1) - counts.min(axis=1) <= 1).all()


@given(st.integers(0, 99))
def test_a_held_out_site_is_never_trained_on(seed):
    subjects, settings = people((30, 24, 18)), FoldSettings(k=3, seeds=(seed,), hold_out="sites")
    folds = make_folds(subjects, settings)
    pd.testing.assert_frame_equal(folds, make_folds(subjects[::-1], settings))
    tested = folds.merge(subjects).query("role == 'test'")
    assert sorted(tested["subject"]) == sorted(subjects["subject"])
    assert (tested.groupby("site")["fold"].nunique() == 1).all()


def test_too_few_people_or_sites_are_refused():
    with pytest.raises(InputError, match="needs 7 people in each class, but AD has 6"):
        make_folds(people((20, 20, 6)), FoldSettings())
    with pytest.raises(InputError, match="at least 5 sites"):
        make_folds(people((20, 20, 20), sites=3), FoldSettings(hold_out="sites"))


def test_a_person_listed_twice_is_refused():
    with pytest.raises(ValueError, match="one row per person"):
        make_folds(pd.concat([people((9, 9, 9))] * 2), FoldSettings())
