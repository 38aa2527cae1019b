"""dvc.yaml against the code: what a stage can run or read, it must declare."""

import ast
import json
import re
from pathlib import Path

import pytest

from alzfuse.core.code import CODE_ROOT, code_files, source_file
from alzfuse.core.settings import read_yaml
from tests.studies import CHECKOUT, copy_study, run

HEAVY = ("data/preprocessed", "data/qc", "data/models", "data/explained")


def expanded(name, stage):
    for item in stage.get("foreach", [""]):
        body = ast.literal_eval(repr(stage.get("do", stage)).replace("${item}", item))
        made = [*body.get("outs", []), *body.get("metrics", []), *body.get("plots", [])]
        outs = [out if isinstance(out, str) else next(iter(out)) for out in made]
        yield f"{name}@{item}".rstrip("@"), {"deps": [], "params": [], **body, "outs": outs}


STAGES = {
    name: stage
    for group in read_yaml(CHECKOUT / "dvc.yaml")["stages"].items()
    for name, stage in expanded(*group)
}
# `source` always runs, so it has nothing to declare.
CACHED = [name for name in STAGES if name != "source"]


def module_of(name):
    return STAGES[name]["cmd"].split()[3]


def covers(paths, path):
    return any(Path(path).is_relative_to(each) for each in paths)


def upstream(name):
    deps = STAGES[name]["deps"]
    direct = {other for other in STAGES if any(covers(STAGES[other]["outs"], dep) for dep in deps)}
    return direct.union(*map(upstream, direct))


@pytest.mark.parametrize("name", CACHED)
def test_all_code_that_a_stage_imports_is_a_dep(name):
    files = [file.relative_to(CODE_ROOT) for file in code_files(module_of(name))]
    assert source_file(module_of(name)).relative_to(CODE_ROOT) in files
    assert not [file for file in files if not covers(STAGES[name]["deps"], file)]


def test_every_dep_is_code_or_an_out_and_never_a_folder_of_other_outs():
    outs = {out for stage in STAGES.values() for out in stage["outs"]}
    for dep in {dep for stage in STAGES.values() for dep in stage["deps"]} - outs:
        assert dep.startswith(("alzfuse/", "stages/")) and (CHECKOUT / dep).exists(), dep


def test_no_out_touches_raw_data_and_only_the_pointer_and_metrics_are_in_git():
    outs = [out for stage in STAGES.values() for out in stage["outs"]]
    assert not covers(outs, "data/raw") and not any(covers(["data/raw"], out) for out in outs)
    for stage in read_yaml(CHECKOUT / "dvc.yaml")["stages"].values():
        for out in stage.get("do", stage).get("outs", []):
            path, in_git = (out, False) if isinstance(out, str) else (next(iter(out)), True)
            assert in_git == (path == "data/source.json" or path.startswith("metrics/"))


def test_whatever_follows_the_fusion_needs_no_volume_or_checkpoint():
    readers = {
        name
        for name, stage in STAGES.items()
        if any(key.partition(".")[0] == "fusion" for key in stage["params"])
    }
    following = readers | {name for name in STAGES if upstream(name) & readers}
    assert {"fuse", "stack", "evaluate", "report"} <= following
    assert not [dep for name in following for dep in STAGES[name]["deps"] if covers(HEAVY, dep)]


@pytest.fixture(scope="module")
def rerun(small_study, tmp_path_factory):
    return copy_study(small_study, tmp_path_factory.mktemp("graph") / "study")


@pytest.mark.parametrize("name", CACHED)
def test_the_params_and_files_that_a_stage_reads_are_declared(rerun, name):
    stage = STAGES[name]
    watch = Path(__file__).with_name("watch.py")
    output = run(rerun, "python", watch, *stage["cmd"].split()[3:], PYTHONPATH=str(rerun))
    read = json.loads(output.splitlines()[-1])

    # `synthetic` tells `preprocess` where the raw data is, and data/ingested changes with it.
    declared = [*stage["params"], *(["synthetic"] if name == "preprocess" else [])]
    assert not [
        key for key in read["params"] if not any(f"{key}.".startswith(f"{d}.") for d in declared)
    ]
    assert all(
        any(f"{key}.".startswith(f"{d}.") for key in read["params"]) for d in stage["params"]
    )
    allowed = [*stage["deps"], *stage["outs"], "params.yaml", "data/cache"]
    if name in ("ingest", "preprocess"):
        allowed.append("data/synthetic")
    files = [file for file in read["files"] if not re.search(r"\.py$|__pycache__", file)]
    assert not [file for file in files if not covers(allowed, file)]
