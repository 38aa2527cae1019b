import shutil

import pandas as pd
import pytest

from alzfuse.cohort.flow import summarise
from alzfuse.core.errors import InputError
from tests.cohort.downloads import Folder

TABLE = "oasis_cross-sectional.csv"
SESSIONS = ["OAS1_9001_MR1", "OAS1_9002_MR1", "OAS1_9003_MR1"]
ROWS = [
    "ID,M/F,Hand,Age,Educ,SES,MMSE,CDR,eTIV,nWBV,ASF,Delay",
    "OAS1_9001_MR1,F,R,60,2,3,29,0,1350,0.75,1.300,N/A",
    "OAS1_9002_MR1,M,R,75,4,,27,0.5,1500,0.705,1.17,N/A",
    "OAS1_9003_MR1,F,R,80,1,5,15,2,1404,0.66,1.25,N/A",
    "OAS1_9004_MR1,M,R,25,,,,,1600,0.85,1.097,N/A",
    "OAS1_9004_MR2,M,R,25,,,,,1600,0.85,1.097,20",
]
T88 = "PROCESSED/MPRAGE/T88_111/{}_mpr_n3_anon_111_t88_masked_gfc"
SUBJ = "PROCESSED/MPRAGE/SUBJ_111/{}_mpr_n4_anon_sbj_111"
RAW = "RAW/{}_mpr-1_anon"


@pytest.fixture
def oasis(tmp_path):
    folder = Folder(tmp_path, "oasis1")
    folder.write(TABLE, *ROWS)
    return folder


def add_images(oasis, pattern, disc="disc1/", sessions=SESSIONS):
    stems = [f"{disc}{session}/{pattern.format(session)}" for session in sessions]
    pairs = [(f"{stem}.hdr", f"{stem}.img") for stem in stems]
    for pair in pairs:
        for name in pair:
            oasis.write(name)
    return pairs


def add_records(oasis):
    header = ROWS[0].split(",")
    for row in ROWS[1:]:
        cells = dict(zip(header, row.split(","), strict=True))
        session = cells.pop("ID")
        cells["M/F"] = {"F": "Female", "M": "Male"}[cells["M/F"]]
        lines = [f"{key.upper()}:    {value}" for key, value in cells.items()]
        scan = ["", "mpr-1 MPRAGE", "SCAN NUMBER: mpr-1", "TYPE: MPRAGE"]
        oasis.write(f"disc1/{session}/{session}.txt", f"SESSION ID: {session}", *lines, *scan * 2)


def test_the_table_alone(oasis):
    cohort = oasis.read()
    assert (cohort.description.classes, cohort.scans) == (("CN", "VMD", "AD"), {})
    assert cohort.description.inputs == ("educ", "ses", "etiv", "nwbv", "asf")
    assert list(cohort.visits["label"]) == ["CN", "VMD", "AD"]
    first = cohort.visits.iloc[0][["subject", "age", "sex", *cohort.description.inputs, "mmse"]]
    assert list(first) == ["OAS1_9001", 60, "F", 2, 3, 1350, 0.75, 1.3, 29]
    assert oasis.reasons() == {
        "OAS1_9004_MR2": "rescan of the same person",
        "OAS1_9004_MR1": "no CDR",
    }
    assert list(oasis.visits(min_age=60, max_age=80).index) == SESSIONS


@pytest.mark.parametrize("disc", ["disc1/", ""])
@pytest.mark.parametrize(
    ("patterns", "geometry"),
    [
        ([T88, SUBJ, RAW], "oasis-t88-masked"),
        ([T88.replace("masked_", ""), RAW], "oasis-t88"),
        ([SUBJ, RAW], "oasis-subj"),
        ([RAW], "oasis-raw"),
    ],
)
def test_the_most_processed_kind_of_image_is_used(oasis, disc, patterns, geometry):
    pairs, *_ = [add_images(oasis, pattern, disc) for pattern in patterns]
    add_images(oasis, "FSL_SEG/{}_mpr_n4_anon_111_t88_masked_gfc_fseg", disc)
    scans = [scans["t1"] for scans in oasis.read().scans.values()]
    assert [(scan.files, scan.geometry) for scan in scans] == [(pair, geometry) for pair in pairs]


def test_kinds_are_not_mixed_and_every_session_is_accounted_for(oasis):
    oasis.add(TABLE, "OAS1_9005_MR1,F,R,60,2,3,29,0,1350,0.75,1.3,N/A")
    add_images(oasis, T88, sessions=[*SESSIONS, "OAS1_9006_MR1"])
    add_images(oasis, RAW, sessions=["OAS1_9005_MR1"])
    reasons = oasis.reasons()
    assert (reasons["OAS1_9005_MR1"], reasons["OAS1_9006_MR1"]) == ("no T1", "not in the table")


def test_half_an_analyze_pair_is_refused(oasis):
    (oasis.root / add_images(oasis, T88)[0][1]).unlink()
    with pytest.raises(InputError, match=r"both its \.hdr and its \.img"):
        oasis.read()


def test_the_records_give_the_tables_cohort(oasis):
    expected = oasis.visits()
    add_records(oasis)
    pd.testing.assert_frame_equal(oasis.visits(), expected)
    (oasis.root / TABLE).unlink()
    pd.testing.assert_frame_equal(oasis.visits(), expected)


