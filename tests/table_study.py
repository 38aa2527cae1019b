"""A study without scans, whose stages run in this process."""

from functools import partial

import numpy as np

from alzfuse.core.files import write_csv, write_json
from alzfuse.core.settings import read_yaml
from alzfuse.study.folder import MODEL_GROUPS, StudyFolder
from alzfuse.study.pin import write_pin
from alzfuse.study.template import preset_file
from stages import (
    evaluate,
    features,
    folds,
    fuse,
    ingest,
    preprocess,
    report,
    stack,
    train,
    uncertainty,
)
from tests.evaluation.made_up import made_up_people

TO_FOLDS = [stage.main for stage in (ingest, preprocess, features, folds)]
TO_STACK = [partial(train.main, group=group) for group in MODEL_GROUPS]
TO_STACK += [fuse.main, stack.main]
TO_REPORT = [evaluate.main, uncertainty.main, report.main]


def logistic(*inputs):
    return {"model": "logistic", "features": list(inputs)}


def table_params():
    return read_yaml(preset_file("oasis1-cpu")) | {
        "data": {"format": "manifest", "inputs": ["marker"]},
        "folds": {"k": 3, "seeds": [7], "inner": 3},
        "branches": {"tab": logistic("marker"), "mri": logistic("age"), "pet": None},
        "fusion": {"w_tab": 0.5, "w_mri": 0.5, "soft_decision": {"confidence": 0.8}},
        "baselines": {"sex": logistic("sex")},
        "stack": {"anchors": {"tabular": {"tab": 1}}, "lambdas": [0.1], "meta_c": [0.1]},
        "evaluate": {"primary": ["meta", "tab"], "replicates": 100},
    }


def write_table_study(folder, count=90, **changes):
    people = made_up_people(count)
    people["marker"] = people["cdr"] + np.random.default_rng(1).normal(0, 0.5, count)
    write_csv(
        folder / "data/raw/manifest.csv", people[["subject", "label", "age", "sex", "marker"]]
    )
    study = StudyFolder(folder)
    write_json(study.params_file, table_params() | changes)
    write_pin(study.pin)
    return folder


def run_stages(folder, *groups):
    for stage in (stage for group in groups for stage in group):
        stage(StudyFolder(folder))
    return folder
