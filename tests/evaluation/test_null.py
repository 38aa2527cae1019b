"""Labels that mean nothing must score at chance, and no lower."""

import numpy as np
import pytest

from alzfuse.simulate.people import make_people
from alzfuse.simulate.settings import SyntheticSettings
from benchmarks.null import run_design, summarise


@pytest.mark.parametrize("design", ["demo", pytest.param("oasis", marks=pytest.mark.slow)])
def test_ten_null_cohorts_have_a_mean_fused_auc_of_one_half(design):
    fused = summarise(run_design(design, range(1, 11))).loc["pooled", "fusion"]
    assert 0.4 < fused["low"] <= 0.5 <= fused["high"] < 0.6


def test_who_lacks_plasma_varies_between_classes_as_chance_would_have_it():
    """Where the shares are exactly equal, every test fold contradicts its training set."""
    gaps = []
    for seed in range(100):
        people = make_people(SyntheticSettings(seed=seed, effect=0))
        lacks, stages = np.array([(each.plasma is None, each.stage) for each in people]).T
        gaps.append(np.corrcoef(lacks, stages)[0, 1])
    assert np.std(gaps) == pytest.approx(1 / np.sqrt(60 - 1), rel=0.2)