@pytest.mark.parametrize(
    ("session", "old", "new", "warning"),
    [
        ("9004_MR1", "1.097", "1.10", None),
        ("9002_MR1", "1500", "1500.49", None),
        ("9002_MR1", "0.705", "0.71", None),
        ("9002_MR1", "1.17", "1.19", "another asf"),
        ("9002_MR1", "CDR:    0.5", "CDR:    1", "another cdr"),
        ("9004_MR1", "CDR:    ", "CDR:    0", "another cdr"),
        ("9002_MR1", "AGE:    75", "AGE:    old", "age is not a number"),
    ],
)
def test_the_table_wins_over_a_record_and_rounding_is_no_difference(
    oasis, session, old, new, warning
):
    expected = oasis.visits()
    add_records(oasis)
    record = f"disc1/OAS1_{session}/OAS1_{session}.txt"
    oasis.edit(record, old, new)
    pd.testing.assert_frame_equal(oasis.visits(), expected)
    found = oasis.findings(images=[]).warnings
    assert len(found) == bool(warning)
    assert all(warning in each.what and record in each.where for each in found)


def test_a_record_supplies_a_session_that_the_table_lacks_and_two_tables_must_agree(oasis):
    expected = oasis.visits()
    add_records(oasis)
    oasis.write(TABLE, *ROWS[:2], *ROWS[3:])
    pd.testing.assert_frame_equal(oasis.visits(), expected)
    assert "its record is used" in oasis.findings(images=[]).warnings[0].what
    oasis.write("oasis_cross-sectional (1).csv", ROWS[0], ROWS[1].replace(",29,", ",28,"))
    with pytest.raises(InputError, match="tables disagree on a session's mmse"):
        oasis.read()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.705", "705", "nwbv should be between"),
        ("R,75", "R,750", "age should be between"),
        ("27,0.5", "27,5", "CDR should be one of"),
        ("9004_MR2", "9002_MR1", "several rows"),
        ("OAS1_9004_MR2", "=1+1", "should look like OAS1_0000_MR1"),
        (ROWS[0], "", "no header"),
        ("15,2,", "15,0,", "nobody has the class AD"),
    ],
)
def test_damaged_copies_are_refused(oasis, old, new, message):
    oasis.edit(TABLE, old, new)
    with pytest.raises(InputError, match=message):
        oasis.read()


def test_oasis2_has_people_as_subjects_and_labels_by_each_visits_cdr(tmp_path):
    oasis = Folder(tmp_path, "oasis2")
    rows = [(1, 1, 0), (1, 2, 0), (1, 3, 0.5), (2, 1, 0.5), (3, 1, 1)]
    oasis.write(
        "oasis_longitudinal.csv",
        "Subject ID,MRI ID,Group,Visit,M/F,Age,EDUC,SES,MMSE,CDR,eTIV,nWBV,ASF",
        *(
            f"OAS2_900{who},OAS2_900{who}_MR{visit},Converted,{visit},F,7{visit},16,2,28,{cdr},"
            "1500,0.7,1.17"
            for who, visit, cdr in rows
        ),
    )
    sessions = [f"OAS2_900{who}_MR{visit}" for who, visit, _ in rows]
    add_images(oasis, "RAW/mpr-2.nifti", "OAS2_RAW_PART1/", sessions)
    pairs = add_images(oasis, "RAW/mpr-1.nifti", "OAS2_RAW_PART1/", sessions)
    cohort = oasis.read()
    assert list(cohort.visits["visit"]) == sessions[:2] + sessions[3:]
    people = cohort.subjects()
    assert list(people["label"]) == ["CN", "VMD", "AD"]
    assert list(people.iloc[0][["age", "later_label", "course"]]) == [71, "VMD", "progressed"]
    scan = cohort.scans[sessions[0]]["t1"]
    assert (scan.files, scan.geometry) == (pairs[0], "oasis-raw")


def test_the_real_csv_and_workbook_give_the_papers_cohort(real_data, tmp_path):
    cohorts = []
    for suffix in ("csv", "xlsx"):
        oasis = Folder(tmp_path / suffix, "oasis1")
        (table,) = (real_data / "oasis1").glob(f"*.{suffix}")
        shutil.copy(table, oasis.root)
        cohorts.append(oasis.read(min_age=60))
    pd.testing.assert_frame_equal(cohorts[0].visits, cohorts[1].visits)
    summary = summarise(cohorts[0])
    assert (summary["subjects"], summary["subjects_found"]) == (198, 416)
    assert summary["classes"] == {"CN": 98, "VMD": 70, "AD": 30}
    assert summary["sex"] == {"F": 131, "M": 67}
    assert cohorts[0].visits["age"].mean() == pytest.approx(76.3, abs=0.05)
    assert cohorts[0].visits["ses"].isna().sum() == 18


def test_records_with_two_decimals_agree_with_the_real_table(real_data, oasis):
    table = pd.read_csv(shutil.copy(real_data / "oasis1" / TABLE, oasis.root))
    for row in table.itertuples():
        oasis.write(f"{row.ID}.txt", f"ASF: {row.ASF:.2f}", f"eTIV: {row.eTIV:.2f}")
    assert len(oasis.visits(min_age=60)) == 198
    assert oasis.findings(images=[]).warnings == []
