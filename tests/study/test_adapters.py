"""scikit-learn's estimators and torch's modules, as params name them."""

import pickle

import numpy as np
import pytest
import torch
from sklearn.utils import all_estimators

from alzfuse import InputError
from alzfuse.models.adapters.estimator import ESTIMATOR_FILE, untrusted_types
from alzfuse.models.adapters.objects import as_model
from alzfuse.models.crossval import fold_tasks, narrow
from alzfuse.models.fit import fit_and_predict
from alzfuse.models.training_rows import ATTRIBUTES, training_rows_in
from alzfuse.testing import check_model
from alzfuse.testing.cohort import make_inputs

FEATURES = ["plasma.*", "pet.*", "age"]
SVC, PCA, TREE = (
    "sklearn.svm.SVC",
    "sklearn.decomposition.PCA",
    "sklearn.tree.DecisionTreeClassifier",
)


def fitted(folder, **params):
    people, *rest = make_inputs(folder, scans=False)
    model = as_model(params, FEATURES)
    _, task = next(fold_tasks(model, narrow(people, model, "m"), *rest))
    fit_and_predict(folder, *task.arguments)
    return model, folder / "model", people.table


def squaring():
    from sklearn.naive_bayes import GaussianNB
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    return make_pipeline(FunctionTransformer(square), GaussianNB())


def square(values):
    return values**2


@pytest.mark.parametrize(
    ("estimator", "options", "keeps_rows"),
    [
        ([PCA, SVC], {"pca__n_components": 2, "svc__C": 3}, True),
        ("sklearn.neighbors.KNeighborsClassifier", {}, True),
        ("sklearn.svm.LinearSVC", {"class_weight": {0: 1, 1: 2, 2: 1}}, False),
        ("sklearn.ensemble:BaggingClassifier", {"estimator": {"estimator": TREE}}, False),
        (
            ["sklearn.feature_selection.SelectKBest", "sklearn.ensemble.RandomForestClassifier"],
            {"selectkbest__k": 3, "randomforestclassifier__n_estimators": 10},
            False,
        ),
    ],
)
def test_an_estimator_is_stored_without_pickle_and_needs_no_consent(
    estimator, options, keeps_rows, tmp_path
):
    model, folder, table = fitted(tmp_path, model="sklearn", estimator=estimator, options=options)
    assert {file.suffix for file in folder.iterdir()} == {".skops", ".json", ".safetensors"}
    assert model.code_to_trust() == untrusted_types(folder) == []
    assert bool(training_rows_in(folder.iterdir(), table)) == keeps_rows
    assert as_model(model.model_dump(mode="json"), None).model_dump() == model.model_dump()


def test_an_estimator_with_other_code_needs_consent(tmp_path):
    path = f"{__name__}:squaring"
    model, folder, _ = fitted(tmp_path, model="sklearn", estimator=path)
    assert model.code_to_trust() == [path]
    assert untrusted_types(folder) == [f"{__name__}.square"]
    (folder / ESTIMATOR_FILE).write_bytes(b"no archive")
    with pytest.raises(InputError, match="holds no readable estimator"):
        untrusted_types(folder)


def test_another_librarys_estimator_keeps_the_contract():
    params = {"model": "sklearn", "estimator": "xgboost.XGBClassifier", "options": {"max_depth": 2}}
    check_model(params, FEATURES, min_auc=0.8)


def holds_rows(thing, values):
    if isinstance(thing, np.ndarray) and thing.dtype.kind == "f":
        return np.isin(values, thing).mean() > 0.1
    parts = thing if isinstance(thing, list | tuple) else getattr(thing, "__dict__", {}).values()
    return any(holds_rows(each, values) for each in parts if not isinstance(each, type))


@pytest.mark.filterwarnings("ignore")
def test_every_classifier_of_scikit_learn_that_keeps_rows_is_known_by_an_attribute():
    values, labels = np.random.default_rng(0).random((30, 3)), np.arange(30) % 3
    keeping = []
    for name, kind in all_estimators("classifier"):
        if name.startswith(("Logistic", "Hist", "Gradient", "MLP")):  # slow, and plainly keep none
            continue
        try:
            estimator = kind().fit(values, labels)
        except (TypeError, ValueError):  # it needs arguments, or another kind of target
            continue
        if holds_rows(estimator, values):
            keeping.append(name)
            assert any(each.encode() in pickle.dumps(estimator) for each in ATTRIBUTES), name
    assert {"SVC", "KNeighborsClassifier", "GaussianProcessClassifier"} <= set(keeping)


class Tied(torch.nn.Module):
    """Lazy layers, shared weights, and both kinds of input."""

    def __init__(self, classes):
        super().__init__()
        self.convolution, self.head = torch.nn.Conv3d(1, 2, 3), torch.nn.LazyLinear(classes)
        self.again = self.convolution

    def forward(self, volumes, table):
        return self.head(torch.cat([self.again(volumes).mean((2, 3, 4)), table], 1))


def test_a_network_of_volumes_and_features_keeps_the_contract():
    params = {
        "model": "torch",
        "network": f"{__name__}:Tied",
        "modality": "pet",
        "shape": [8, 8, 8],
    }
    check_model(params | {"training": {"epochs": 2}}, ["age"])


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"estimator": "SVC"}, "should be an import path"),
        ({"estimator": "sklearn.svm.SCV"}, "has no attribute 'SCV'"),
        ({"estimator": "sklearn.svm.SVR"}, "SVR is not a scikit-learn classifier"),
        ({"estimator": SVC, "options": {"c": 1}}, "unexpected keyword argument 'c'"),
        ({"estimator": [PCA, SVC], "options": {"C": 1}}, "Invalid parameter 'C'"),
        ({"estimator": SVC, "options": {"kernel": "rfb"}}, "'kernel' parameter"),
        ({"estimator": SVC, "impute": False}, "Input X contains NaN"),
        ({"network": "torch.nn.Linear"}, "cannot be called with options.*in_features"),
        ({"network": "torch.nn.LazyLinear", "options": {"out_features": 2}}, r"returned \(2, 2\)"),
        ({"network": f"{__name__}:Tied"}, "missing 1 required positional argument: 'table'"),
    ],
)
def test_a_wrong_entry_is_named(params, message, tmp_path):
    with pytest.raises(InputError, match=message):
        fitted(tmp_path, model="sklearn" if "estimator" in params else "torch", **params)
