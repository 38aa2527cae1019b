import random

import pandas as pd
import pytest

from alzfuse.core.errors import InputError
from tests.cohort.downloads import ANN, BOB, CAT, DXSUM, NEW, PTDEMOG, T1, TAU, UPENN

DAY = "2020-01-15"
ANN1, BOB1, CAT1, NEW1 = (f"{ptid}_{DAY}" for ptid in (ANN, BOB, CAT, NEW))
C2N = "C2N_PRECIVITYAD2_PLASMA_01Jan2026.csv"


def values(visits, column):
    return [None if pd.isna(value) else value for value in visits[column]]


def test_a_clean_download(adni):
    visits = adni.visits()
    assert list(visits.index) == [ANN1, BOB1, CAT1]
    expected = {
        "subject": [ANN, BOB, CAT],  # RID 10021 is not RID 21
        "label": ["CN", "MCI", "AD"],
        "age": [70.0] * 3,
        "sex": ["F", "M", "M"],
        "site": ["901", "901", "902"],
        "t1_gap_days": [-5] * 3,
        "diagnosis_gap_days": [10] * 3,
        "plasma_gap_days": [5, -30, None],
        "plasma.ptau217": [0.125, 1.25, None],
        "plasma.ab42_ab40": [0.1, 0.08, None],
        "plasma.ptau217_ab42": [0.005, 0.0625, None],
        "later_label": [None] * 3,
    }
    assert {column: values(visits, column) for column in expected} == expected


def test_row_order_changes_nothing(adni):
    adni.visit(ANN, "2021-01-15", 1)
    adni.visit(BOB, "2021-01-15", 3)
    adni.add(PTDEMOG, f"{ANN},21,2021-01-01,1,05/1951,")
    expected = adni.visits()
    for seed in range(3):
        for name in (DXSUM, PTDEMOG, UPENN):
            header, *rows = (adni.root / name).read_text().splitlines()
            adni.write(name, header, *random.Random(seed).sample(rows, len(rows)))
        pd.testing.assert_frame_equal(adni.visits(), expected)


@pytest.mark.parametrize(
    "name",
    [
        "DXSUM.csv",
        "tables/All_Subjects_DXSUM_28Oct2026.csv",
        "DXSUM_PDXCONV_ADNIALL.csv",
        "DXSUM_10_05_22_30Aug2023 (1).CSV",
    ],
)
def test_table_names(adni, name):
    adni.write(name, (adni.root / DXSUM).read_text())
    with pytest.raises(InputError, match="several versions of DXSUM"):
        adni.read()
    (adni.root / DXSUM).unlink()
    adni.write("RMT_PTDEMOG_01Jan2026.csv", "not,this")
    assert values(adni.visits(), "label") == ["CN", "MCI", "AD"]


@pytest.mark.parametrize(
    ("header", "codes"),
    [
        ("DXCURREN,DXCHANGE,DIAGNOSIS", ["1,,", ",4,", ",-4,3"]),
        ("DXCHANGE", ["9", "8", "5"]),
        ("diagnosis", ["CN", "MCI", "Dementia"]),
        ("DIAGNOSIS", ["1.0", "2.0", "3.0"]),
    ],
)
def test_old_and_new_codings_without_ptid(adni, header, codes):
    rows = [f"{rid},{DAY},{code}" for rid, code in zip((21, 22, 10021), codes, strict=True)]
    adni.write(DXSUM, f"RID,EXAMDATE,{header}", *rows)
    assert values(adni.visits(), "label") == ["CN", "MCI", "AD"]


def test_invalid_rows_are_dropped_before_matching_and_a_tie_goes_to_the_earlier(adni):
    adni.person(NEW, 2)
    adni.diagnosis(NEW, DAY, -4)
    adni.diagnosis(NEW, "2020-01-05", 1)
    visit = adni.visits().loc[NEW1]
    assert list(visit[["label", "diagnosis_gap_days", "between_diagnoses"]]) == ["CN", -10, 1]


def test_windows(adni):
    adni.add(PTDEMOG, f"{NEW},30,2019-12-13,1,01/1950,")
    adni.image(NEW, TAU, DAY)
    adni.image(NEW, T1, "2020-07-14")  # 181 days
    adni.diagnosis(NEW, "2019-01-15", 1)  # 365 days
    assert adni.reasons() == {NEW1: "no T1 within 180 days"}
    assert adni.reasons(windows={"t1": 181}) == {NEW1: "no diagnosis within 180 days"}
    cohort = adni.read(windows={"t1": 181, "diagnosis": 365, "plasma": 29})
    assert values(cohort.visits, "plasma.ptau217") == [0.125, None, None, None]
    notes = cohort.description.notes
    assert [notes[f"t1_within_{days}_days"] for days in (90, 180, 365)] == [3, 3, 4]


