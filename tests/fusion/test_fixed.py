import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alzfuse.core.errors import InputError
from alzfuse.core.settings import parse_settings
from alzfuse.evaluation.out_of_fold import align
from alzfuse.fusion.fixed import fuse
from alzfuse.fusion.settings import FusionSettings, StackSettings
from tests.evaluation.made_up import BRANCHES, made_up_people, made_up_tables

ALL = list(BRANCHES)


@pytest.mark.parametrize(
    ("given_weights", "branches", "expected"),
    [
        ({}, ALL, [0.55, 0.15, 0.15, 0.15]),
        ({"w_tab": 0.6}, ALL, [0.6, 0.4 / 3, 0.4 / 3, 0.4 / 3]),
        ({"w_tab": 0.1, "w_mri": 0.2, "w_pet": 0.3, "w_hier": 0.4}, ALL, [0.1, 0.2, 0.3, 0.4]),
        ({}, ["tab", "mri"], [0.55, 0.45]),
        ({"w_mri": 0.45}, ["mri", "pet"], [0.75, 0.25]),
        ({"w_tab": 1, "w_mri": 0}, ["tab", "mri"], [1, 0]),
        ({}, ["tab"], [1]),
        ({}, [], []),
    ],
)
def test_weights_in_effect(given_weights, branches, expected):
    weights = FusionSettings(**given_weights).weights(branches)
    assert weights == pytest.approx(dict(zip(branches, expected, strict=True)))


@given(st.floats(0, 1), st.floats(0.01, 9), st.sets(st.sampled_from(ALL), min_size=1))
def test_weights_are_convex(w_tab, w_pet, branches):
    weights = FusionSettings(w_tab=w_tab, w_pet=w_pet).weights(sorted(branches)).values()
    assert min(weights) >= 0
    assert sum(weights) == pytest.approx(1)


def test_a_share_left_to_no_branch_is_refused():
    with pytest.raises(InputError, match=r"leaves 0\.45 to no branch"):
        FusionSettings(w_mri=0).weights(["tab", "mri"])


def test_a_misspelt_anchor_is_refused():
    with pytest.raises(InputError, match="did you mean 'tabular'"):
        parse_settings(StackSettings, {"primary_anchor": "tabluar"}, "stack")


def test_equation_10_takes_the_hierarchical_branchs_decision_not_its_probabilities():
    tables = made_up_tables(made_up_people(9), BRANCHES, k=3)
    rows = [[0.5, 0.4, 0.1], [0.6, 0.2, 0.2], [0.2, 0.3, 0.5], [0.9, 0.1, 0.0]]
    for table, row in zip(tables.values(), rows, strict=True):
        table[["p_CN", "p_MCI", "p_AD"]] = row
    tables["hier"]["decision"] = "MCI"
    fused = fuse(align(tables), FusionSettings(soft_decision={"branches": ["hier"]})).table()
    assert np.allclose(fused[["p_CN", "p_MCI", "p_AD"]], [0.41, 0.415, 0.175])
    assert set(fused["decision"]) == {"MCI"}
    assert set(fused["model"]) == {"fusion"}
