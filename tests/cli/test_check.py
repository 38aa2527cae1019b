import subprocess
import sys

import nibabel as nib
import numpy as np
import pytest
from click.testing import CliRunner
from ruamel.yaml import YAML

from alzfuse.cli.main import commands
from alzfuse.cohort.cohort import Cohort
from alzfuse.core.errors import InputError
from alzfuse.core.files import CODE_ROOT
from alzfuse.core.pool import gpu_count
from alzfuse.core.settings import read_yaml
from alzfuse.study.folder import StudyFolder
from alzfuse.study.pin import write_pin
from stages import ingest
from tests.cohort.downloads import ANN, BOB, DXSUM, NEW, TAU, UPENN, Adni


def set_params(**sections):
    real = {"synthetic": None, "data": {"format": "adni"}}
    folds = {"folds": {"k": 2, "inner": 2}}
    YAML().dump(
        read_yaml(CODE_ROOT / "params.yaml") | real | folds | sections, StudyFolder().params_file
    )


def check(*options):
    result = CliRunner().invoke(commands, ["check", *options], catch_exceptions=False)
    return result.exit_code, result.output


@pytest.fixture
def adni(tmp_path, monkeypatch):
    """A study with four people in each class."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DVC_ROOT", raising=False)
    set_params()
    write_pin(StudyFolder().pin)
    download = Adni(tmp_path / "data")
    for number in range(9):
        download.person(f"904_S_004{number}", 1 + number % 3)
    for number, file in enumerate(sorted(download.root.rglob("*.nii")), 1):
        voxels = np.full((8, 8, 8), number, np.uint8)
        nib.Nifti1Image(voxels, np.diag([25.0, 25, 25, 1])).to_filename(file)
    return download


@pytest.fixture
def faulty(adni):
    adni.diagnosis(ANN, "2021-01-01", "Smith")
    adni.edit(UPENN, "1.25", "high")
    next(adni.root.glob(f"ADNI/{BOB}/{TAU}/*/*/*.nii")).write_text("no image")
    adni.diagnosis(NEW, "2020-01-01", 2)
    adni.write("Smith's\x1b[2J notes.doc")
    set_params(folds={"k": 5}, fusoin={})
    return adni


def test_a_sound_study_passes_and_everything_is_accounted_for(adni):
    adni.diagnosis(NEW, "2020-01-01", 2)
    adni.image(ANN, "Sagittal_3D_FLAIR", "2020-01-10")
    status, output = check()
    assert status == 0
    assert "12 of 13 people, with 12 visits: 4 CN, 4 MCI, 4 AD; 1 F, 11 M" in output
    assert f"- no tau PET: 0 visits, 1 person (1 MCI)\n    {NEW}\n" in output
    assert f"- MRI that is not a T1 [1]\n    ADNI/{ANN}/Sagittal_3D_FLAIR" in output
    assert output.endswith("No problems.\n")


def test_all_problems_come_at_once_with_their_places(faulty):
    status, output = check()
    assert status == 1
    for expected in (
        "fusoin: unknown key",
        f"{DXSUM}, row 14: 'Smith'",
        f"{UPENN}, row 3: 'high'",
        f"{BOB}_2020-01-15, ADNI/{BOB}/{TAU}/",
        "PET: the file is corrupt",
        "needs 7 people in each class",
        "5 problems",
    ):
        assert expected in output
    assert "\x1b" not in output


def test_the_counts_only_form_names_no_person_file_date_or_value(faulty, tmp_path):
    faulty.exclusions.write_text("subject,reason\n904_S_0040,Smith asked\n904_S_9999,\n")
    status, output = check("--counts-only")
    assert status == 1
    assert "DIAGNOSIS should be one of" in output
    assert "excluded by hand: 1 visit, 1 person (1 CN)" in output
    for private in ("_S_", "Smith", "high", "2020", "ADNI/", DXSUM, str(tmp_path)):
        assert private not in output


def test_all_lists_every_place(adni):
    for number in range(7):
        adni.write(f"note{number}.doc")
    assert "and 2 more" in check()[1]
    assert "note6.doc" in check("--all")[1]


@pytest.mark.parametrize(
    ("sections", "status", "message"),
    [
        ({"data": {"format": "adnii"}}, 1, "data.format"),
        ({"data": {"format": "adni", "min_age": 99}}, 1, "the cohort is empty"),
        ({"data": {"format": "bids"}}, 1, "Set data.format to adni"),
        ({"folds": {"k": 1}}, 1, "folds.k"),
        ({"synthetic": {"subjects": 60}}, 0, "yet to generate it"),
    ],
)
def test_params_that_leave_no_cohort_give_a_message(adni, sections, status, message):
    set_params(**sections)
    result = check()
    assert result[0] == status
    assert message in result[1]


def test_a_model_whose_inputs_the_study_lacks_is_reported(adni):
    features = {"score": ["age", "MMSE"], "typo": ["plasma.ptau271"], "fine": ["mri.*.mean"]}
    features["region"] = ["mri.macro_hipocampus.mean"]
    baselines = {name: {"model": "logistic", "features": each} for name, each in features.items()}
    set_params(data={"format": "adni", "images": ["t1"]}, baselines=baselines)
    status, output = check()
    assert status == 1
    assert "- pet: needs PET scans" in output
    assert "- score: 'MMSE' cannot be an input" in output
    assert "- typo: this study has no input 'plasma.ptau271'" in output
    assert "did you mean 'mri.macro_hippocampus.mean'" in output
    assert "- fine:" not in output


def test_an_input_that_no_model_reads_is_reported(adni):
    data = {"format": "adni", "plasma": {"markers": ["ptau217", "nfl"]}}
    tab = {"model": "logistic", "features": ["age", "plasma.ptau*"]}
    sections = {"branches": dict.fromkeys(("mri", "pet", "hier")) | {"tab": tab}, "baselines": {}}
    set_params(data=data, **sections)
    output = check()[1]
    assert "no model reads the input plasma.nfl" in output
    assert "the input plasma.ptau217" not in output
    set_params(data=data)
    assert "no model reads" not in check()[1]


def test_an_unfetched_image_is_one_problem_and_not_called_corrupt(adni):
    image = next(adni.root.glob(f"ADNI/{BOB}/{TAU}/*/*/*.nii"))
    image.unlink()
    image.symlink_to("../.git/annex/objects/absent")
    output = check()[1]
    assert "content that was not fetched" in output and "1 problem to mend" in output


def test_a_missing_value_code_stops_check_and_ingest_until_it_is_declared(adni):
    adni.add(UPENN, "904_S_0040,40,2020-01-20,999,25,250,0.1,0.005,")
    status, output = check()
    assert status == 1 and "904_S_0040_2020-01-15: 999" in output
    with pytest.raises(InputError, match="code for missing data"):
        ingest.main(StudyFolder())
    set_params(data={"format": "adni", "missing_codes": {"plasma.ptau217": [999]}})
    ingest.main(StudyFolder())
    assert Cohort.load(StudyFolder().ingested).visits["plasma.ptau217"].max() == 1.25


def test_a_reader_that_stops_early_such_as_head_causes_no_message(adni):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-m", "alzfuse", "check"], **pipes) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_outside_a_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, output = check()
    assert (status, "is not a study" in output) == (1, True)


def test_ingest_saves_the_cohort_that_check_reports(adni):
    adni.exclusions.write_text(f"subject,reason\n{ANN},moved\n")
    ingest.main(StudyFolder())
    saved = {file: file.read_bytes() for file in StudyFolder().ingested.iterdir()}
    cohort = Cohort.load(StudyFolder().ingested)
    assert (len(cohort.visits), cohort.description.synthetic) == (11, False)
    assert "11 of 12 people" in check()[1]
    assert len({scan.digest for scans in cohort.scans.values() for scan in scans.values()}) == 22
    ingest.main(StudyFolder())
    assert saved == {file: file.read_bytes() for file in StudyFolder().ingested.iterdir()}


def test_networks_that_would_train_without_a_gpu_are_named(adni, monkeypatch):
    frozen = {"model": "trifuse", "frozen": True, "pretrained": False}
    light = {"frozen": frozen, "mlp": {"model": "tabular_mlp"}}
    set_params(benchmark=light | {"hcct": {"model": "hcct"}})
    status, output = check()
    assert status == 0
    assert ("there is no GPU here for mri, pet, hier, hcct." in output) == (gpu_count() is None)
    monkeypatch.setenv("ALZFUSE_SCHEDULER", "tcp://127.0.0.1:1")
    assert "GPU" not in check()[1]