def test_later_scans_are_pooled_only_while_the_label_holds(adni):
    for day, code in (("2021-01-15", 2), ("2022-01-15", 3), ("2023-01-15", 2)):
        adni.visit(BOB, day, code)
    adni.diagnosis(CAT, "2022-01-01", 2)
    visits = adni.visits()
    assert list(visits.index) == [ANN1, BOB1, f"{BOB}_2021-01-15", CAT1]
    assert values(visits, "later_label") == [None, "AD", "AD", "MCI"]
    assert values(visits, "course") == ["seen once", "fluctuated", "fluctuated", "reverted"]
    assert list(adni.reasons().values()) == ["later visit, after a change of diagnosis"] * 2
    assert list(adni.visits(visits="first").index) == [ANN1, BOB1, CAT1]


def test_one_t1_counts_once(adni):
    adni.image(ANN, TAU, "2020-02-15")
    assert adni.reasons() == {f"{ANN}_2020-02-15": "later visit, with the T1 of an earlier one"}


def test_a_person_who_changes_site_stays_one_person(adni):
    adni.visit("950_S_0021", "2021-01-15", 1)
    assert values(adni.visits(), "subject") == [ANN, ANN, BOB, CAT]


def test_dementia_of_another_cause_is_not_ad(adni):
    adni.person(NEW, -4)
    adni.diagnosis(NEW, DAY, 3, cause=2)
    assert adni.reasons() == {NEW1: "dementia of another cause"}
    assert adni.visits(other_dementia="keep").loc[NEW1, "label"] == "AD"


def test_the_registry_supplies_a_missing_date(adni):
    adni.person(NEW, 1)
    adni.edit(DXSUM, f"{NEW},30,v2020-01-25,2020-01-25", f"{NEW},30,y1,")
    assert adni.reasons() == {NEW1: "no diagnosis within 180 days"}
    adni.write("REGISTRY.csv", "RID,VISCODE,EXAMDATE", "30,y1,2020-01-17", "30,y2,2021-01-17")
    assert adni.visits().loc[NEW1, "diagnosis_gap_days"] == 2


@pytest.mark.parametrize(
    ("birth", "age"),
    [
        ("03/1945,1945", 74.84),
        ("Mar-45,1/1/45", 74.84),
        ("3/1/1945,1/1/1945", 74.84),
        ("01/03/1945,1945", 74.84),
        ("1945-03-01,", 74.84),
        ("1945-03,", 74.84),
        (",1945-01-01", 74.54),
        ("-4,1945.0", 74.54),
    ],
)
def test_dates_of_birth(adni, birth, age):
    adni.edit(PTDEMOG, "2,01/1950,1950-01-01", f"Female,{birth}")
    assert list(adni.visits().loc[ANN1, ["age", "sex"]]) == [age, "F"]


def test_demographics_take_the_first_valid_value_and_report_conflicts(adni):
    adni.add(PTDEMOG, f"{ANN},21,2015-01-01,-4,,", f"{ANN},21,2022-01-01,1,01/1950,")
    assert values(adni.visits(), "sex") == ["F", "M", "M"]
    assert [each.where for each in adni.findings().warnings] == [f"{PTDEMOG}, {ANN}"]


def test_plasma_codes_limits_and_ratios(adni):
    adni.write(
        UPENN,
        "RID,EXAMDATE,pT217_F,AB42_F,AB40_F,NfL_Q",
        f"21,{DAY},-4,-4,-4,-5",
        "21,2020-02-15,<0.05,25,250,-5",
        f"22,{DAY},1.5,-4,-4,20",
    )
    visits = adni.visits(plasma={"markers": ["ptau217", "ab42_ab40", "nfl"]})
    assert values(visits, "plasma.ptau217") == [0.05, 1.5, None]
    assert values(visits, "plasma.ab42_ab40") == [0.1, None, None]
    assert values(visits, "plasma.nfl") == [None, 20, None]
    assert values(visits, "plasma_censored") == [1, 0, 0]


def test_assays_are_never_mixed(adni):
    header = "PTID,EXAMDATE,pT217_C2N,AB42_AB40_C2N,pT217_npT217_C2N"
    adni.write(C2N, header, f"{CAT},{DAY},9.5,0.09,12")
    with pytest.raises(InputError, match=r"Set data\.plasma\.assay"):
        adni.read()
    assert values(adni.visits(plasma={"assay": "c2n"}), "plasma.ptau217") == [None, None, 9.5]
    assert values(adni.visits(plasma={"assay": "upenn"}), "plasma.ptau217") == [0.125, 1.25, None]
    assert adni.read(plasma=None).description.inputs == ()


