import gc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats import contingency_tables, multitest

from alzfuse.evaluation.significance import corrected_t_test, holm, mcnemar, permutation_test


@given(st.integers(0, 300), st.integers(0, 300))
def test_mcnemar_agrees_with_statsmodels(first, second):
    expected = contingency_tables.mcnemar([[0, first], [second, 0]], exact=True).pvalue
    assert mcnemar(first, second) == pytest.approx(expected, abs=1e-9)


def test_mcnemar_on_the_fusion_papers_nine_discordant_people():
    assert mcnemar(7, 2) == pytest.approx(92 / 512)


@given(st.lists(st.sampled_from([0, 0.01, 0.02, 1]) | st.floats(0, 1), min_size=1, max_size=12))
def test_holm_agrees_with_statsmodels(p_values):
    gc.freeze()  # statsmodels collects garbage on every call, which takes half a second
    expected = multitest.multipletests(p_values, method="holm")[1]
    gc.unfreeze()
    assert holm(np.array(p_values)) == pytest.approx(expected, abs=1e-9)


@given(st.lists(st.integers(-4, 4), min_size=2, max_size=9))
def test_the_permutation_test_agrees_with_scipy(steps):
    expected = stats.permutation_test([steps], np.sum, permutation_type="samples").pvalue
    assert permutation_test(np.array(steps) / 10, seed=0) == pytest.approx(expected, abs=1e-9)


def test_a_sampled_permutation_test_is_close_to_the_exact_sign_test_and_never_zero():
    signs = np.repeat([1.0, -1.0], [17, 8])
    assert permutation_test(signs, 0) == pytest.approx(stats.binomtest(17, 25).pvalue, abs=0.01)
    assert permutation_test(np.ones(40), 0) == 1 / 20_000


def test_the_corrected_test_on_a_worked_example():
    # Mean 0.03 and variance 0.00025; (1/5 + 1/4) * 0.00025 = 0.0001125, so t = 2√2 with 4 df.
    result = corrected_t_test(np.array([0.01, 0.02, 0.03, 0.04, 0.05]), test_share=0.2)
    assert result.p == pytest.approx(1 - 7 / 6 * np.sqrt(2 / 3), abs=1e-12)
    reach = 2.7764451 * np.sqrt(0.0001125)
    assert (result.low, result.high) == pytest.approx((0.03 - reach, 0.03 + reach))


def test_without_overlap_it_is_students_test():
    differences = np.random.default_rng(0).normal(0.02, 0.05, 15)
    expected = stats.ttest_1samp(differences, 0).pvalue
    assert corrected_t_test(differences, 0).p == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("difference", [0, 0.05])
def test_folds_that_agree_exactly_prove_nothing(difference):
    assert corrected_t_test(np.full(3, difference), 1 / 3).p == 1
