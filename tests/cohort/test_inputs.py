"""Patterns, text columns, the user's own tables, and what ADNI's tables offer."""

import numpy as np
import pandas as pd
import pytest

from alzfuse.core.errors import InputError
from tests.cohort.downloads import ANN, BOB, CAT, DXSUM, PTDEMOG, Folder, manifest
from tests.cohort.test_bids import Bids


@pytest.fixture
def table(tmp_path):
    return manifest(
        tmp_path,
        "subject,visit,label,age,sex,APOE genotype,apoe4,Blood,comment,MMSE",
        "sub-01,ses-1,CN,70,F,3/3,0,A+,seen at home,29",
        "sub-02,ses-1,MCI,71,M,3/4,1,a-,tired,26",
        "sub-03,ses-1,AD,72,F,3/4,1,None,came late,20",
        "sub-04,ses-1,CN,73,F,,,A+,forgot glasses,30",
        "sub-05,ses-1,CN,74,M,3/3,0,\uff21+,,30",
        "sub-05,ses-2,CN,75,M,3/3,0,A+,,30",
    )


def values(cohort, name):
    return cohort.subjects()[name].tolist()


def test_patterns_choose_columns_and_text_becomes_indicators(table):
    cohort = table.ask({}, inputs=["apoe*", "blood"])
    assert cohort.description.inputs == (
        *("apoe_genotype_3_3", "apoe_genotype_3_4", "apoe4"),
        *("blood_a_pos", "blood_a_neg", "blood_none"),
    )
    np.testing.assert_equal(values(cohort, "apoe_genotype_3_4"), [0, 1, 1, np.nan, 0])


def test_a_wide_pattern_takes_no_id_no_free_text_and_nothing_that_the_target_bars(table):
    inputs = table.ask({}, inputs=["*"]).description.inputs
    assert {name.partition("_")[0] for name in inputs} == {"apoe", "apoe4", "blood"}


@pytest.mark.parametrize(
    ("inputs", "message"),
    [(["comment"], "too many different values"), (["apeo*"], "no column matches 'apeo")],
)
def test_inputs_that_cannot_be_read_are_named(table, inputs, message):
    with pytest.raises(InputError, match=message):
        table.read(inputs=inputs)


def test_columns_that_would_share_a_name_are_refused(table):
    table.write("t.csv", "subject,Volume,Volume (%)", "sub-01,4000,0.3")
    with pytest.raises(InputError, match=r"Volume and Volume \(%\) would both be .* t\.volume"):
        table.read(tables={"t": {"file": "t.csv"}})
    chosen = table.read(tables={"t": {"file": "t.csv", "columns": "volume"}})
    assert values(chosen, "t.volume")[0] == 4000
    table.write("manifest.csv", "subject,label,age,sex,plasma.ptau,plasma.%ptau", "a,CN,70,F,1,4")
    with pytest.raises(InputError, match=r"would both be the input plasma\.ptau"):
        table.read()


def test_a_word_among_numbers_is_a_fault_and_no_level(table):
    table.edit("manifest.csv", "3/4,1,a-", "3/4,one,a-")
    with pytest.raises(InputError, match="apoe4 is not a number"):
        table.read(inputs=["apoe4"])


def test_text_inputs_in_bids(tmp_path):
    bids = Bids(tmp_path)
    rows = [f"sub-{n},{dx},70,F,{'LR'[n % 2]}" for n, dx in enumerate(["CN", "MCI", "AD", "AD"])]
    bids.table("participants.tsv", "participant_id,group,age,sex,hand", *rows)
    assert values(bids.ask({}, inputs=["hand"]), "hand_r") == [0, 1, 0, 1]


@pytest.mark.parametrize(
    "ids",
    [
        "sub-01 sub-02 sub-03",
        "01 02 03",
        "SUB-01_ses-1 sub-02_ses-1 sub-03_ses-1",
        "/fs/sub-01_ses-1/ /fs/sub-02_ses-1/ /fs/sub-03_ses-1/",
        "sub-01_ses-1_T1w.nii.gz sub-02_ses-1_T1w.nii.gz sub-03_ses-1_T1w.nii.gz",
    ],
)
def test_freesurfers_table_joins_however_its_folders_were_named(table, ids):
    rows = (f"{name}\t{4000 + n}.5\t1.5e+06" for n, name in enumerate(ids.split()))
    table.write(
        "fs/aseg.tsv", "Measure:volume\tLeft-Hippocampus\tEstimatedTotalIntraCranialVol", *rows
    )
    tables = {"fs": {"file": "fs/aseg.tsv", "subject": "Measure:volume"}}
    cohort = table.ask({}, tables=tables)
    assert cohort.description.inputs == ("fs.left_hippocampus", "fs.estimatedtotalintracranialvol")
    expected = [4000.5, 4001.5, 4002.5, np.nan, np.nan]
    np.testing.assert_equal(values(cohort, "fs.left_hippocampus"), expected)
    warned = [each.where for each in table.findings(tables=tables).warnings if "fs" in each.what]
    assert warned == ["sub-04", "sub-05"]


