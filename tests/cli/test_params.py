import shutil
import subprocess
import sys

import pytest

from alzfuse.cli import study
from alzfuse.cli.params import problems
from alzfuse.cli.pipeline import preset_file, preset_names
from alzfuse.core.errors import InputError
from alzfuse.imaging.settings import FeatureSettings
from tests.studies import editing_params


@pytest.fixture
def demo(tmp_path, monkeypatch):
    shutil.copyfile(preset_file("demo"), tmp_path / "params.yaml")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("preset", preset_names())
def test_every_preset_is_valid_without_loading_a_heavy_library(preset, demo):
    shutil.copyfile(preset_file(preset), "params.yaml")
    script = (
        "import sys; from alzfuse.cli.params import problems; found = problems(programs=False); "
        "print(found, {'torch', 'sklearn', 'ants', 'xgboost'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[] set()\n"


def test_all_problems_come_at_once_and_each_names_its_key(demo):
    with editing_params(demo) as params:
        params["folds"]["k"] = 1
        params["fusoin"] = {}
        params["preprocess"]["register"] = "spm"
        params["qc"]["limits"] = {"t1_fti": [0, 1]}
        params["synthetic"]["effect"] = True
        params["branches"]["pet"]["training"]["epoch"] = 3
        params["branches"]["csf"] = None
        params["baselines"]["../up"] = {"model": "logistic", "features": ["age"]}
        params["benchmark"] = {"net": "trifuse"}
        del params["features"]
    assert sorted(problems()) == [
        "baselines: the name '../up' should be lower-case letters, digits and underscores",
        "benchmark.net: should be a mapping of keys to values, got 'trifuse'",
        "branches.csf: unknown key: choose from hier, mri, pet, tab",
        "branches.pet.training: unknown key 'epoch': did you mean 'epochs'?",
        "features: is missing from params.yaml",
        "folds.k: should be greater than or equal to 2, got 1",
        "fusoin: unknown key: did you mean 'fusion'?",
        "preprocess.register: should be 'torch', 'ants' or 'flirt', got 'spm'",
        "qc.limits: unknown measure 't1_fti': did you mean 't1_fit'?",
        "synthetic.effect: should be a number, got true",
    ]


def test_yaml_means_what_it_means_to_dvc(demo):
    (demo / "params.yaml").write_text("rate: 1e-4\nfeatures: {additions: no}\n")
    assert study.param("rate") == 0.0001
    assert not study.read_settings(FeatureSettings, "features").additions


@pytest.mark.parametrize("text", ["a: 1\na: 2\n", "a: [1\n", "", "- 1\n"])
def test_a_broken_file_is_named(demo, text):
    (demo / "params.yaml").write_text(text)
    with pytest.raises(InputError, match=r"params\.yaml"):
        problems()


def test_missing_programs_are_reported_with_how_to_get_them(demo, monkeypatch):
    shutil.copyfile(preset_file("adni-paper"), "params.yaml")
    monkeypatch.setenv("PATH", str(demo))
    monkeypatch.setenv("FREESURFER_HOME", str(demo))
    extract, bias, register = problems()
    assert (
        "preprocess.extract: synthstrip needs the program mri_synthstrip and the weights" in extract
    )
    assert bias.startswith("preprocess.bias: fast needs the program fast. Either install FSL")
    assert register.startswith("preprocess.register: flirt needs the program flirt")
