import pytest

from alzfuse.core.cache import Cache
from alzfuse.core.entry import write_manifest
from alzfuse.core.files import write_json
from alzfuse.imaging.dictionary import describe_feature
from alzfuse.imaging.features import (
    HEAD,
    INDICATORS,
    feature_names,
    feature_table,
    features_task,
    stored_scans,
)
from alzfuse.imaging.settings import FeatureSettings
from alzfuse.testing.cohort import ball, write_visit


@pytest.mark.parametrize("additions", [True, False])
def test_the_names_known_in_advance_are_those_that_get_measured(tmp_path, additions):
    visit, settings = tmp_path / "visit", FeatureSettings(additions=additions)
    write_visit(visit, ball((0, 0, 0), 20), 1)
    write_json(visit / "qc.json", dict.fromkeys(("reference_uptake", *HEAD, *INDICATORS), 1))
    write_manifest(visit, "key")
    scans = stored_scans(visit, ("t1", "pet"))
    entry = Cache(tmp_path / "cache").run(features_task(scans, settings, {}))
    table = feature_table({"visit": scans}, [entry], settings)
    assert list(table) == feature_names({"t1", "pet"}, settings)


def test_a_study_has_no_features_of_a_scan_that_it_lacks():
    assert not feature_names((), FeatureSettings())
    assert not [name for name in feature_names(["t1"], FeatureSettings()) if "pet" in name]


def test_every_column_has_a_description_of_its_own():
    names = feature_names({"t1", "pet"}, FeatureSettings())
    assert set(feature_names({"t1", "pet"}, FeatureSettings(additions=False))) < set(names)
    descriptions = {describe_feature(name)[0] for name in names}
    assert len(descriptions) == len(names) == 2 * 122 * 20 + 7
    assert not [text for text in descriptions if "{" in text or "_" in text]


@pytest.mark.parametrize(
    ("name", "words", "unit"),
    [
        (
            "pet.macro_meta_temporal.suvr",
            "meta temporal macro-region of both hemispheres, over",
            "SUVR",
        ),
        ("pet.left_amygdala.p90", "90th percentile of PET uptake", "units of the PET image"),
        (
            "mri.left_hippocampus.mean",
            "T1 intensity in the left hippocampus (ero",
            "arbitrary units",
        ),
        ("mri.brain_stem.zmean_robust", "less the whole brain's median", ""),
        ("mri.brain_ml", "Volume of the brain mask", "mL"),
    ],
)
def test_a_description_names_the_region_the_measure_and_the_unit(name, words, unit):
    description, found = describe_feature(name)
    assert words in description and found == unit


@pytest.mark.parametrize(
    "name",
    ["age", "plasma.ptau217", "qc.shear", "mri.brain_stem.suvr", "pet.nowhere.mean", "pet", ""],
)
def test_other_names_have_no_description(name):
    assert describe_feature(name) is None