def test_a_study_may_lack_plasma_unless_params_ask_for_it(adni):
    (adni.root / UPENN).unlink()
    assert adni.read().description.inputs == ()
    with pytest.raises(InputError, match=r"plasma table UPENN\w+ is missing"):
        adni.read(plasma={"assay": "upenn"})


def test_any_other_plasma_table_by_a_column_mapping(adni):
    rows = [f"21,{DAY},ptau,pg/mL,3.5", f"21,{DAY},nfl,%,40", f",{DAY},control,%,1"]
    adni.write("OTHER_01Jan2026.csv", "RID,DRAWN,TEST,UNITS,TESTVALUE", *rows)
    plasma = {"table": "OTHER", "columns": {"ptau181": "TESTVALUE"}, "date": "DRAWN"}
    with pytest.raises(InputError, match="mix units"):
        adni.read(plasma=plasma)
    visits = adni.visits(plasma=plasma | {"rows": {"TEST": "PTAU"}})
    assert values(visits, "plasma.ptau181") == [3.5, None, None]


def test_scores_and_berkeleys_suvr_describe_but_are_no_inputs(adni):
    adni.write("MMSE.csv", "RID,VISDATE,MMDATE,MMSCORE", "21,2020-02-01,1,29", "22,2020-02-01,0,-1")
    adni.write("CDR.csv", "RID,VISDATE,CDGLOBAL", "22,2020-02-01,0.5")
    adni.write(
        "UCBERKELEY_TAU_6MM_01Jan2026.csv",
        "RID,SCANDATE,TRACER,META_TEMPORAL_SUVR",
        f"21,{DAY},FTP,1.125",
        f"22,{DAY},MK6240,2.5",
        "10021,2020-03-01,FTP,1.9",
    )
    cohort = adni.read()
    assert values(cohort.visits, "mmse") == [29, None, None]
    assert values(cohort.visits, "cdr") == [None, 0.5, None]
    assert values(cohort.visits, "berkeley_suvr") == [1.125, None, None]
    assert all(name.startswith("plasma.") for name in cohort.description.inputs)


@pytest.mark.parametrize("table", ["TAUQC.csv", "TAUQC3.csv"])
@pytest.mark.parametrize(("no", "yes"), [("0", "1"), ("No", "Yes"), ("0.0", "1.0")])
def test_a_scan_that_failed_adnis_quality_control_is_left_out(adni, table, no, yes):
    adni.person(NEW, 1)
    verdicts = [(30, no), (30, ""), (21, no), (21, yes), (22, "-4")]
    adni.write(table, "RID,SCANDATE,SCANQLTY", *(f"{rid},{DAY},{said}" for rid, said in verdicts))
    assert adni.reasons() == {NEW1: "failed ADNI's PET quality control"}


def test_an_suvr_that_berkeley_failed_is_not_compared_but_its_visit_stays(adni):
    rows = [f"21,{DAY},0,1.5", f"22,{DAY},-1,1.25", f"10021,{DAY},-2,3", f"10021,{DAY},2,2"]
    adni.write("UCBERKELEY_TAU_6MM.csv", "RID,SCANDATE,qc_flag,META_TEMPORAL_SUVR", *rows)
    assert values(adni.visits(), "berkeley_suvr") == [None, 1.25, 2]
    assert [each.where[-5:] for each in adni.findings().unused] == ["row 2", "row 4"]


@pytest.mark.parametrize(
    ("cells", "other"),
    [
        ("-4,-4,1", True),
        (",,Yes", True),
        ("Dementia due to other etiology,,", True),
        (",1,-4", False),
        (",Yes,Yes", False),
        ("Dementia due to Alzheimer's Disease,,Yes", False),
    ],
)
def test_the_cause_of_dementia_in_each_phases_columns(adni, cells, other):
    adni.person(NEW, 3)
    rows = [f"21,{DAY},1,,,", f"22,{DAY},2,,,", f"10021,{DAY},3,,,", f"30,{DAY},3,{cells}"]
    adni.write(DXSUM, "RID,EXAMDATE,DIAGNOSIS,DXDDUE,DXAD,DXOTHDEM", *rows)
    assert adni.reasons() == ({NEW1: "dementia of another cause"} if other else {})