def test_a_table_joins_by_visit(table):
    table.write("t.csv", "subject,ses,x,y", "05,2,9,0", "05,1,5,0", "sub-01,ses-1,1,0")
    visits = table.visits(tables={"t": {"file": "t.csv", "visit": "ses", "columns": "x"}})
    assert visits["t.x"].dropna().to_dict() == {
        "sub-01_ses-1": 1,
        "sub-05_ses-1": 5,
        "sub-05_ses-2": 9,
    }


def test_another_sessions_row_does_not_stand_in_for_a_person(table):
    table.write("t.csv", "subject,x", "sub-01_ses-7,1", "sub-02_ses-7,2")
    with pytest.raises(InputError, match="joins to nobody"):
        table.read(tables={"t": {"file": "t.csv"}})


def test_a_table_joins_by_the_nearest_date_and_by_rid(adni):
    rows = "21,2020-02-01,1", "21,2019-10-01,2", "22,2021-01-01,3", "10021,2020-01-15,-4"
    adni.write("csf.csv", "RID,EXAMDATE,PTAU", *rows)
    cohort = adni.read(tables={"csf": {"file": "csf.csv", "date": "EXAMDATE"}})
    np.testing.assert_equal(values(cohort, "csf.ptau"), [1, np.nan, np.nan])


@pytest.mark.parametrize("between", "_-.")
def test_a_strangers_site_is_not_taken_for_a_rid(adni, between):
    adni.person("904_S_0137", 1)
    rows = (row.replace("_", between) for row in (f"{ANN}_bl,1", "137_S_0999_bl,2"))
    adni.write("fs.csv", "subject,x", *rows)
    cohort = adni.read(tables={"fs": {"file": "fs.csv"}})
    np.testing.assert_equal(values(cohort, "fs.x"), [1, np.nan, np.nan, np.nan])


@pytest.mark.parametrize("ids", [("RID", 40), ("RID", "0040"), ("PTID", "904_S_0040")])
def test_a_table_joins_someone_known_only_by_rid(adni, ids):
    adni.add(PTDEMOG, ",40,2019-12-13,1,01/1950,1950-01-01")
    adni.add(DXSUM, "ADNI3,,40,bl,2020-01-25,1,")
    adni.write("csf.csv", f"{ids[0]},PTAU", f"{ids[1]},7")
    visits = adni.visits(images=[], tables={"csf": {"file": "csf.csv"}})
    assert visits["csf.ptau"].dropna().to_dict() == {"RID_0040_2020-01-25": 7}


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        (["x1,1", "x2,2"], {}, r"joins to nobody(.|\n)*has x1, x2; the study has sub-01"),
        (["sub-01,1", "SUB-01,2"], {}, r"joins twice(.|\n)*row 2(.|\n)*row 3"),
        (["sub-01,", "sub-02,"], {}, "joins to nobody in the cohort"),
        (["sub-01,1"], {"file": "../t.csv"}, "is not in the raw data's folder"),
        (["sub-01,1"], {"columns": ["y"]}, "there is no column y"),
        (["sub-01,1"], {"subject": "id"}, "id"),
    ],
)
def test_a_table_that_does_not_join_is_named(table, rows, settings, message):
    table.write("t.csv", "subject,x", *rows)
    with pytest.raises(InputError, match=message):
        table.read(tables={"t": {"file": "t.csv", **settings}})


def test_the_real_thickness_table_joins_oasis_1(real_data, tmp_path):
    oasis = Folder(tmp_path, "oasis1")
    for file in (*real_data.glob("oasis1/*.csv"), real_data / "tables/oasis1_thickness.csv"):
        (oasis.root / file.name).symlink_to(file)
    table = {"file": "oasis1_thickness.csv"}
    with pytest.raises(InputError, match=r"data.tables.ct.range"):  # two runs gave 1e11 mm and more
        oasis.read(min_age=60, tables={"ct": table})
    cohort = oasis.read(min_age=60, tables={"ct": table | {"range": [0, 10]}})
    thickness = cohort.visits.filter(like="ct.")
    assert thickness.shape == (198, 62) and thickness.isna().any(axis=1).sum() == 2


