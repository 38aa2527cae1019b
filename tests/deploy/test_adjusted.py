import numpy as np
import pandas as pd
import pytest

from alzfuse.deploy.adjusted import ICV
from alzfuse.deploy.page import own_panels
from alzfuse.deploy.reference import Reference

VOLUME = "mri.hippocampus.volume_ml"


def normal_people(count, seed):
    random = np.random.default_rng(seed)
    age, icv = random.normal(72, 8, count), random.normal(1450, 150, count)
    volume = 7.5 - 0.06 * (age - 72) + 0.004 * (icv - 1450) + random.normal(0, 0.3, count)
    return pd.DataFrame({"age": age, "sex": 0, ICV: icv, VOLUME: volume})


def reference_of(table):
    return Reference.of(table, np.ones(len(table), bool), [])


def test_an_old_person_with_a_small_head_is_not_called_atrophied():
    new = pd.DataFrame({"age": 90, ICV: 1200, VOLUME: [5.42, 4.52]}, ["usual", "wasted"])
    regions = reference_of(normal_people(2000, 0)).regions(new)
    assert regions["z"].tolist() == pytest.approx([0, -3], abs=0.15)
    (panel,) = own_panels(regions.iloc[1:], {}, {})
    assert panel["title"] == "Volumes" and panel["rows"][0]["name"] == "Hippocampi"


def test_new_normal_people_have_unit_spread_even_against_few():
    scores = [
        reference_of(normal_people(20, n)).regions(normal_people(50, 999 + n))["z"]
        for n in range(40)
    ]
    assert pd.concat(scores).std() == pytest.approx(1.05, abs=0.08)  # that of Student's t


def test_under_ten_people_give_no_norm():
    assert not reference_of(normal_people(9, 0)).adjusted


def test_without_the_heads_size_there_is_none():
    table = normal_people(30, 0).drop(columns=ICV)
    assert not reference_of(table.rename(columns={VOLUME: "pet.cortex.suvr_native"})).adjusted
