"""The contract and leakage suites under other targets, and with a third of PET missing."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from alzfuse.cohort.folds import FoldSettings, make_folds
from alzfuse.cohort.sources import Requirements
from alzfuse.core.errors import InputError
from alzfuse.evaluation.metrics import macro_auc
from alzfuse.evaluation.predictions import NOT_SCORED, class_numbers, probabilities_of
from alzfuse.models.collect import collect_predictions, collect_withheld
from alzfuse.models.crossval import cross_validate_here, narrow, planned_fits
from alzfuse.models.registry import parse_model
from alzfuse.models.voxel.ordinal import fit_ordinal, ordinal_probabilities
from alzfuse.testing.cohort import make_inputs
from alzfuse.testing.contract import check_on
from tests.models.people import RECIPES
from tests.models.test_contract import outcome, trained_longer

TARGETS = {"two": (2, True), "five": (5, True), "five_unordered": (5, False)}
QUICK = ("logistic", "xgboost", "sklearn", "tab", "voxel", "pet", "tabular_mlp")
NAMES = [pytest.param(name, marks=[pytest.mark.slow] * (name not in QUICK)) for name in RECIPES]


@pytest.fixture(scope="module", params=TARGETS)
def asked(request, tmp_path_factory):
    return make_inputs(tmp_path_factory.mktemp("people"), (), True, *TARGETS[request.param])


def without_a_third_of_pet(inputs):
    people, labels, classes, _ = inputs
    lacking = people.table.index[np.arange(len(people)) // len(classes) % 3 == 0]
    table = people.table.copy()
    table.loc[lacking, table.columns.str.startswith("pet.")] = np.nan
    pets = {subject: own for subject, own in people.scans["pet"].items() if subject not in lacking}
    people = replace(people, table=table, scans=people.scans | {"pet": pets}, optional=("pet",))
    facts = pd.DataFrame({"subject": labels.index, "label": labels.to_numpy(), "age": 70})
    has = pd.DataFrame({"pet": people.has("pet")}, table.index)
    return inputs._replace(people=people, folds=make_folds(facts, FoldSettings(k=3, inner=3), has))


@pytest.fixture(scope="module")
def partial(inputs):
    return without_a_third_of_pet(inputs)


def suits(name, people):
    """Whether the model serves this target. If it does not, it must say so."""
    if name != "hier" and (people.ordered or name != "ordinal_ensemble"):
        return True
    with pytest.raises(InputError, match=r"needs (three )?ordered classes"):
        narrow(people, parse_model(RECIPES[name], name), name)
    return False


@pytest.mark.parametrize("name", NAMES)
def test_every_model_keeps_the_contract_and_learns_under_any_target(name, asked, tmp_path):
    if suits(name, asked.people):
        check_on(parse_model(trained_longer(name), name), asked, tmp_path, min_auc=0.7)


def assert_nothing_of_the_held_out_is_seen(name, inputs, tmp_path):
    people, labels, classes, folds = inputs
    model, folds = parse_model(RECIPES[name], name), folds[folds["fold"] == 0]
    tested = folds.loc[folds["role"] == "test", "subject"]
    person = next(each for each in tested if each in people.scans["pet"])
    others = tested[tested != person]
    relabelled, table = labels.copy(), people.table.copy()
    relabelled[tested] = np.roll(labels[tested], 1)
    table.loc[others] = 50 - 10 * table.loc[others]
    # One of them loses their PET too, where a person may lack it.
    pets = {
        k: v for k, v in people.scans["pet"].items() if not people.optional or k != others.iloc[-1]
    }
    changed = replace(people, table=table, scans=people.scans | {"pet": pets})
    before = planned_fits(name, model, people, labels, classes, folds)
    after = planned_fits(name, model, changed, relabelled, classes, folds)
    for number, ((_, first), (_, second)) in enumerate(zip(before, after, strict=True)):
        results = outcome(first, tmp_path / f"a{number}"), outcome(second, tmp_path / f"b{number}")
        own = [each["probabilities"][each["subject"].index(person)] for each in results]
        assert own[0] == own[1] and len(own[0]) == len(classes)


@pytest.mark.parametrize("name", NAMES)
def test_no_model_sees_the_held_out_under_any_target(name, asked, tmp_path):
    if suits(name, asked.people):
        assert_nothing_of_the_held_out_is_seen(name, without_a_third_of_pet(asked), tmp_path)


@pytest.mark.parametrize("name", NAMES)
def test_no_model_sees_the_held_out_with_pet_missing(name, partial, tmp_path):
    assert_nothing_of_the_held_out_is_seen(name, partial, tmp_path)


def fitted(recipe, inputs, scratch):
    return cross_validate_here("model", parse_model(recipe, "model"), *inputs, scratch)


@pytest.mark.parametrize(
    ("recipe", "answers_all"),
    [
        (RECIPES["tab"], True),
        (RECIPES["voxel"], True),
        (RECIPES["voxel_pet"], False),
        (RECIPES["logistic"], False),  # it reads nothing else but age
        (RECIPES["xgboost"], True),
        (RECIPES["xgboost"] | {"needs": "pet"}, False),
    ],
)
def test_a_model_answers_for_whoever_has_what_it_needs(recipe, answers_all, partial, tmp_path):
    people, labels, classes, _ = partial
    table = collect_predictions(fitted(recipe, partial, tmp_path), labels, classes)
    table = table.set_index("subject").loc[labels.index]
    scored = (table["decision"] != NOT_SCORED).to_numpy()
    assert (scored == (people.has("pet") | answers_all)).all()
    assert (np.isnan(probabilities_of(table)).all(1) == ~scored).all()
    assert macro_auc(class_numbers(labels, classes)[scored], probabilities_of(table)[scored]) > 0.65


def test_a_model_that_needs_plasma_is_never_asked_to_do_without(tmp_path):
    recipe = {
        "model": "sklearn",
        "estimator": "sklearn.linear_model.LogisticRegression",
        "features": ["plasma.*"],
        "impute": False,
        "needs": "plasma",
    }
    people, labels, classes, _ = inputs = make_inputs(tmp_path, scans=False)
    table = collect_predictions(fitted(recipe, inputs, tmp_path), labels, classes)
    decisions = table.set_index("subject").loc[labels.index, "decision"]
    assert ((decisions != NOT_SCORED) == people.has("plasma")).all()


def test_each_person_gets_the_model_of_a_study_of_what_they_have(partial, tmp_path):
    people, labels, classes, _ = partial
    has = pd.Series(people.has("pet"), labels.index)
    plasma, both = (
        {"model": "logistic", "features": f} for f in (["plasma.*"], ["pet.*", "plasma.*"])
    )
    fits = fitted(both, partial, tmp_path / "kept")
    complete = partial._replace(people=people.take(has.to_numpy()))
    kept, dropped, no_pet = (
        collect_predictions(each, labels, classes).set_index("subject").sort_index()
        for each in (
            fits,
            fitted(both, complete, tmp_path / "a"),
            fitted(plasma, partial, tmp_path / "b"),
        )
    )
    pd.testing.assert_frame_equal(kept[has], dropped[has])
    pd.testing.assert_frame_equal(kept[~has], no_pet[~has])
    withheld = (
        collect_withheld(fits, labels, classes).set_index(["without", "subject"]).sort_index()
    )
    assert set(withheld.index.levels[0]) == {"pet", "plasma", "pet plasma"}
    pd.testing.assert_frame_equal(withheld.loc["pet"], no_pet)


def test_too_few_people_with_a_scan_are_named(partial, tmp_path):
    people, labels, *_ = partial
    pets = {subject: own for subject, own in people.scans["pet"].items() if labels[subject] != "AD"}
    inputs = partial._replace(people=replace(people, scans=people.scans | {"pet": pets}))
    with pytest.raises(InputError, match="trains on people with PET, and too few of those are AD"):
        fitted(RECIPES["logistic"], inputs, tmp_path)


def test_pet_is_lost_with_the_t1():
    both = Requirements(reads=("t1", "pet", "plasma"), optional=("t1", "pet", "plasma"))
    assert both.reduced() == [(), ("pet",), ("t1", "pet")]
    assert both.lacking({"pet", "plasma"}) == ("t1", "pet")
    assert Requirements(reads=("pet", "plasma")).lacking({"t1", "plasma"}) is None


@pytest.mark.parametrize("classes", [2, 5])
def test_the_ordinal_fit_agrees_with_statsmodels(classes):
    from statsmodels.miscmodels.ordinal_model import OrderedModel

    random = np.random.default_rng(0)
    values = random.normal(size=(400, 2))
    labels = pd.qcut(values @ [1.5, -0.5] + random.logistic(size=400), classes, labels=False)
    ours = ordinal_probabilities(fit_ordinal(values, labels, np.ones(400), c=1e9), values)
    theirs = OrderedModel(labels, values, distr="logit").fit(method="bfgs", disp=False).predict()
    assert ours == pytest.approx(theirs, abs=2e-3)
