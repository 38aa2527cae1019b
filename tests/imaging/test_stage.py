import pytest

from alzfuse import Study
from alzfuse.core.files import read_csv, read_json
from tests.studies import copy_study, editing_params, run


@pytest.mark.slow
def test_a_broken_scan_costs_its_visit_or_if_optional_only_itself(small_study, tmp_path):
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

    with editing_params(study) as params:
        params["qc"]["most_failed"], params["data"]["optional"] = 0.2, ["pet"]
    assert "visits: 0 computed" in run(study, "dvc", "repro", "features")
    subject = read_csv(study / "data/ingested/visits.csv").set_index("visit").at[visit, "subject"]
    row = Study(study).features.loc[subject]
    assert row.filter(regex="^pet").isna().all()
    before = Study(small_study).features.loc[subject]
    assert row.filter(regex="^mri").equals(before.filter(regex="^mri"))