def test_the_real_srpbs_tables_are_read_as_they_were_saved(real_data, tmp_path):
    """They have jottings in unnamed columns, people under 18, and one failed measurement."""
    srpbs = Folder(tmp_path, "manifest")
    for file in real_data.glob("tables/srpb_*.csv"):
        (srpbs.root / file.name).symlink_to(file)
    cohort = srpbs.read(
        table="srpb_people.csv",
        columns={"label": "diag"},
        classes=["healthy", "schizophrenia"],
        labels=dict.fromkeys([1, 2, 5, 6, 7, 8, 99]) | {0: "healthy", 4: "schizophrenia"},
        sexes={1: "M", 2: "F"},
        min_age=18,
        tables={"ct": {"file": "srpb_thickness.csv"}},
    )
    assert cohort.visits["label"].value_counts().to_dict() == {"healthy": 973, "schizophrenia": 145}


def test_a_real_freesurfer_table_raises_no_false_alarm(real_data, tmp_path):
    real = pd.read_csv(real_data / "tables/fcon1000.csv")
    subjects = real.iloc[:, 0]
    rows = (f"{name},{('CN', 'MCI', 'AD')[n % 3]},70,F" for n, name in enumerate(subjects))
    folder = manifest(tmp_path, "subject,label,age,sex", *rows)
    real.drop(columns=["age", "sex", "site"]).to_csv(folder.root / "fs.csv", index=False)
    cohort = folder.read(tables={"fs": {"file": "fs.csv", "subject": subjects.name}})
    assert "fs.left_hippocampus" in cohort.description.inputs


@pytest.fixture
def scored(adni):
    lines = (adni.root / PTDEMOG).read_text().splitlines()
    adni.write(PTDEMOG, *map(",".join, zip(lines, ["PTEDUCAT", "12", "-4", "18"], strict=True)))
    adni.write("APOERES_01Jan2026.csv", "PTID,RID,GENOTYPE", f"{ANN},21,2/3", f"{CAT},10021,4/4")
    adni.write(
        "ADAS.csv", "RID,VISDATE,TOTSCORE,TOTAL13", "21,2020-01-02,4.33,7.67", "22,2018-01-02,9,14"
    )
    trials = ",".join(f"AVTOT{n}" for n in range(1, 6))
    adni.write(
        "NEUROBAT.csv",
        f"RID,VISDATE,LDELTOTAL,{trials}",
        "21,2020-01-02,14,5,7,9,11,12",
        "22,2020-01-02,5,3,4,-1,5,6",
    )
    adni.write(
        "UCSFFSX7_01Jan2026.csv",
        "RID,EXAMDATE,OVERALLQC,IMAGEUID,ST10CV,ST29SV,ST8SV",
        "21,2020-01-10,Pass,1,1500000,3900,",
        "22,2020-01-10,Fail,2,1400000,900,",
        "10021,2020-01-10,,3,1450000,2700,",
    )
    return adni


def test_adnis_genotypes_education_scores_and_freesurfer(scored):
    inputs = ["education", "apoe*", "adas13", "TOTSCORE", "ravlt*", "LDELTOTAL", "ucsf.*"]
    expected = {
        "education": [12, np.nan, 18],
        "apoe4": [0, np.nan, 2],
        "adas13": [7.67, np.nan, np.nan],
        "totscore": [4.33, np.nan, np.nan],
        "ravlt_immediate": [44, np.nan, np.nan],
        "ucsf.st10cv": [1500000, np.nan, 1450000],
        "ucsf.st29sv": [3900, np.nan, 2700],
    }
    cohort = scored.ask({}, inputs=inputs, plasma=None)
    np.testing.assert_equal({n: values(cohort, n) for n in cohort.description.inputs}, expected)


def test_older_genotypes_and_faults_in_adnis_tables(scored):
    scored.write("APOERES_01Jan2026.csv", "RID,APGEN1,APGEN2", "21,3,4", "22,2,3")
    np.testing.assert_equal(values(scored.read(inputs=["apoe4"]), "apoe4"), [1, 0, np.nan])
    scored.write("APOERES_01Jan2026.csv", "PTID,GENOTYPE", f"{BOB},04-Mar")
    for name, message in (
        ("apoe4", "A spreadsheet makes that a date"),
        ("moca", "the table MOCA is missing"),
        ("educaton", "did you mean 'education'"),
        ("ucsf.st29vs", "did you mean 'ucsf.st29sv'"),
    ):
        with pytest.raises(InputError, match=message):
            scored.read(inputs=[name])
