"""Revisions stand for the library's code, so a change to that code must say what it means."""

import re
import shutil

import pytest

from alzfuse.core.cache import Task
from alzfuse.core.keys import content_key
from alzfuse.core.revisions import steps, steps_in
from alzfuse.core.settings import Settings
from alzfuse.models.registry import MODELS
from tests.pipeline.tables import computed
from tests.revisions import measured, unconfirmed
from tests.studies import CHECKOUT, copy_study, run, stages_run


@pytest.fixture
def library(tmp_path):
    for part in ("alzfuse", "stages"):
        litter = shutil.ignore_patterns("__pycache__")
        shutil.copytree(CHECKOUT / part, tmp_path / "library" / part, ignore=litter)
    return tmp_path / "library"


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new, 1))


def test_every_change_to_a_steps_code_was_raised_or_confirmed():
    assert not unconfirmed(), "see `python -m tests.revisions --help`"


def test_every_model_stage_and_cached_task_has_a_revision():
    for name, path in MODELS.items():
        assert steps()[f"model.{name}"].module == path.partition(":")[0]
    scripts = {file.stem for file in CHECKOUT.glob("stages/[a-z]*.py")} - {"source"}
    assert {f"stage.{name}" for name in scripts} == {n for n in steps() if n.startswith("stage.")}
    sources = {file: file.read_text() for file in CHECKOUT.glob("alzfuse/**/*.py")}
    functions = {name for text in sources.values() for name in re.findall(r"Task\(\s*(\w+)", text)}
    homes = [
        ".".join(file.relative_to(CHECKOUT).with_suffix("").parts)
        for name in functions
        for file, text in sources.items()
        if f"\ndef {name}(\n    folder" in text or f"\ndef {name}(folder" in text
    ]
    # A step's function is not in its key, so a step has only one.
    assert len(homes) == len(set(homes)) >= 9 and all(map(steps_in, homes))


def test_the_guard_sees_code_and_templates_and_no_comment_or_docstring(library):
    def changed():
        watched = ("model.logistic", "model.xgboost", "stage.report", "stage.fuse")
        return [name for name in watched if measured(name, library).code != before[name]]

    before = {
        name: measured(name).code for name in steps() if name.startswith(("model.", "stage."))
    }
    linear = library / "alzfuse/models/tabular/logistic.py"
    edit(linear, '"""Logistic regression', '# A comment.\n"""Reworded: logistic regression')
    assert changed() == []
    edit(linear, "balanced: bool = True", "balanced: bool = False")
    edit(library / "alzfuse/report/head.html", "<head>", "<head >")
    assert changed() == ["model.logistic", "stage.report"]


def test_a_new_option_that_is_null_and_the_order_of_fields_change_no_key():
    class Before(Settings):
        first: int = 1
        second: str = "a"

    class After(Settings):
        second: str = "a"
        first: int = 1
        added: int | None = None

    assert content_key(Before()) == content_key(After()) != content_key(After(added=0))
    assert content_key(Before()) != content_key(Before(first=2))


def test_two_functions_outside_any_step_have_different_keys():
    assert Task(edit, 1).key != Task(test_two_functions_outside_any_step_have_different_keys, 1).key


def test_a_comment_recomputes_nothing_and_a_revision_only_its_step(own_study, library, tmp_path):
    study = copy_study(own_study, tmp_path / "study")
    for file in [*library.rglob("*.py"), *library.rglob("*.yaml")]:
        file.write_text(file.read_text() + "# A comment.\n")
    other = {"PYTHONPATH": str(library)}
    where = run(study, "python", "-c", "import alzfuse; print(alzfuse.__file__)", **other)
    assert where.startswith(str(library))
    assert stages_run(run(study, "dvc", "repro", **other)) == ["source"]
    assert not run(study, "git", "status", "--porcelain")

    revisions, now = library / "alzfuse/core/revisions.yaml", steps()["model.sklearn"].revision
    edit(revisions, f"model.sklearn:\n  revision: {now}", f"model.sklearn:\n  revision: {now + 1}")
    output = run(study, "dvc", "repro", "train", "baselines", **other)
    assert stages_run(output) == ["source", "train"]
    assert computed(output) == 3 + 3 * 2  # the SVM's folds, and their inner ones
    assert "explain" in run(study, "dvc", "status")