def test_fujirebios_nfl_is_a_marker_of_its_own_and_is_pointed_out(adni):
    adni.write(UPENN, "RID,EXAMDATE,NfL_Q,NfL_F,GFAP_F", f"21,{DAY},15,-4,60", f"22,{DAY},-5,30,70")
    assert values(adni.visits(plasma={"markers": ["nfl"]}), "plasma.nfl") == [15, None, None]
    (warning,) = adni.findings(plasma={"markers": ["nfl"]}).warnings
    assert "nfl_fujirebio" in warning.what and warning.where == f"{UPENN}, row 3"
    visits = adni.visits(plasma={"markers": ["nfl_fujirebio", "gfap_fujirebio"]})
    assert values(visits, "plasma.nfl_fujirebio") == [None, 30, None]
    assert values(visits, "plasma.gfap_fujirebio") == [60, 70, None]
    with pytest.raises(InputError, match=r"only GFAP_F.*gfap_fujirebio"):
        adni.read(plasma={"markers": ["gfap"]})


def test_two_plasma_rows_of_one_day_are_averaged_with_a_warning(adni):
    adni.add(UPENN, f"{ANN},21,2020-01-20,0.375,,,-4,,")
    visit = adni.visits().loc[ANN1]
    assert list(visit[["plasma.ptau217", "plasma.ab42_ab40"]]) == [0.25, 0.1]
    assert [each.where[-5:] for each in adni.findings().warnings] == ["row 2", "row 4"]


def test_different_tests_of_one_day_are_never_averaged(adni):
    adni.write("OTHER.csv", "RID,EXAMDATE,TEST,VALUE", f"21,{DAY},ptau,3.5", f"21,{DAY},nfl,40")
    with pytest.raises(InputError, match=r"Choose one test with data\.plasma\.rows"):
        adni.read(plasma={"table": "OTHER", "columns": {"ptau181": "VALUE"}})


def test_a_row_without_a_date_or_a_value_is_reported(adni):
    adni.add(UPENN, f"{CAT},10021,,0.5,,,,,", f"{CAT},10021,{DAY},-4,,,,,")
    findings = adni.findings()
    assert [each.where for each in findings.warnings] == [f"{UPENN}, row 4"]
    assert [each.where for each in findings.unused] == [f"{UPENN}, row 5"]


def test_site_381_is_pointed_out_until_it_is_excluded(adni):
    adni.person("381_S_10050", 1)
    assert "site 381" in adni.findings().warnings[0].what
    adni.exclusions.write_text("subject\n381_S_*\n")
    assert adni.findings().warnings == []


@pytest.mark.parametrize(
    ("name", "row", "message"),
    [
        (DXSUM, f"ADNI3,{ANN},21,y1,2021-01-01,7,", r"should be one of(.|\n)*row 5: '7'"),
        (DXSUM, f"ADNI3,{ANN},21,y1,2020-01-25,2,", r"different diagnoses.*\n.*row 2\n.*row 5"),
        (DXSUM, f"ADNI3,{ANN},22,y1,2021-01-01,1,", "RID and PTID name different people"),
        (DXSUM, "ADNI3,../x,,y1,2021-01-01,1,", "PTID should look like"),
        (DXSUM, f"ADNI3,{ANN},21,y1,03/04/2021,1,", "which is the day"),
        (PTDEMOG, f"{ANN},21,2001-01-01,2,01/1850,", "age at a visit should be between"),
        (PTDEMOG, f"{ANN},21,2001-01-01,2,soon,", "date of birth cannot be read"),
        (PTDEMOG, f"{ANN},21,2001-01-01,2,3/5,", "date of birth cannot be read"),
        (UPENN, f"{ANN},21,2021-01-20,hemolysed,,,,,", "pT217_F is not a number"),
        (UPENN, f"{ANN},21,2021-01-20,-9,,,,,", "pT217_F should be at least 0"),
    ],
)
def test_bad_rows_are_refused(adni, name, row, message):
    adni.add(name, row)
    with pytest.raises(InputError, match=message):
        adni.read()


def test_rows_that_repeat_and_agree_count_once(adni):
    expected = adni.visits()
    adni.diagnosis(ANN, "2020-01-25", 1)
    pd.testing.assert_frame_equal(adni.visits(), expected)


@pytest.mark.parametrize("name", [DXSUM, PTDEMOG, UPENN])
def test_a_table_without_rows_is_refused(adni, name):
    adni.write(name, (adni.root / name).read_text().splitlines()[0])
    with pytest.raises(InputError, match=r"cohort is empty|no row has a value"):
        adni.read()


def test_every_problem_is_reported_at_once(adni):
    (adni.root / PTDEMOG).unlink()
    adni.diagnosis(ANN, "2021-01-01", 7)
    adni.edit(UPENN, "1.25", "high")
    with pytest.raises(
        InputError, match=r"(?s)DIAGNOSIS should.*PTDEMOG is missing.*pT217_F is not"
    ):
        adni.read()
