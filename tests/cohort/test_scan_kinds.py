"""People who lack an optional scan, and a further PET, in every format."""

import pytest

from alzfuse.cohort.flow import summarise
from alzfuse.core.errors import InputError
from tests.cohort.downloads import ANN, BOB, CAT, NEW, PTDEMOG, T1, TAU, left_out, manifest
from tests.cohort.test_bids import Bids

AMYLOID = {"amyloid": {"tracer": "florbetapir"}}


def kinds(cohort):
    first = cohort.subjects().set_index("subject")["visit"]
    return {subject: " ".join(cohort.scans.get(visit, ())) for subject, visit in first.items()}


@pytest.fixture
def partial(adni):
    """NEW has only a T1, and one more person has no scan."""
    for ptid in (NEW, "903_S_0031"):
        adni.add(PTDEMOG, f"{ptid},{int(ptid[6:])},2019-12-13,1,01/1950,1950-01-01")
        adni.diagnosis(ptid, "2020-03-01", 2)
    adni.image(NEW, T1, "2020-03-05")
    return adni


def test_adni_keeps_people_without_an_optional_scan(partial):
    both = dict.fromkeys((ANN, BOB, CAT), "t1 pet")
    assert kinds(partial.read()) == both
    cohort = partial.read(optional=["pet"])
    assert kinds(cohort) == both | {NEW: "t1"} and left_out(cohort) == {"903_S_0031": "no T1"}
    assert summarise(cohort)["with_scan"] == {"pet": {"CN": 1, "MCI": 1, "AD": 1}}
    assert kinds(partial.read(optional=["t1", "pet"])) == both | {NEW: "t1", "903_S_0031": ""}


def test_a_pet_that_cannot_be_used_costs_only_itself(partial):
    partial.write("TAUQC.csv", "RID,SCANDATE,SCANQLTY", "22,2020-01-15,0")
    partial.image(NEW, TAU, "2023-01-01")  # with no T1 near it
    found = kinds(partial.read(optional=["pet"]))
    assert found[BOB] == found[NEW] == "t1"


def test_adni_matches_a_further_pet_by_tracer_and_date(adni):
    for ptid, day in ((ANN, "2020-02-01"), (BOB, "2019-12-01"), (CAT, "2020-11-01")):
        adni.image(ptid, TAU.replace("AV1451", "AV45"), day)
    with pytest.raises(
        InputError, match=r"nobody has the class AD.*no amyloid PET within 180 days"
    ):
        adni.read(pets=AMYLOID)
    cohort = adni.read(pets=AMYLOID, optional=["amyloid"])
    assert kinds(cohort) == {ANN: "t1 pet amyloid", BOB: "t1 pet amyloid", CAT: "t1 pet"}
    assert "AV45" in cohort.scans[f"{ANN}_2020-01-15"]["amyloid"].files[0]
    assert cohort.description.references == {"amyloid": "whole_cerebellum"}
    wider = {"amyloid": {"tracer": "AV45", "days": 365}}
    assert set(kinds(adni.read(pets=wider, images=["t1"])).values()) == {"t1 amyloid"}
    assert not adni.findings(pets=wider).unused
    with pytest.raises(InputError, match=r"Set data.pets.fdg.tracer"):
        adni.read(pets={"fdg": {"tracer": "FDG"}})


def test_a_manifest_has_a_column_for_each_scan(tmp_path):
    rows = "a,CN,70,F,a.nii,a1.nii,a2.nii", "b,MCI,70,F,b.nii,,b2.nii", "c,AD,70,F,,c1.nii,"
    folder = manifest(tmp_path, "subject,label,age,sex,t1,pet,amyloid", *rows)
    for name in ("a", "a1", "a2", "b", "b2", "c1"):
        folder.write(f"{name}.nii")
    cohort = folder.read(pets=AMYLOID, optional=["t1", "pet", "amyloid"])
    assert kinds(cohort) == {"a": "t1 pet amyloid", "b": "t1 amyloid", "c": ""}


def test_bids_tells_the_pet_scans_apart_by_tracer(tmp_path):
    bids = Bids(tmp_path)
    rows = [f"sub-{n},{label},70,F" for n, label in enumerate(["CN", "MCI", "AD"])]
    bids.table("participants.tsv", "participant_id,group,age,sex", *rows)
    for number, tracers in enumerate((["AV1451", "AV45"], ["AV45"], [])):
        for ending in ("T1w", *(f"trc-{tracer}_pet" for tracer in tracers)):
            bids.image(f"sub-{number}", "", ending)
    cohort = bids.read(pets=AMYLOID, optional=["pet", "amyloid"])
    assert kinds(cohort) == {"sub-0": "t1 pet amyloid", "sub-1": "t1 amyloid", "sub-2": "t1"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"optional": ["pte"]}, "did you mean 'pet'"),
        ({"optional": ["t1"]}, "PET needs the T1, so add pet"),
        ({"optional": ["pet"], "images": ["t1"]}, "nobody in the cohort has a PET"),
        ({"pets": {"tau": {"tracer": "flortaucipir"}}}, "two PET scans have one tracer"),
        ({"pets": {"plasma": {"tracer": "AV45"}}}, "is taken"),
    ],
)
def test_scans_that_make_no_sense_are_named(adni, settings, message):
    with pytest.raises((InputError, ValueError), match=message):
        adni.read(**settings)
