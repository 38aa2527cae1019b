import pytest

from alzfuse.core.files import read_json
from alzfuse.report.words import inputs_name
from alzfuse.study.predictions import role_of


@pytest.mark.parametrize(
    ("reads", "voxels", "role"),
    [
        ([], False, "baseline"),
        (["plasma", "table"], False, "baseline"),
        (["pet", "plasma"], False, "regions"),
        (["t1"], False, "regions"),
        (["t1"], True, "voxels"),
    ],
)
def test_a_baselines_role_follows_what_it_reads(reads, voxels, role):
    assert role_of("baselines", "any", [{"reads": reads, "voxels": voxels}]) == role


@pytest.mark.parametrize(
    ("reads", "name"),
    [
        ([], "demographics"),
        (["table", "plasma"], "plasma and table measures"),
        (["pet", "plasma", "t1"], "T1 and PET regions and plasma"),
    ],
)
def test_inputs_in_words(reads, name):
    assert inputs_name(reads, "regions") == name


def test_the_demos_models_get_the_roles_of_what_they_read(small_study):
    models = read_json(small_study / "metrics/statistics.json")["models"]
    roles = [models[name]["role"] for name in ("age_sex", "biomarkers", "voxels", "meta")]
    assert roles == ["baseline", "regions", "voxels", "unnested"]
