"""A study without scans, whose stages run in this process."""

from contextlib import chdir
from functools import partial

import numpy as np

from alzfuse.core.files import write_csv, write_json
from alzfuse.core.settings import read_yaml
from alzfuse.study import layout as study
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
TO_STACK = [partial(train.main, group) for group in (*study.MODEL_GROUPS, "nested")]
TO_STACK += [fuse.main, stack.main]
TO_REPORT = [evaluate.main, uncertainty.main, report.main]


def logistic(*inputs):
    return {"model": "logistic", "features": list(inputs)}


def table_params():
    return read_yaml(preset_file("oasis1-cpu")) | {
        "data": {"format": "manifest", "inputs": ["marker"]},
        "folds": {"k": 3, "seeds": [7], "inner": 3},
        "branches": {"tab": logistic("marker"), "mri": logistic("age"), "pet": None, "hier": None},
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
    write_json(folder / study.PARAMS, table_params() | changes)
    return folder


def run_stages(folder, *groups):
    with chdir(folder):
        for stage in (stage for group in groups for stage in group):
            stage()
    return folder
