import pytest

from alzfuse.core.cache import Cache
from alzfuse.core.entry import write_manifest
from alzfuse.core.files import write_json
from alzfuse.imaging.features import HEAD, INDICATORS, feature_names, feature_table, measuring
from alzfuse.imaging.settings import FeatureSettings
from alzfuse.testing.cohort import ball, write_visit


@pytest.mark.parametrize("additions", [True, False])
def test_the_names_known_in_advance_are_those_that_get_measured(tmp_path, additions):
    visit, settings = tmp_path / "visit", FeatureSettings(additions=additions)
    write_visit(visit, ball((0, 0, 0), 20), 1)
    write_json(visit / "qc.json", dict.fromkeys(("reference_uptake", *HEAD, *INDICATORS), 1))
    write_manifest(visit, "key")
    entry = Cache(tmp_path / "cache").run(measuring(visit, settings))
    table = feature_table({"visit": visit}, [entry], settings)
    assert list(table) == feature_names({"t1", "pet"}, settings)


def test_a_study_has_no_features_of_a_scan_that_it_lacks():
    assert not feature_names((), FeatureSettings())
    assert not [name for name in feature_names(["t1"], FeatureSettings()) if "pet" in name]
