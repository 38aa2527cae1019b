"""The Python API, from another working directory."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import alzfuse
from tests.studies import CHECKOUT, copy_study, environment, run
from tests.study.conftest import OWN_BRANCHES

PROBABILITIES = ["p_CN", "p_MCI", "p_AD"]


@pytest.fixture
def study(own_study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DVC_ROOT", str(tmp_path))  # as in a stage of the user's own project
    yield alzfuse.Study(own_study)
    assert not list(tmp_path.iterdir())


def test_every_public_name_can_be_imported_and_is_documented():
    manual = (CHECKOUT / "docs/api.md").read_text()
    members = [name for name in vars(alzfuse.Study) if not name.startswith("_")]
    for owner, names in ((alzfuse, alzfuse.__all__), (alzfuse.Study, members)):
        assert all(getattr(owner, name).__doc__ and name in manual for name in names)


def test_the_tables_describe_the_same_people(study):
    subjects = study.cohort.index
    assert len(subjects) == 60 and study.features.index.equals(subjects)
    assert set(study.folds["subject"]) == set(study.predictions["subject"]) == set(subjects)
    assert set(study.predictions["model"]) == set(study.statistics["ranking"])
    words = study.feature_dictionary
    assert list(words.index) == list(study.features) == ["age", "sex", "plasma.ptau217"]
    assert list(words.loc["plasma.ptau217"][:2]) == ["plasma", "Plasma p-tau217"]
    assert study.check() == []


def test_a_pipeline_is_scored_as_scikit_learn_scores_it_on_the_same_folds(study):
    log = FunctionTransformer(lambda values: np.log(values))
    pipeline = make_pipeline(SimpleImputer(), log, LogisticRegression())
    table = study.cross_validate(pipeline, features=["plasma.*", "age"]).set_index("subject")
    folds = study.folds.query("role == 'test'").set_index("subject")["fold"][study.cohort.index]
    inputs, labels = study.features[["plasma.ptau217", "age"]], study.cohort["label"]
    expected = cross_val_predict(
        pipeline, inputs, labels, cv=PredefinedSplit(folds), method="predict_proba"
    )
    found = table.loc[inputs.index, ["p_AD", "p_CN", "p_MCI"]]
    assert found.to_numpy() == pytest.approx(expected, abs=1e-6)
    assert set(table["model"]) == {"LogisticRegression"} and not hasattr(pipeline[-1], "coef_")

    result = alzfuse.evaluate([table.reset_index(), study.predictions])
    stored = study.statistics["models"]["fusion"]["pooled"]
    assert result.statistics["models"]["fusion"]["pooled"] == stored


def test_params_give_the_stages_own_fits_from_the_cache(study, capsys):
    table = study.cross_validate(OWN_BRANCHES["mine"], name="mine")
    assert "fits: 0 computed, 3 reused" in capsys.readouterr().out
    stored = study.predictions.query("model == 'mine'").reset_index(drop=True)
    pd.testing.assert_frame_equal(table, stored, check_dtype=False)


def test_the_users_own_joblib_works_after_our_workers(own_study, tmp_path):
    script = (
        "import alzfuse, joblib\n"
        "alzfuse.Study('.').cross_validate({'model': 'logistic', 'features': ['sex']})\n"
        "print(joblib.Parallel(2)(joblib.delayed(abs)(n) for n in (-1, -2)))"
    )
    said = run(copy_study(own_study, tmp_path / "study"), "python", "-c", script)
    assert "3 computed" in said and "[1, 2]" in said


def test_a_model_that_is_redefined_in_a_session_is_never_served_from_a_cache(study):
    def constant(probabilities):
        class Constant(alzfuse.Model):
            def fit(self, training, folder): ...

            def predict(self, people, folder):
                return np.tile(probabilities, (len(people), 1))

        return Constant()

    for probabilities in ([0.5, 0.25, 0.25], [0.25, 0.25, 0.5]):
        table = study.cross_validate(constant(probabilities))
        assert (table[PROBABILITIES] == probabilities).all(axis=None)


@pytest.mark.parametrize(
    ("model", "features", "message"),
    [
        (LogisticRegression(), None, "name the columns"),
        (LogisticRegression(), "label", "cannot be an input"),
        (LogisticRegression(), ["plasma.ptau"], "did you mean 'plasma.ptau217'"),
        (LogisticRegression, ["age"], "should be an instance"),
        (SimpleImputer(), ["age"], "not a scikit-learn classifier"),
        (LogisticRegression(C=-1), ["age"], "'C' parameter"),
    ],
)
def test_a_wrong_model_is_named(study, model, features, message):
    with pytest.raises(alzfuse.InputError, match=message):
        study.cross_validate(model, features)


def test_no_study_no_results_and_a_withdrawn_person_are_refused(own_study, tmp_path):
    with pytest.raises(alzfuse.InputError, match="is not a study"):
        alzfuse.Study(tmp_path)
    with pytest.raises(alzfuse.InputError, match="Run `dvc repro` or `dvc pull`"):
        alzfuse.Study.create(tmp_path / "new", preset="demo").features  # noqa: B018
    study = copy_study(own_study, tmp_path / "study")
    (study / "data/exclude.csv").write_text("subject\nQZX0003\n")
    with pytest.raises(alzfuse.InputError, match="still in the results"):
        alzfuse.Study(study).cross_validate(LogisticRegression(), ["age"])


def test_the_example_notebook_runs_and_plots(own_study, tmp_path):
    import nbformat
    from nbclient import NotebookClient

    file = CHECKOUT / "examples/cross-validate.ipynb"
    assert not any(cell.get("outputs") for cell in json.loads(file.read_text())["cells"])
    notebook = nbformat.read(file, as_version=4)
    client = NotebookClient(notebook, timeout=300, resources={"metadata": {"path": str(tmp_path)}})
    client.execute(env=environment(ALZFUSE_STUDY=str(own_study)))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert not list(Path(tmp_path).iterdir())
