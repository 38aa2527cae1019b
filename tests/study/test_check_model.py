"""`check_model` passes sound models, and names each way of breaking the contract."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.svm import SVC

import alzfuse
from alzfuse.models.training_rows import training_rows_in
from alzfuse.testing import ContractError, check_model
from tests.studies import CHECKOUT
from tests.study.conftest import OWN_BRANCHES

STATE = {}


class Sound(alzfuse.Model):
    features: tuple[str, ...] = ("volume.*", "age")

    def fit(self, training, folder):
        means = training.people.table.iloc[:, 0].groupby(training.labels).mean()
        np.save(folder / "means.npy", means)
        return {"means": means.to_numpy(), "unknown": np.nan}

    def logits(self, people, folder):
        return -np.nan_to_num(np.abs(people.values()[:, :1] - np.load(folder / "means.npy")))

    def predict(self, people, folder):
        return softmax(self.logits(people, folder), axis=1)


class ScalesByTheTestSet(Sound):
    def logits(self, people, folder):
        logits = super().logits(people, folder)
        return logits - logits.mean(0)


class Unseeded(Sound):
    def fit(self, training, folder):
        np.save(folder / "means.npy", np.random.default_rng().random(3) * 6)


class Noisy(Sound):
    def logits(self, people, folder):
        return np.random.default_rng().random((len(people), 3))


class KeepsStateInTheModule(Sound):
    def fit(self, training, folder):
        super().fit(training, folder)
        STATE["folder"] = folder

    def logits(self, people, folder):
        return super().logits(people, STATE["folder"])


class EditsItsInputs(Sound):
    def fit(self, training, folder):
        training.people.table["age"] = 0.0
        super().fit(training, folder)


class ReturnsLogits(Sound):
    def predict(self, people, folder):
        return self.logits(people, folder)


class ReturnsClasses(Sound):
    def predict(self, people, folder):
        return self.logits(people, folder).argmax(1)


class PassesGapsOn(Sound):
    features: tuple[str, ...] = ("plasma.*",)

    def logits(self, people, folder):
        return -np.abs(people.values()[:, :1] - np.load(folder / "means.npy"))


class Reversed(Sound):
    def logits(self, people, folder):
        return super().logits(people, folder)[:, ::-1]


@pytest.mark.parametrize("model", [Sound, *OWN_BRANCHES.values()])
def test_sound_models_pass(model, monkeypatch):
    monkeypatch.chdir(CHECKOUT / "examples")
    alzfuse.testing.check_model(model, min_auc=0.85)


def test_an_estimator_passes():
    check_model(SVC(), ["fs.[lr]h_*"], min_auc=0.85)


def test_a_column_is_made_up_for_each_covariate_too():
    check_model(Sound(adjust_for=("education", "age")))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (ScalesByTheTestSet, "depends on who else is predicted"),
        (Unseeded, "two fits with one seed differ"),
        (Noisy, "two calls of predict differ"),
        (KeepsStateInTheModule, "does not rest on its folder alone"),
        (EditsItsInputs, "changed its inputs in place"),
        (Reversed, "in the order of the class numbers"),
        (ReturnsLogits, "not logits or scores"),
        (ReturnsClasses, r"of shape \(30, 3\), but returned \(30,\)"),
        (PassesGapsOn, "returned NaN"),
    ],
)
def test_each_breach_is_named(model, message):
    with pytest.raises(ContractError, match=message):
        check_model(model(), min_auc=0.85)


@pytest.mark.parametrize(
    "save",
    [
        lambda table, file: np.save(file, table.to_numpy()),
        lambda table, file: np.save(file, table.to_numpy("float32")[::-1]),
        lambda table, file: table.to_csv(file),
        lambda table, file: file.write(pickle.dumps(SVC().fit(table * 2, np.arange(60) % 3))),
    ],
)
def test_training_rows_are_found_in_a_models_own_files(save, tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"age": random.normal(70, 6, 60).round(1), "sex": np.arange(60.0) % 2})
    with (tmp_path / "rows").open("wb") as file:
        save(table, file)
    np.save(tmp_path / "weights.npy", random.normal(70, 6, 10**5).astype("float32") / 70)
    assert training_rows_in([tmp_path / "rows"], table).startswith("rows has ")
    assert training_rows_in([tmp_path / "weights.npy"], table) == ""
