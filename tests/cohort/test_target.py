"""Questions other than the three stages: who stays, with which label, and on which inputs."""

from datetime import date, timedelta

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alzfuse.cohort.barred import why_barred
from alzfuse.cohort.flow import summarise
from alzfuse.cohort.target_settings import TargetSettings
from alzfuse.core.errors import InputError
from alzfuse.core.settings import parse_settings
from tests.cohort.downloads import (
    ANN,
    BOB,
    CAT,
    T1,
    UPENN,
    Adni,
    Folder,
    labels,
    left_out,
    manifest,
)
from tests.cohort.test_bids import Bids

CONVERSION = {"among": ["MCI"], "converts_to": "AD", "within_months": 36}
TRACERS = {"pet": "AV1451", "amyloid": "AV45"}
SCANNED = date(2020, 1, 15)


def after(months=0, days=0):
    return (SCANNED + timedelta(days=round(months * 30.4375) + days)).isoformat()


def test_classes_can_be_chosen_and_merged(adni):
    cohort = adni.ask({"classes": ["CN", "AD"]})
    assert labels(cohort) == {ANN: "CN", CAT: "AD"}
    step = summarise(cohort)["excluded"]["a diagnosis outside the target"]
    assert (step["subjects"], step["classes"]["MCI"]) == (1, 1)
    merged = adni.ask(
        {"classes": ["CN", "impaired"], "labels": {"MCI": "impaired", "AD": "impaired"}}
    )
    assert labels(merged) == {ANN: "CN", BOB: "impaired", CAT: "impaired"}
    assert list(merged.visits["diagnosis"]) == ["CN", "MCI", "AD"]


def test_a_diagnosis_that_the_target_omits_need_not_occur(tmp_path):
    folder = manifest(tmp_path, "subject,label,age,sex", "a,CN,70,F", "b,Dementia,71,M")
    assert labels(folder.ask({"classes": ["CN", "AD"]})) == {"a": "CN", "b": "AD"}
    assert labels(folder.ask({}, classes=["CN", "AD"])) == {"a": "CN", "b": "AD"}
    with pytest.raises(InputError, match="nobody has the class MCI"):
        folder.ask({})


# Months after the scan with the diagnosis then, and what becomes of the person.
HISTORIES = [
    ([(12, 2), (36, 2)], "stable"),
    ([(35.6, 2)], "stable"),
    ([(24, 1), (48, 1)], "stable"),
    ([(36, 2), (48, 3)], "stable"),
    ([(12, 3)], "converter"),
    ([(24, 2), (36.3, 3)], "converter"),
    ([(12, 3), (24, 2), (48, 2)], "converter"),
    ([(12, 2), (35, 2)], "followed for under 36 months without converting"),
    ([], "followed for under 36 months without converting"),
]


@pytest.fixture
def followed(tmp_path):
    adni = Adni(tmp_path)
    for number, (history, _) in enumerate(HISTORIES):
        adni.person(ptid := f"904_S_{100 + number:04}", 2)
        for months, code in history:
            adni.diagnosis(ptid, after(months), code)
    return adni


def test_conversion_comes_from_the_whole_history(followed):
    cohort = followed.ask(CONVERSION)
    fates = labels(cohort) | left_out(cohort)
    assert [fates[f"904_S_{100 + n:04}"] for n in range(len(HISTORIES))] == [
        h[1] for h in HISTORIES
    ]
    assert fates[ANN] == fates[CAT] == "a diagnosis outside the target"
    assert cohort.description.classes == ("stable", "converter")


def test_conversion_is_to_a_diagnosis_or_worse(followed):
    followed.diagnosis(ANN, after(30), 3)
    followed.person(other := "904_S_0200", 1)
    followed.diagnosis(other, after(40), 1)
    cohort = followed.ask({"converts_to": "MCI", "within_months": 36})
    assert labels(cohort) == {ANN: "converter", other: "stable"}
    assert left_out(cohort)[BOB] == "already MCI at the first visit"


def test_a_scan_taken_after_converting_predicts_nothing(followed):
    followed.add("PTDEMOG_01Jan2026.csv", "904_S_0300,300,2019-12-13,1,01/1950,1950-01-01")
    followed.diagnosis("904_S_0300", after(), 2)
    followed.image("904_S_0300", "AV1451_Coreg,_Avg,_Std_Img_and_Vox_Siz,_Uniform_6mm_Res", after())
    followed.diagnosis("904_S_0300", after(days=90), 3)
    followed.image("904_S_0300", T1, after(days=120))
    assert "converted before" in left_out(followed.ask(CONVERSION))["904_S_0300"]


