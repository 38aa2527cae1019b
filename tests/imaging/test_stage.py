from alzfuse.core.files import read_json
from tests.studies import copy_study, editing_params, run


def test_a_broken_scan_is_excluded_with_its_reason_unless_too_many_are(small_study, tmp_path):
    study = copy_study(small_study, tmp_path / "study")
    visit, scans = next(iter(read_json(study / "data/ingested/scans.json").items()))
    pet = study / "data/synthetic" / scans["pet"]["files"][0]
    pet.write_bytes(pet.read_bytes()[:100_000])

    output = run(study, "dvc", "repro", "features")
    assert "visits: 1 computed" in output
    assert "T1 scans: 0 computed" in output and "PET scans: 1 computed" in output
    assert "features: 0 computed" in output
    reason = "the file is corrupt, cut short or no image"
    assert read_json(study / "metrics/cohort.json")["excluded"][reason]["visits"] == 1
    page = (study / "data/qc/index.html").read_text()
    assert page.partition('<section id="')[2].startswith(visit)

    with editing_params(study) as params:
        params["qc"]["most_failed"] = 0.01
    output = run(study, "dvc", "repro", "preprocess", check=False)
    assert "visits: 0 computed" in output
    assert "more than qc.most_failed" in output
