"""Params chosen for a download."""

import re

import pytest

from alzfuse.core.errors import InputError
from alzfuse.core.settings import read_yaml
from alzfuse.fusion.settings import FusionSettings
from alzfuse.models.registry import parse_model
from alzfuse.study.autoconfig import MIN_NETWORK_PEOPLE, choose_models, choose_params
from alzfuse.study.folder import StudyFolder
from alzfuse.study.params import problems
from alzfuse.study.preflight import missing_inputs, unread_inputs
from tests.cohort.downloads import ANN, TAU, Adni, Folder
from tests.cohort.test_bids import Bids
from tests.cohort.test_oasis import ROWS, T88, TABLE, add_images
from tests.pipeline.tables import write_download
from tests.studies import CHECKOUT

ADNI_PRESET = read_yaml(CHECKOUT / "presets/adni.yaml")
IDS = re.compile(r"\d_S_\d|OAS\d_|sub-\w|QZX")


def chosen(folder):
    """The params, which must pass `alzfuse check` if they claim to, and all that is said."""
    choice, study = choose_params(folder.root), StudyFolder(folder.root.parent)
    said = "\n".join([*choice.choices, *choice.problems])
    assert not IDS.search(choice.text + said)
    study.params_file.write_text(choice.text)
    params = study.params()
    assert list(params) == list(ADNI_PRESET)
    assert list(params["fusion"]) == [f"w_{name}" for name in params["branches"]]
    assert FusionSettings(**params["fusion"]).weights([*params["branches"], "added"])["added"] > 0
    assert problems(study) == []
    if not choice.problems:
        cohort = folder.read(**{k: v for k, v in params["data"].items() if k != "format"})
        assert [*missing_inputs(study, cohort), *unread_inputs(study, cohort)] == []
    return params, said, choice.problems


def models(params):
    return {name: branch["model"] for name, branch in params["branches"].items()}


def manifest(root, labels, each=4, **columns):
    folder = Folder(root, "manifest")
    rows = [
        ",".join([f"QZX{n}", label, "70", "F", *(cell.format(n) for cell in columns.values())])
        for n, label in enumerate(labels * each)
    ]
    folder.write("manifest.csv", ",".join(["subject,label,age,sex", *columns]), *rows)
    for number in range(len(rows)):
        for kind in columns.keys() & {"t1", "pet"}:
            folder.write(columns[kind].format(number))
    return folder


@pytest.fixture
def adni(tmp_path):
    folder = Adni(tmp_path)
    for number in range(6):
        folder.person(f"904_S_{100 + number:04}", 1 + number % 3)
    return folder


def rename_pet(adni, new, keep=0):
    for folder in sorted(adni.root.glob(f"ADNI/*/{TAU}"))[keep:]:
        folder.rename(folder.with_name(new))


def test_adni_gets_its_tracer_level_and_assay(adni):
    rename_pet(adni, "MK6240_Co-registered,_Averaged")
    adni.image(ANN, TAU.replace("AV1451", "MK6240"), "2020-01-15")
    adni.image(ANN, TAU.replace("AV1451", "AV45"), "2020-01-16")
    params, said, faults = chosen(adni)
    assert params["data"] == {
        "format": "adni",
        "tracer": "MK6240",
        "pet_level": "averaged",
        "plasma": {"assay": "upenn"},
    }
    assert models(params) == {"tab": "tabular_search", "mri": "voxel", "pet": "voxel"}
    assert "only tau one of AV45, MK6240" in said and not faults


def test_two_tau_tracers_and_two_assays_are_left_to_the_user(adni):
    rename_pet(adni, TAU.replace("AV1451", "MK6240"), keep=4)
    adni.write("C2N_PRECIVITYAD2_PLASMA_01Jan2026.csv", "PTID,RID,EXAMDATE,pT217_C2N")
    params, said, faults = chosen(adni)
    assert params["data"] == {"format": "adni", "images": ["t1"], "plasma": None}
    assert "(AV1451, MK6240)" in said and "upenn and c2n" in said and not faults


def test_pet_of_too_few_people_is_left_out(adni):
    rename_pet(adni, TAU.replace("AV1451", "AV45"), keep=2)
    params, said, faults = chosen(adni)
    assert list(params["branches"]) == ["tab", "mri"]
    assert "too few people" in said and not faults


def test_bids_gets_its_tracer_and_classes(tmp_path):
    bids, labels = Bids(tmp_path), ["Demented", "HC", "MCI"] * 3
    rows = [f"sub-{number},{label},70,F,12" for number, label in enumerate(labels)]
    bids.table("participants.tsv", "participant_id,group,age,sex,Education", *rows)
    bids.write("pet.json", '{"TracerName": "florbetapir"}')
    for number in range(len(labels)):
        for ending in ("T1w", "pet"):
            bids.image(f"sub-{number}", "", ending)
    params, said, faults = chosen(bids)
    classes = ["HC", "MCI", "Demented"]
    assert params["data"] == {"format": "bids", "classes": classes, "tracer": "AV45"}
    assert "not read: Education." in said and not faults


