"""A made-up study of tables alone, which goes through every stage in seconds."""

import hashlib
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd

from alzfuse.core.entry import entry_key, entry_parts
from alzfuse.core.files import file_digest
from tests.studies import commit, editing_params, run

SUBJECTS = [f"QZX{number:04}" for number in range(60)]


def write_download(folder):
    random = np.random.default_rng(0)
    stage = np.arange(len(SUBJECTS)) % 3
    columns = {
        "subject": SUBJECTS,
        "label": np.array(["CN", "MCI", "AD"])[stage],
        "age": random.normal(70 + 2 * stage, 5).round(1),
        "sex": random.choice(["F", "M"], len(stage)),
        "plasma.ptau217": random.lognormal(0.5 * stage, 0.5).round(3),
    }
    folder.mkdir()
    pd.DataFrame(columns).to_csv(folder / "manifest.csv", index=False)
    return folder


def start_table_study(study, download, alzfuse="alzfuse"):
    run(study.parent, alzfuse, "init", study, "--preset", "oasis1-cpu", "--data", download)
    with editing_params(study) as params:
        params["data"] = {"format": "manifest"}
        params["folds"] = {"k": 3, "seeds": [7], "inner": 2}
        params["branches"]["tab"] = {"model": "logistic", "features": ["age", "plasma.ptau217"]}
        params["branches"]["mri"] = {"model": "logistic", "features": ["age", "sex"]}
        params["baselines"] = {"age": {"model": "logistic", "features": ["age"]}}
        params["evaluate"]["replicates"] = 200
    commit(study)
    return study


def clone(study, target):
    run(study, "git", "clone", study, target)
    run(target, "git", "config", "user.name", "alzfuse")
    run(target, "git", "config", "user.email", "alzfuse@localhost")
    return target


def clone_before_results(study, target):
    run(clone(study, target), "git", "reset", "--hard", "HEAD~")
    (target / "data").mkdir(exist_ok=True)
    (target / "data/raw").symlink_to((study / "data/raw").resolve())
    return target


def offline(study):
    """Settings under which any use of the network fails, and is logged beside the study."""
    guard = Path(__file__).with_name("offline")
    return {"PYTHONPATH": str(guard), "NETWORK_LOG": str(study.with_name("network.log"))}


def forget(study, manifests):
    """Remove published items, from our cache too, and keep DVC from restoring them."""
    for manifest in list(manifests):
        md5 = hashlib.md5(manifest.read_bytes()).hexdigest()
        (study / ".dvc/cache/files/md5" / md5[:2] / md5[2:]).unlink()
        for key in (entry_key(manifest.parent), *entry_parts(manifest.parent)):
            shutil.rmtree(study / "data/cache" / key[:2] / key)
        shutil.rmtree(manifest.parent)


def results(study):
    """The lock holds the digest of every out and metric."""
    return (study / "dvc.lock").read_text()


def computed(output, what="fits"):
    return sum(map(int, re.findall(rf"^{what}: (\d+) computed", output, re.MULTILINE)))


def finished_items(study):
    """Each cache entry's time, which a second computation would change."""
    manifests = (study / "data/cache").glob(f"*/{'?' * 32}/entry.json")
    return {file.parent.name: file.parent.stat().st_mtime_ns for file in manifests}


def contents(folder):
    return {path: path.is_file() and file_digest(path) for path in folder.rglob("*")}


def metric_file(study, name):
    return json.loads((study / "metrics" / name).read_text())