@settings(max_examples=10)
@given(st.lists(st.tuples(st.integers(1, 900), st.integers(0, 30)), min_size=1, max_size=4))
def test_nothing_dated_after_the_first_visit_changes_anyones_inputs(tmp_path_factory, later):
    adni = Adni(tmp_path_factory.mktemp("download"))
    adni.diagnosis(ANN, after(48), 1)
    adni.diagnosis(BOB, after(30), 3)
    adni.write("MMSE.csv", "RID,VISDATE,MMSCORE", f"22,{after(days=-100)},27")
    adni.write("FAQ.csv", "RID,VISDATE,FAQTOTAL", f"21,{after()},1")
    adni.write("own.csv", "PTID,day,walk,aid", f"{BOB},{after(days=-150)},1.2,no")
    data = {"inputs": ["faq"], "tables": {"gait": {"file": "own.csv", "date": "day"}}}

    def inputs():
        cohort = adni.ask({"converts_to": "AD", "within_months": 36}, **data)
        table = cohort.visits[["visit", "age", "sex", *cohort.description.inputs]]
        return table, cohort.scans

    before, scans = inputs()
    assert before["mmse"][1] == 27 and before["plasma.ptau217"].isna().tolist() == [True, False]
    for days, value in dict(later).items():
        for ptid in (ANN, BOB):
            rid, day = int(ptid[6:]), after(days=days)
            adni.add("MMSE.csv", f"{rid},{day},{value}")
            adni.add("FAQ.csv", f"{rid},{day},{value}")
            adni.add("own.csv", f"{ptid},{day},{value / 10},{'cane' if value % 2 else 'no'}")
            adni.add(UPENN, f"{ptid},{rid},{day},{0.1 + value / 10},20,250,0.08,0.06,17")
    for ptid, code in ((ANN, 1), (BOB, 2)):
        adni.visit(ptid, after(12), code)
    now, scans_now = inputs()
    pd.testing.assert_frame_equal(now, before)
    assert scans_now == scans


def test_conversion_in_a_manifest_in_bids_and_in_oasis_2(tmp_path):
    rows = {"a": [("MCI", 0), ("MCI", 40)], "b": [("MCI", 0), ("AD", 20)], "c": [("MCI", 0)]}
    lines = [f"{s},{dx},70,F,{after(months)}" for s in rows for dx, months in rows[s]]
    table = manifest(tmp_path / "manifest", "subject,label,age,sex,date", *lines)
    assert labels(table.ask(CONVERSION)) == {"a": "stable", "b": "converter"}

    bids = Bids(tmp_path / "bids")
    bids.table("participants.tsv", "participant_id,age,sex", *(f"sub-{s},70,F" for s in rows))
    for subject, history in rows.items():
        sessions = (f"ses-M{months:03},{dx}" for dx, months in history)
        bids.table(f"sub-{subject}/sub-{subject}_sessions.tsv", "session_id,diagnosis", *sessions)
    assert labels(bids.ask(CONVERSION)) == {"sub-a": "stable", "sub-b": "converter"}

    oasis, cdr = Folder(tmp_path / "oasis", "oasis2"), {"MCI": 0.5, "AD": 1}
    oasis.write(
        "oasis_longitudinal.csv",
        "MRI ID,MR Delay,M/F,Age,EDUC,SES,MMSE,CDR,eTIV,nWBV,ASF",
        *(
            f"OAS2_900{n}_MR{visit},{30 * months},F,70,12,2,28,{cdr[dx]},1500,0.7,1.17"
            for n, history in enumerate(rows.values())
            for visit, (dx, months) in enumerate(history, 1)
        ),
    )
    cohort = oasis.ask(CONVERSION | {"among": ["VMD"]})
    assert labels(cohort) == {"OAS2_9000": "stable", "OAS2_9001": "converter"}
    assert "mmse" in cohort.description.inputs


def test_a_horizon_that_nobody_reaches_is_refused(followed, tmp_path):
    with pytest.raises(InputError, match=r"nobody was followed for 60 months. The longest.* 48"):
        followed.ask(CONVERSION | {"within_months": 60})
    rows = "a,1,MCI,70,F", "a,2,AD,75,F", "b,1,MCI,70,F", "b,2,MCI,75,F"
    undated = manifest(tmp_path / "undated", "subject,visit,label,age,sex", *rows)
    with pytest.raises(InputError, match="No later diagnosis has a date"):
        undated.ask(CONVERSION)


@pytest.fixture
def with_status(tmp_path):
    rows = ("a,CN,70,F,Negative,0,8,29", "b,MCI,71,M,positive ,1.0,24,25", "c,AD,72,F,,,,20")
    return manifest(tmp_path, "subject,label,age,sex,Amyloid status,code,centiloid,MMSE", *rows)


