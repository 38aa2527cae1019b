from alzfuse.core.files import read_json


def test_a_baseline_that_reads_voxels_is_not_called_a_no_voxel_one(small_study):
    models = read_json(small_study / "metrics/statistics.json")["models"]
    assert (models["biomarkers"]["role"], models["voxels"]["role"]) == ("baseline", "voxels")
