import pytest

from alzfuse.core.errors import InputError
from tests.cohort.downloads import Folder

TABLE = "manifest.csv"


@pytest.fixture
def study(tmp_path):
    folder = Folder(tmp_path, "manifest")
    folder.write(
        TABLE,
        "subject,date,label,age,sex,site,t1,pet,plasma.ptau217,Education,MMSE",
        "007,2020-01-01,CN,70,F,01,a/t1.nii.gz,a/pet.nii,0.1,12,30",
        "008,2020-01-01,MCI,71.5,male,02,b\\dicom,./b/pet.nii,,16,26",
        f"009,2020-01-01,Dementia,72,F,02,{folder.root}/c/t1.img,c/pet.nii,<0.05,8,18",
    )
    for name in ("a/t1.nii.gz", "b/dicom/IM1", "b/dicom/IM2", "c/t1.hdr", "c/t1.img", "d/t1.mgz"):
        folder.write(name)
    for person in "abcd":
        folder.write(f"{person}/pet.nii")
    return folder


def test_a_manifest(study):
    cohort = study.read(inputs=["education"])
    assert cohort.description.inputs == ("plasma.ptau217", "education")
    columns = ["subject", "visit", "label", "age", "sex", "site", *cohort.description.inputs]
    assert cohort.visits[columns].fillna(0).to_numpy().tolist() == [
        ["007", "007_2020-01-01", "CN", 70, "F", "01", 0.1, 12],
        ["008", "008_2020-01-01", "MCI", 71.5, "M", "02", 0, 16],
        ["009", "009_2020-01-01", "AD", 72, "F", "02", 0.05, 8],
    ]
    assert [(scans["t1"].files, scans["t1"].dicom) for scans in cohort.scans.values()] == [
        (("a/t1.nii.gz",), False),
        (("b/dicom/IM1", "b/dicom/IM2"), True),
        (("c/t1.hdr", "c/t1.img"), False),
    ]
    assert f"{TABLE}: Education" in [each.where for each in study.findings().unused]


def test_own_column_names_classes_and_codes_without_images(tmp_path):
    study = Folder(tmp_path, "manifest")
    rows = ["7;0;70;F", "07;1;70;M", "007;2;70;F", "8;9;70;F"]
    study.write("people.csv", "Nr;Stage;Age;Sex", *rows)
    settings = {
        "table": "people.csv",
        "columns": {"subject": "nr", "label": "stage"},
        "classes": ["None", "Mild", "Severe"],
        "labels": {0: "None", 1: "Mild", 2: "Severe", 9: None},
    }
    cohort = study.read(**settings)
    labels = dict(cohort.visits[["subject", "label"]].to_numpy())
    assert (labels, cohort.scans) == ({"7": "None", "07": "Mild", "007": "Severe"}, {})
    assert study.reasons(**settings) == {"8": "no diagnosis"}


def test_the_earliest_visit_gives_the_label_whatever_the_row_order(study):
    study.add(TABLE, "008,2019-01-01,CN,70.5,M,02,d/t1.mgz,d/pet.nii,,,")
    study.add(TABLE, "010,2019-01-01,MCI,70,M,02,,,,,")
    with pytest.raises(InputError, match=r"nobody has the class MCI.*no T1 \(1\)"):
        study.read()
    study.edit(TABLE, "01,CN,70,", "01,MCI,70,")
    assert list(study.visits().loc["008_2019-01-01", ["label", "later_label"]]) == ["CN", "MCI"]


def test_without_dates_age_orders_a_persons_visits(tmp_path):
    study = Folder(tmp_path, "manifest")
    rows = ["a,m12,MCI,71,F", "a,sc,CN,70,F", "b,sc,MCI,70,F", "c,sc,AD,70,F"]
    study.write(TABLE, "subject,visit,label,age,sex", *rows)
    assert list(study.visits().index) == ["a_sc", "b_sc", "c_sc"]
    study.edit(TABLE, "71", "70")
    with pytest.raises(InputError, match="which came first"):
        study.read()


def test_an_image_is_there_for_every_kept_visit_or_for_none(study):
    study.add(TABLE, "010,2020-01-01,CN,70,F,01,d/t1.mgz,,,,")
    assert study.reasons() == {"010_2020-01-01": "no PET"}
    assert [list(scans) for scans in study.read(images=["t1"]).scans.values()] == [["t1"]] * 4


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("008,", "007,", "a visit has several rows"),
        ("009,2020", "7,2021", "leading zeros"),
        ("008,2020", "007,2021", "disagree on sex"),
        ("008,", "../008,", "cannot be an id"),
        ("008,", ",", "subject is blank"),
        ("MCI", "unsure", r"data\.labels.*\n.*row 3: 'unsure'"),
        ("71.5", "715", "age should be between"),
        ("male", "1", "sex should be one of"),
        ("0.1,", "-4,", "at least 0"),
        ("a/t1.nii.gz", "../t1.nii.gz", "outside the raw data"),
        ("a/t1.nii.gz", "/elsewhere/t1.nii.gz", "outside the raw data"),
        ("a/t1.nii.gz", "a/gone.nii", "names no .nii"),
        ("a/pet.nii", "c/pet.nii", "one image for different people"),
        ("label,age", "x,y", "no column label.*age"),
        ("plasma.ptau217", "Plasma.CDR_SB", "cannot be an input"),
    ],
)
def test_bad_manifests_are_refused(study, old, new, message):
    study.edit(TABLE, old, new)
    with pytest.raises(InputError, match=message):
        study.read()


def test_a_manifest_without_rows_is_refused(study):
    study.write(TABLE, "subject,date,visit,label,age,sex,t1")
    with pytest.raises(InputError, match="cohort is empty"):
        study.read(images=["t1"])


def test_a_label_cannot_be_an_input_under_any_name(tmp_path):
    study = Folder(tmp_path, "manifest")
    rows = [f"s{n},{('CN', 'MCI', 'AD')[n % 3]},70,F,{n % 3}" for n in range(15)]
    study.write(TABLE, "subject,outcome,age,sex,code", *rows)
    for name, message in (("Outcome", "cannot be an input"), ("code", "label in disguise")):
        with pytest.raises(InputError, match=message):
            study.read(columns={"label": "outcome"}, inputs=[name])
    with pytest.raises(InputError, match="no column kode"):
        study.read(columns={"label": "outcome"}, inputs=["kode"])


def test_a_site_has_one_spelling_and_a_path_may_have_accents(study):
    study.edit(TABLE, "male,02", "male,North")
    study.edit(TABLE, "F,02", "F,north.")
    study.edit(TABLE, "a/t1.nii.gz", "é  1.nii")
    study.write("e\u0301  1.nii")
    cohort = study.read()
    assert list(cohort.visits["site"]) == ["01", "North", "North"]
    assert cohort.scans["007_2020-01-01"]["t1"].files == ("e\u0301  1.nii",)