@pytest.mark.parametrize(
    "how",
    [
        {"column": "amyloid_status"},
        {"column": "code", "labels": {0: "negative", 1: "positive"}},
        {"column": "Centiloid", "cuts": [24]},
    ],
)
def test_any_column_can_be_the_target_and_is_then_no_input(with_status, how):
    cohort = with_status.ask({"classes": ["negative", "positive"], **how})
    assert labels(cohort) == {"a": "negative", "b": "positive"}
    assert left_out(cohort)["c"].startswith("no ")
    assert cohort.description.inputs == ("mmse",)


def test_a_value_that_is_no_class_is_refused_until_it_is_mapped(with_status):
    with_status.add("manifest.csv", "d,CN,70,F,postive,1,30,28", "e,CN,70,F,negative,0,3,28")
    with_status.add("manifest.csv", "f,CN,70,F,negative,0,3,28", "g,CN,70,F,negative,0,3,28")
    target = {"column": "amyloid_status", "classes": ["negative", "positive"]}
    with pytest.raises(InputError, match=r"should be one of negative, positive(.|\n)*d: postive"):
        with_status.ask(target)
    assert "d" in left_out(with_status.ask(target | {"labels": {"postive": None}}))


def barred(name, **target):
    return bool(why_barred(name, TargetSettings(**target), TRACERS))


@pytest.mark.parametrize(
    "name", ["mmse", "cdrsb", "ldeltotal", "logical_memory_ii", "mpaccdigit", "tests.mmse_total"]
)
def test_scores_are_barred_from_the_diagnosis_and_allowed_for_conversion(name):
    assert barred(name) and barred(name, column="cdr", classes=["low", "high"])
    assert not barred(name, **CONVERSION)
    assert not barred(name, column="amyloid_status", classes=["negative", "positive"])


@pytest.mark.parametrize("name", ["group", "research_group", "dx_bl", "label2", "t.diagnosis"])
def test_diagnoses_are_barred_from_both(name):
    assert barred(name) and barred(name, **CONVERSION)


@pytest.mark.parametrize(
    "name", ["age_group", "blood_group", "social_class", "sleep_stage", "apoe4", "fs.left_amygdala"]
)
def test_other_names_are_not(name):
    assert not barred(name) and not barred(name, **CONVERSION)


@pytest.mark.parametrize(
    "column", ["tau_status", "Tau positive", "berkeley_suvr", "pet.macro_meta_temporal.suvr"]
)
def test_tau_positivity_is_not_predicted_from_the_same_tau_pet(column):
    target = {"column": column, "classes": ["negative", "positive"]}
    assert all(barred(name, **target) for name in ("pet", "pet.left_amygdala.mean", "qc.pet_fit"))
    for name in ("t1", "mri.brain_ml", "plasma.ptau217", "amyloid", "amyloid.left_amygdala.suvr"):
        assert not barred(name, **target)


def test_amyloid_status_bars_the_amyloid_pet_unless_params_say_what_made_it():
    target = {"column": "amy.amyloid_status", "classes": ["negative", "positive"]}
    assert barred("amyloid", **target) and barred("amy.summary_suvr", **target)
    assert not barred("pet", **target) and not barred("plasma.ab42_ab40", **target)
    target["defined_by"] = ["csf*"]
    assert barred("csf_ab42", **target) and not barred("amyloid", **target)


def test_a_label_in_disguise_is_found_with_two_classes_and_as_text(tmp_path):
    rows = [f"s{n},{'AD' if n % 2 else 'CN'},70,F,{'ab'[n % 2]},{n % 2}" for n in range(20)]
    folder = manifest(tmp_path, "subject,label,age,sex,arm,flag", *rows)
    for name in ("arm", "flag"):
        with pytest.raises(InputError, match=f"the input {name} is the label in disguise"):
            folder.ask({"classes": ["CN", "AD"]}, inputs=[name])


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ({"classes": ["CN"]}, "2 to 10 different names"),
        ({"classes": [0, 1], "column": "x"}, "Codes are mapped to names in labels"),
        ({"column": "x"}, "a column needs classes"),
        ({"converts_to": "AD"}, "go together"),
        ({"column": "x", "classes": ["a", "b"], "cuts": [2, 1]}, "cuts should rise"),
        ({"classes": ["CN", "x"], "labels": {"AD": "y"}}, "'y' is not one of the classes"),
        ({"within_month": None}, "did you mean 'within_months'"),
        ({"classes": ["CN", "Ad"]}, "'Ad' is not one of the data's classes"),
        (CONVERSION | {"among": ["AD"]}, "should be milder"),
        ({"among": ["MCI"]}, "leaves one class"),
    ],
)
def test_a_bad_target_is_named(adni, target, message):
    with pytest.raises(InputError, match=message):
        parse_settings(TargetSettings, target, "target")
        adni.ask(target)
