"""One suite for every model."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from alzfuse.core.cache import Cache
from alzfuse.core.errors import InputError
from alzfuse.evaluation.metrics import macro_auc
from alzfuse.evaluation.predictions import class_numbers, probabilities_of
from alzfuse.models.collect import collect_predictions
from alzfuse.models.crossval import cross_validate, fold_tasks, narrow
from alzfuse.models.fit import predict
from alzfuse.models.registry import MODELS, parse_model
from alzfuse.testing.contract import check_on
from tests.models.people import RECIPES

every_model = pytest.mark.parametrize("name", RECIPES)
# `check_on` fits three times, which takes too long for the others.
QUICK = ("logistic", "xgboost", "sklearn", "torch")


def first_fold(name, people, labels, classes, folds, recipe=None):
    """The runner's own task for the first fold."""
    model = parse_model(recipe or RECIPES[name], name)
    return next(fold_tasks(model, narrow(people, model, name), labels, classes, folds))[1]


def outcome(task, folder):
    """Computed afresh, past the cache."""
    folder.mkdir()
    task.function(folder, *task.arguments)
    return pd.read_json(folder / "held_out.json", typ="series", precise_float=True)


def held_out(folds):
    return folds.query("fold == 0 and role == 'test'")["subject"].tolist()


def test_every_registered_model_is_in_the_suite():
    assert {recipe["model"] for recipe in RECIPES.values()} == set(MODELS)


@every_model
def test_a_prediction_ignores_held_out_labels_and_the_other_held_out_people(name, inputs, tmp_path):
    people, labels, classes, folds = inputs
    before = outcome(first_fold(name, *inputs), tmp_path / "before")

    person, *others = held_out(folds)
    relabelled = labels.copy()
    relabelled[held_out(folds)] = labels[held_out(folds)].map(
        {"CN": "AD", "MCI": "CN", "AD": "MCI"}
    )
    table = people.table.copy()
    table.loc[others] = 50 - 10 * table.loc[others]
    table.loc[others[0]] = np.nan
    scans = {m: {**own, **dict.fromkeys(others, own["s02"] * 2)} for m, own in people.scans.items()}
    changed = replace(people, table=table, scans=scans)
    after = outcome(first_fold(name, changed, relabelled, classes, folds), tmp_path / "after")

    assert before["subject"][0] == person
    assert after["probabilities"][0] == before["probabilities"][0]
    assert after["decisions"][0] == before["decisions"][0]
    assert after["probabilities"][1:] != before["probabilities"][1:]
    assert np.allclose(np.sum(after["probabilities"], axis=1), 1)
    assert np.min(after["probabilities"]) >= 0

    files = [file for file in (tmp_path / "before/model").rglob("*") if file.is_file()]
    assert {file.suffix for file in files} <= {
        ".safetensors",
        ".json",
        *[".skops"] * (name == "sklearn"),
    }
    for file in files:
        twin = tmp_path / "after" / file.relative_to(tmp_path / "before")
        assert file.read_bytes() == twin.read_bytes()

    model, _, unlabelled = first_fold(name, *inputs).arguments
    alone = predict(model, unlabelled.take(np.array([0])), tmp_path / "before/model")
    assert alone.probabilities[0] == pytest.approx(before["probabilities"][0], abs=1e-12)


def trained_longer(name):
    recipe = dict(RECIPES[name])
    if "training" in recipe:
        epochs = 8 if name == "hier" else 25
        recipe["training"] = recipe["training"] | {
            "epochs": epochs,
            "patience": 25,
            "augment": None,
        }
    return recipe


@pytest.mark.parametrize("name", QUICK)
def test_passes_the_checks_that_users_get_and_learns_a_planted_signal(name, inputs, tmp_path):
    check_on(parse_model(trained_longer(name), name), inputs, tmp_path, min_auc=0.85)


@pytest.mark.parametrize("name", [name for name in RECIPES if name not in QUICK])
def test_learns_a_planted_signal(name, inputs, tmp_path):
    _, labels, classes, folds = inputs
    result = outcome(first_fold(name, *inputs, trained_longer(name)), tmp_path / "fit")
    truth = class_numbers(labels[held_out(folds)], classes)
    assert macro_auc(truth, np.array(result["probabilities"])) > 0.85


