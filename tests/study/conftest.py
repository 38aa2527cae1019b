import shutil

import pytest
from filelock import FileLock

from tests.pipeline.tables import write_download
from tests.studies import CHECKOUT, commit, editing_params, run

OWN_BRANCHES = {
    "svm": {
        "model": "sklearn",
        "estimator": "sklearn.svm.SVC",
        "options": {"kernel": "linear", "class_weight": "balanced"},
        "features": ["plasma.*", "age"],
    },
    "net": {
        "model": "torch",
        "network": "plugins.net:small",
        "features": ["plasma.*", "age"],
        "training": {"epochs": 30},
    },
    "mine": {"model": "plugins.centroids:NearestCentroid"},
}


def add_own_branches(study):
    shutil.copytree(CHECKOUT / "examples/plugins", study / "plugins")
    with editing_params(study) as params:
        params["branches"].update(OWN_BRANCHES)
        params["fusion"].update(w_svm=0.25, w_net=0.25, w_mine=0.25)


def start_own_study(study, download, alzfuse="alzfuse"):
    """A study of tables, as `init` chooses it, with three models of the user's."""
    run(study.parent, alzfuse, "init", study, "--data", download)
    add_own_branches(study)
    with editing_params(study) as params:
        params["folds"] = {"k": 3, "seeds": [7], "inner": 2}
        params["branches"]["off"] = None
        params["stack"] = {"anchors": {"tabular": {"tab": 1}}, "lambdas": [0.1], "meta_c": [0.1]}
        params["evaluate"]["replicates"] = 200
    return study


@pytest.fixture(scope="session")
def own_study(tmp_path_factory):
    """That study, finished and committed, and shared by all workers. Never change it."""
    base = tmp_path_factory.getbasetemp()
    shared = (base.parent if base.name.startswith("popen-") else base) / "own"
    with FileLock(f"{shared}.lock"):
        if not shared.exists():
            shared.mkdir()
            study = start_own_study(shared / "study", write_download(shared / "download"))
            run(study, "dvc", "repro")
            commit(study)
    return shared / "study"
