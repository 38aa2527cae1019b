"""Made-up predictions, and a study folder that holds what the upstream stages would leave."""

import numpy as np
import pandas as pd
from scipy.special import softmax

from alzfuse.cohort.cohort import Cohort, Description, Scan
from alzfuse.cohort.flow import summarise
from alzfuse.core.files import write_json
from alzfuse.evaluation.predictions import empty_table, prediction_table, write_predictions
from alzfuse.papers.published import published

CLASSES = ("CN", "MCI", "AD")
BRANCHES = {"tab": 1.1, "mri": 0.7, "pet": 0.9, "hier": 0.9}
READS = {"tab": ["t1", "plasma"], "mri": ["t1"], "pet": ["pet"], "hier": ["pet", "plasma"]}
READS |= {"biomarkers": ["pet", "plasma"], "voxels": ["t1"]}


def made_up_people(count, seed=0):
    random = np.random.default_rng(seed)
    stage = random.permutation(np.searchsorted([0.58, 0.89], np.arange(count) / count))
    suvr = 1.15 + 0.2 * stage + random.normal(0, 0.12, count)
    later = np.array(CLASSES, object)[np.minimum(stage + (random.random(count) < 0.3), 2)]
    subjects = [f"person-{number:04}" for number in range(count)]
    return pd.DataFrame(
        {
            "subject": subjects,
            "visit": subjects,
            "label": np.array(CLASSES)[stage],
            "age": random.normal(73 + stage, 7).round(1),
            "sex": random.choice(["F", "M"], count),
            "site": [f"{site:03}" for site in random.geometric(0.15, count)],
            "plasma.ptau217": np.where(random.random(count) < 0.2, np.nan, suvr / 4),
            "mmse": (29 - 3 * stage + random.normal(0, 1, count)).round(),
            "cdr": stage / 2,
            "later_label": np.where(random.random(count) < 0.2, None, later),
            "berkeley_suvr": suvr,
            "meta_temporal_suvr": 0.9 * suvr + 0.1 + random.normal(0, 0.03, count),
        }
    )


def made_up_tables(people, strengths, k=5, repeats=1, seed=0):
    """A table per model. Each sees the stage through noise, part of which all models share."""
    random = np.random.default_rng(seed)
    stage = pd.Index(CLASSES).get_indexer(people["label"])
    places = []
    for repeat in range(repeats):
        fold = np.argsort(np.lexsort([random.random(len(stage)), stage])) % k
        places.append(people[["subject", "label"]].assign(repeat=repeat, fold=fold))
    places = pd.concat(places)
    shared = random.normal(0, 0.6, len(stage))
    tables = {}
    for name, strength in strengths.items():
        seen = np.tile(strength * stage + shared + random.normal(0, 0.75, len(stage)), repeats)
        seen += random.normal(0, 0.25, len(seen))
        distance = seen[:, None] - strength * np.arange(3)
        probabilities = softmax(np.log([0.45, 0.35, 0.2]) - distance**2 / 2, axis=1)
        tables[name] = prediction_table(
            name, places, CLASSES, probabilities, probabilities.argmax(1)
        )
    return tables


def write_study(
    folder, count=90, branches=BRANCHES, baselines=None, benchmark=None, source="adni", **folds
):
    everyone = made_up_people(count + 2)
    people = everyone[:count]
    baselines = {"age": 0.15} if baselines is None else baselines
    groups = {"branches": branches, "baselines": baselines, "benchmark": benchmark or {}}
    tables = made_up_tables(people, branches | baselines | groups["benchmark"], **folds)
    for group, models in groups.items():
        rows = [tables[name] for name in models] or [empty_table(CLASSES)]
        write_predictions(folder / f"data/predictions/{group}.csv", pd.concat(rows))
        if group == "branches":
            withheld = pd.concat(rows).assign(without="plasma")
            write_predictions(folder / "data/predictions/withheld.csv", withheld)
        records = {name: _records(name, tables[name]) for name in models}
        write_json(folder / f"data/diagnostics/{group}.json", records)
    write_predictions(folder / "data/predictions/nested.csv", empty_table(CLASSES))
    description = Description(
        format=source, classes=CLASSES, inputs=("plasma.ptau217",), synthetic=True
    )
    scan = Scan(
        files=("scan.nii",), geometry="oasis-t88-masked" if source == "oasis1" else "header"
    )
    cohort = Cohort(
        description, everyone, {visit: {"t1": scan, "pet": scan} for visit in everyone["visit"]}
    )
    cohort = cohort.without(dict.fromkeys(everyone["visit"][count:], "failed quality control"))
    cohort.save(folder / "data/cohort")
    write_json(folder / "metrics/cohort.json", summarise(cohort))
    entries = {
        group: {name: _entry(group, name) for name in models} for group, models in groups.items()
    }
    params = {
        "preprocess": {},
        "folds": {"k": folds.get("k", 5), "seeds": list(range(folds.get("repeats", 1)))},
        "branches": dict.fromkeys(BRANCHES) | entries["branches"],
        "baselines": entries["baselines"],
        "benchmark": entries["benchmark"],
        "fusion": {"soft_decision": {}},
        "stack": {"lambdas": [0, 1], "meta_c": [0.1]} if count < 200 else {},
        "uncertainty": {},
        "evaluate": {"primary": ["fusion", "tab"], "replicates": 100 if count < 200 else 2000},
    }
    write_json(folder / "params.yaml", params)


def _entry(group, name):
    """A model with the name of a paper's row is of that kind, and declares it."""
    row, rows = f"{'fusion' if group == 'branches' else 'benchmark'}.{name}", published()["rows"]
    return rows[row] | {"paper": row} if row in rows else {"model": "logistic"}


def _records(name, table):
    records = []
    for (repeat, fold), rows in table.groupby(["repeat", "fold"]):
        record = {"repeat": int(repeat), "fold": int(fold), "reads": READS.get(name, [])}
        record["voxels"] = name in ("mri", "pet", "hier", "voxels")
        if name == "tab":
            record["selected_features"] = ["pet.left_amygdala.p90", "pet.left_amygdala.mean"]
            record["selected_features"] += ["mri.left_hippocampus.mean"] * int(fold % 2 == 0)
        if name in ("mri", "pet", "hier"):
            epochs = np.arange(1, 21 + fold)
            history = {"best_epoch": 10, "losses": list(1 / epochs), "scores": list(np.log(epochs))}
            record["histories"] = [history] * (2 if name == "hier" else 1)
        if name == "hier":
            record["meta_priors"] = [0.4, 0.25]
            record["scores"] = {"subject": list(rows["subject"])}
            for source in ("pet", "plasma", "average", "meta"):
                record["scores"][f"stage1_{source}"] = list(1 - rows["p_CN"])
                record["scores"][f"stage2_{source}"] = list(rows["p_AD"])
        records.append(record)
    return records