@pytest.mark.parametrize("format", ["oasis1", "oasis2"])
def test_oasis(tmp_path, format):
    oasis = Folder(tmp_path, format)
    rows = [row.replace("_900", f"_9{n}0") for row in ROWS[1:4] for n in range(3)]
    if format == "oasis1":
        oasis.write(TABLE, ROWS[0], *rows)
        add_images(oasis, T88, sessions=[row[:13] for row in rows])
    else:
        oasis.write("oasis_longitudinal.csv", ROWS[0], *(r.replace("OAS1", "OAS2") for r in rows))
    params, _, faults = chosen(oasis)
    extra = {"min_age": 60} if format == "oasis1" else {"images": []}
    assert params["data"] == {"format": format, **extra} and not faults
    assert "mri.head_size" not in str(params)  # these volumes come without a head


def test_tables_alone(tmp_path):
    folder = Folder(tmp_path, "manifest")
    folder.root = write_download(tmp_path / "tables")
    params, _, faults = chosen(folder)
    features = ["age", "sex", "plasma.ptau217"]
    assert params["branches"] == {"tab": {"model": "logistic", "features": features}}
    assert params["evaluate"]["primary"] == ["tab", "age_sex"] and not faults


def test_a_manifest_of_t1s_in_another_formats_layout(tmp_path):
    folder = manifest(tmp_path, ["CN", "LMCI", "AD"], t1="sub-{}/anat/t1.nii", cdr_sb="1", x="2")
    params, said, faults = chosen(folder)
    assert params["data"] == {"format": "manifest"} and not faults
    assert models(params) == {"tab": "tabular_search", "mri": "voxel"}
    assert "not read: x." in said


@pytest.mark.parametrize(
    ("each", "folds"), [(2, (3, 2)), (3, (3, 2)), (5, (3, 3)), (9, (3, 3)), (10, (5, 5))]
)
def test_folds_suit_the_smallest_class(tmp_path, each, folds):
    params, said, _ = chosen(manifest(tmp_path, ["CN", "CN", "MCI", "AD"], each))
    assert (params["folds"]["k"], params["folds"]["inner"]) == folds
    assert ("needs 3 people in each class" in said) == (each < 3)


@pytest.mark.parametrize("classes", [["HC", "EMCI", "LMCI", "AD"], ["HC", "AD"]])
def test_any_number_of_known_stages_are_put_in_order(tmp_path, classes):
    params, _, faults = chosen(manifest(tmp_path, classes[::-1]))
    assert params["data"]["classes"] == classes and not faults


@pytest.mark.parametrize("labels", ["0 1 2", "CN FTD AD", "CN HC AD"])
def test_labels_of_unknown_order_are_not_guessed(tmp_path, labels):
    params, _, faults = chosen(manifest(tmp_path, labels.split()))
    assert "classes" not in params["data"] and "data.labels" in faults[0]


def test_a_download_that_cannot_be_read_still_gets_valid_params(tmp_path):
    folder = Folder(tmp_path, "manifest")
    folder.write("manifest.csv", "subject,label,age", "QZX1,CN,70")
    assert "no column sex" in chosen(folder)[2][0]


def test_no_format_and_two_formats_are_refused(adni, tmp_path):
    other = Folder(tmp_path / "other", "adni")
    other.write("scans.zip")
    with pytest.raises(InputError, match=r"no known format.*Unpack"):
        choose_params(other.root)
    adni.write("manifest.csv")
    with pytest.raises(InputError, match="several formats: manifest, adni"):
        choose_params(adni.root)


def test_networks_need_a_gpu_and_enough_people_and_are_the_papers(tmp_path):
    each = MIN_NETWORK_PEOPLE // 3 + 1
    cohort = manifest(tmp_path, ["CN", "MCI", "AD"], each, t1="t{}.nii", pet="p{}.nii").read()
    branches, _ = choose_models(cohort, True, [])
    assert list(branches) == list(ADNI_PRESET["branches"])
    for name, branch in branches.items():
        assert dict(parse_model(branch, name)) == dict(
            parse_model(ADNI_PRESET["branches"][name], name)
        )
    fewer = cohort.without(dict.fromkeys(cohort.visits["visit"][:3], "left out"))
    for each, has_gpu in ((cohort, False), (fewer, True)):
        assert choose_models(each, has_gpu, [])[0]["mri"]["model"] == "voxel"
