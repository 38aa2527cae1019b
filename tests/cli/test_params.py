import shutil
import subprocess
import sys
from copy import deepcopy
from functools import reduce

import pytest

from alzfuse.core.errors import InputError
from alzfuse.core.files import write_json
from alzfuse.core.settings import read_yaml
from alzfuse.imaging.settings import FeatureSettings
from alzfuse.study.folder import StudyFolder
from alzfuse.study.params import problems
from alzfuse.study.template import preset_file, preset_names
from tests.pipeline.test_graph import STAGES
from tests.studies import editing_params
from tests.table_study import (
    TO_FOLDS,
    TO_REPORT,
    TO_STACK,
    run_stages,
    table_params,
    write_table_study,
)


@pytest.fixture
def demo(tmp_path, monkeypatch):
    shutil.copyfile(preset_file("demo"), tmp_path / "params.yaml")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("preset", preset_names())
def test_every_preset_is_valid_without_loading_a_heavy_library(preset, demo):
    shutil.copyfile(preset_file(preset), "params.yaml")
    script = (
        "import sys; from alzfuse.study import folder, params; "
        "found = params.problems(folder.StudyFolder(), programs=False); "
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
        params["fusion"]["w_csf"] = 0.1
        params["baselines"]["../up"] = {"model": "logistic", "features": ["age"]}
        params["benchmark"] = {"net": "trifuse"}
        del params["features"]
    assert sorted(problems(StudyFolder())) == [
        "baselines: the name '../up' should be lower-case letters, digits and underscores",
        "benchmark.net: should be a mapping of keys to values, got 'trifuse'",
        "branches.pet.training: unknown key 'epoch': did you mean 'epochs'?",
        "features: is missing from params.yaml",
        "folds.k: should be greater than or equal to 2, got 1",
        "fusion.w_csf: there is no branch 'csf'. Delete it here, or correct it: "
        "choose from hier, mri, pet, tab",
        "fusoin: unknown key: did you mean 'fusion'?",
        "preprocess.register: should be 'torch', 'ants' or 'flirt', got 'spm'",
        "qc.limits: unknown measure 't1_fti': did you mean 't1_fit'?",
        "synthetic.effect: should be a number, got true",
    ]


def test_yaml_means_what_it_means_to_dvc(demo):
    (demo / "params.yaml").write_text("rate: 1e-4\nfeatures: {additions: no}\n")
    assert StudyFolder().param("rate") == 0.0001
    assert not StudyFolder().settings(FeatureSettings, "features").additions


@pytest.mark.parametrize("text", ["a: 1\na: 2\n", "a: [1\n", "", "- 1\n"])
def test_a_broken_file_is_named(demo, text):
    (demo / "params.yaml").write_text(text)
    with pytest.raises(InputError, match=r"params\.yaml"):
        problems(StudyFolder())


def test_missing_programs_are_reported_with_how_to_get_them(demo, monkeypatch):
    shutil.copyfile(preset_file("adni-paper"), "params.yaml")
    monkeypatch.setenv("PATH", str(demo))
    monkeypatch.setenv("FREESURFER_HOME", str(demo))
    extract, bias, register = problems(StudyFolder())
    assert (
        "preprocess.extract: synthstrip needs the program mri_synthstrip and the weights" in extract
    )
    assert bias.startswith("preprocess.bias: fast needs the program fast. Either install FSL")
    assert register.startswith("preprocess.register: flirt needs the program flirt")


def key_paths(params):
    for key, value in params.items():
        yield (key,)
        if isinstance(value, dict):
            yield from ((key, *rest) for rest in key_paths(value))


def write_without(params, path):
    """Returns whether `check` accepts what is left."""
    params = deepcopy(params)
    del reduce(dict.get, path[:-1], params)[path[-1]]
    write_json(StudyFolder().params_file, params)
    return not problems(StudyFolder(), programs=False)


@pytest.mark.parametrize("preset", preset_names())
def test_dvc_tracks_no_key_that_may_be_left_out(preset, demo):
    params = read_yaml(preset_file(preset))
    for key in {key for stage in STAGES.values() for key in stage["params"]}:
        assert not write_without(params, key.split(".")), key


@pytest.mark.slow
def test_a_study_runs_with_every_optional_key_left_out(demo):
    write_table_study(demo)
    required = ("data", "branches", "baselines", "synthetic")
    write_json(
        StudyFolder().params_file,
        {k: v if k in required else {} for k, v in table_params().items()},
    )
    with editing_params(demo) as params:
        params["folds"] = {"k": 2, "inner": 3}  # only to be quick
    assert not problems(StudyFolder())
    run_stages(demo, TO_FOLDS, TO_STACK, TO_REPORT)
    assert (demo / "metrics/report.html").exists()


@pytest.mark.slow
def test_whichever_key_is_left_out_params_that_pass_the_check_run(demo):
    write_table_study(demo)
    ran = []
    for path in key_paths(params := table_params()):
        # `check` finds a model's missing input in the data, and not in the params alone.
        if path != ("data", "inputs") and write_without(params, path):
            run_stages(demo, TO_FOLDS, TO_STACK, TO_REPORT)
            ran.append(".".join(path))
    assert {"fusion.soft_decision", "stack.anchors", "folds.seeds", "baselines.sex"} <= set(ran)


@pytest.mark.parametrize(
    ("primary", "found"),
    [
        (["fusoin", "tab"], ["evaluate.primary: no such model 'fusoin': did you mean 'fusion'?"]),
        (["meta_platt", "equal_without_pet"], []),
        (["baselines.meta", "off"], []),
    ],
)
def test_the_planned_comparison_is_checked_before_any_training(demo, primary, found):
    with editing_params(demo) as params:
        params["baselines"].update(off=None, meta={"model": "logistic", "features": ["age"]})
        params["evaluate"]["primary"] = primary
    assert problems(StudyFolder()) == found


def test_a_study_without_a_model_is_refused(demo):
    with editing_params(demo) as params:
        params.update(branches=dict.fromkeys(params["branches"]), baselines={"off": None})
        del params["evaluate"]["primary"]
    assert problems(StudyFolder()) == [
        "this study has no model: set a branch, a baseline or a benchmark entry"
    ]


def test_only_the_papers_presets_balance_folds_or_pool_visits():
    presets = {name: read_yaml(preset_file(name)) for name in preset_names()}
    assert [name for name, each in presets.items() if "balance" in each["folds"]] == ["oasis1"]
    pooling = [name for name, each in presets.items() if each["data"].get("visits") == "pooled"]
    assert pooling == ["adni-paper"]


def test_a_synthetic_cohort_too_small_for_its_folds_is_refused_before_it_is_made(demo):
    with editing_params(demo) as params:
        params["synthetic"]["subjects"] = 17
    (found,) = problems(StudyFolder())
    assert found.startswith("folds: k=3 with inner=3 needs 5 people in each class, but AD has 4")
