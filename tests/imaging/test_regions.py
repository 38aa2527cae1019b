import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.anatomy.tissue import tissue_fractions
from alzfuse.imaging.regions import (
    INTENSITY,
    TABLE_7,
    WholeBrain,
    region_features,
    region_statistics,
)


@pytest.fixture(scope="module")
def t1():
    return load_atlas().template.data


@given(st.integers(0, 1000), st.integers(50, 300))
def test_table_7_against_numpy_and_scipy(seed, size):
    random = np.random.default_rng(seed)
    brain, core = random.lognormal(size=999), random.lognormal(0.5, size=size)
    centre, spread = np.median(brain), stats.median_abs_deviation(brain, scale="normal")
    mean, median, p90 = core.mean(), np.median(core), np.percentile(core, 90)
    expected = [
        *(mean, median, core.std(), stats.iqr(core), *np.percentile(core, [75, 90, 95])),
        stats.trim_mean(core, 0.1),
        *((np.array([mean, median, p90]) - centre) / spread),
        (stats.iqr(core) - stats.iqr(brain)) / spread,
        *(median / centre, p90 / centre, mean / brain.mean()),
        *(size, 0.5, 1),
    ]
    features = region_statistics(np.r_[core, 0 * core], core, WholeBrain.of(brain))
    assert [features[name] for name in TABLE_7] == pytest.approx(expected, rel=1e-5)


def test_a_small_core_falls_back_to_the_whole_region():
    features = region_statistics(np.array([1.0, 2, 6]), np.array([2.0]), WholeBrain(1, 1, 1, 1))
    assert (features["mean"], features["nvox"], features["used_eroded"]) == (3, 3, 0)


def test_the_atlas_has_its_regions_on_their_own_sides():
    atlas = load_atlas()
    assert sum(not name.startswith("macro_") for name in atlas.regions) == 96 + 17
    for name in atlas.regions:
        if name.startswith(("left_", "right_")):
            voxel = np.mean(np.unravel_index(atlas.regions[name], atlas.brain.shape), axis=1)
            assert ((atlas.template.affine @ [*voxel, 1])[0] < 0) == name.startswith("left_"), name
    assert atlas.template.points(atlas.mask("left_hippocampus")).mean(0) == pytest.approx(
        [-26, -22, -14], abs=3
    )
    reference = np.zeros_like(atlas.brain)
    reference.flat[atlas.reference] = True
    assert not (reference & (atlas.mask("*") | ~atlas.brain)).any()
    assert atlas.template.points(reference)[:, 2].mean() < -35


def test_suvr_reads_what_was_planted_on_the_left_whatever_the_gain(t1):
    pet = (t1 > 0) * np.where(load_atlas().mask("left_amygdala"), 1.7, 1).astype(np.float32)
    plain, gained = (region_features(t1 * gain, pet * gain) for gain in np.float32([1, 1e-8]))
    suvr = plain.query("modality == 'pet'").set_index("region")[["suvr", "suvr_gm"]]
    assert suvr.loc["left_amygdala"].tolist() == pytest.approx([1.7, 1.7])
    assert suvr.loc["right_amygdala"].tolist() == pytest.approx([1, 1])
    unitless = plain.columns.difference(["modality", "region", *INTENSITY])
    assert gained[unitless].to_numpy() == pytest.approx(
        plain[unitless].to_numpy(), abs=1e-3, nan_ok=True
    )


def test_the_grey_matter_suvr_is_not_diluted_by_csf(t1):
    csf, grey, white = tissue_fractions(t1)
    table = region_features(t1, 0.05 * csf + grey + white).set_index(["modality", "region"])
    plain, in_grey = table.loc[("pet", "macro_meta_temporal"), ["suvr", "suvr_gm"]]
    assert abs(in_grey - 1) < 0.5 * abs(plain - 1)


def test_a_region_outside_the_scan_is_missing_and_no_column_shifts(t1):
    slab = t1.copy()
    slab[:, :95], slab[:, 106:] = 0, 0
    whole, partial = (region_features(each).set_index("region") for each in (t1, slab))
    assert partial.axes[0].equals(whole.axes[0])
    assert partial.columns.equals(whole.columns)
    pole = partial.loc["left_frontal_pole"]
    assert pole.dropna().to_dict() == {
        "modality": "mri",
        "nvox": 0,
        "coverage": 0,
        "used_eroded": 0,
    }
    assert 0.1 < partial.loc["left_hippocampus", "coverage"] < 0.5


def test_tissue_fractions_recover_a_mixture():
    pure = np.repeat([20.0, 60, 100], [200, 450, 350])
    fractions = tissue_fractions(np.r_[0, 40, 90, pure])
    assert fractions[:, :3].T.tolist() == [[0, 0, 0], [0.5, 0.5, 0], [0, 0.25, 0.75]]