def test_results_do_not_depend_on_the_workers_and_a_new_model_fits_alone(
    inputs, tmp_path, monkeypatch, capsys
):
    people, labels, classes, folds = inputs
    models = {name: parse_model(RECIPES[name], name) for name in ("logistic", "tab")}
    tables = []
    for workers in ("1", "2"):
        monkeypatch.setenv("ALZFUSE_WORKERS", workers)
        people = replace(people, cache=Cache(tmp_path / workers))
        tables.append(
            collect_predictions(cross_validate(models, people, *inputs[1:]), labels, classes)
        )
    pd.testing.assert_frame_equal(*tables, check_exact=True)
    assert (
        tables[0].groupby("model")["subject"].apply(sorted).map(list(labels.index).__eq__)
    ).all()
    assert np.allclose(probabilities_of(tables[0]).sum(1), 1)

    capsys.readouterr()
    models["age"] = parse_model({"model": "logistic", "features": ["age"]}, "age")
    cross_validate(models, people, labels, classes, folds)
    assert "fits: 3 computed, 6 reused" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        (
            {"model": "logistic", "features": ["agee"]},
            "m: this study has no input 'agee': did you mean 'age'",
        ),
        ({"model": "logistic", "features": ["MMSE"]}, "'MMSE' cannot be an input"),
        ({"model": "logistic", "features": ["label"]}, "'label' cannot be an input"),
        ({"model": "tabular_search", "regions": ["mri.*"]}, r"no input 'mri\.\*'"),
        ({"model": "tabular_search", "qc": ["age"]}, "qc is set, but no ablation has it"),
        (
            {"model": "densenet3d", "loss": {"name": "weighted_ce", "gamma": 3}},
            "gamma would have no effect",
        ),
        (
            {"model": "voxel", "regions": {"own": ["left_hipocampus"]}},
            "m: no atlas region matches 'left_hipocampus': did you mean 'left_hippocampus'",
        ),
        ({"model": "xgbost"}, "m.model: unknown model 'xgbost': did you mean 'xgboost'"),
        ({"model": "densenet3d", "shape": [16, 16, 16]}, "4 blocks need a shape of at least 32"),
        (
            {"model": "densenet3d", "training": {"epochs": 0}},
            "m.training.epochs: should be greater",
        ),
    ],
)
def test_a_wrong_recipe_is_named(recipe, message, inputs):
    with pytest.raises(InputError, match=message):
        narrow(inputs[0], parse_model(recipe, "m"), "m")


def test_a_missing_modality_is_named(inputs):
    without_pet = replace(inputs[0], scans={"t1": inputs[0].scans["t1"]})
    with pytest.raises(InputError, match="pet: needs PET scans"):
        narrow(without_pet, parse_model(RECIPES["pet"], "pet"), "pet")


@pytest.mark.parametrize("name", ["tab", "hier"])
def test_the_branches_run_in_a_study_without_plasma(name, inputs, tmp_path):
    people = replace(inputs[0], table=inputs[0].table.drop(columns="plasma.ptau217"))
    result = outcome(first_fold(name, people, *inputs[1:]), tmp_path / "fit")
    assert np.allclose(np.sum(result["probabilities"], axis=1), 1)


def test_held_out_peoples_later_visits_reach_no_fit_or_prediction(inputs):
    people, *rest = inputs
    tested = held_out(rest[-1])

    def key(subjects):
        later = {m: dict.fromkeys(subjects, own["s02"]) for m, own in people.scans.items()}
        task = first_fold("pet", replace(people, later=later), *rest)
        assert {len(scans) for scans in task.arguments[2].with_later().scans["pet"].values()} == {1}
        return task.key

    trained = people.table.index.difference(tested)[0]
    assert key([]) == key(tested) != key([trained])


def test_later_visits_follow_the_scored_ones_and_stay_with_their_person(inputs):
    some = inputs[0].take(np.array([4, 1]))
    assert {subject: len(scans) for subject, scans in some.scans["t1"].items()} == {
        "s04": 1,
        "s01": 1,
    }
    assert some.with_later().scans["t1"] == {
        "s04": (*some.scans["t1"]["s04"], *inputs[0].later["t1"]["s04"]),
        "s01": some.scans["t1"]["s01"],
    }


def test_later_visits_train_a_network_but_do_not_choose_its_checkpoint(inputs, tmp_path):
    people, *rest = inputs
    roles = rest[-1].query("fold == 0").groupby("role")["subject"]

    def fitted(role):
        subjects = roles.get_group(role)
        later = {"pet": dict.fromkeys(subjects, people.scans["pet"]["s02"])}
        result = outcome(first_fold("pet", replace(people, later=later), *rest), tmp_path / role)
        return result["probabilities"], (tmp_path / role / "diagnostics.json").read_text()

    assert fitted("test") == fitted("validation") != fitted("train")
