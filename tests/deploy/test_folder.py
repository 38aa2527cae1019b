import shutil
import sys
from contextlib import chdir

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alzfuse.core.errors import InputError
from alzfuse.core.files import file_digest, read_json, write_json
from alzfuse.deploy.folder import ModelFolder, write_folder
from alzfuse.deploy.predictor import Predictor
from alzfuse.models.registry import MODELS, parse_model
from tests.deploy.conftest import alzfuse
from tests.models.people import least_recipe
from tests.pipeline.tables import contents

WEIGHTS = "fits/tab/repeat0-fold0/linear.safetensors"


@pytest.fixture
def model(table_model, tmp_path):
    return shutil.copytree(table_model, tmp_path / "model")


def edit(file, **changes):
    write_json(file, read_json(file) | changes)


def test_the_folder_is_plain_data_that_names_nobody(table_model):
    files = [file for file in table_model.rglob("*") if file.is_file()]
    assert {file.suffix for file in files} == {".json", ".safetensors", ".md"}
    assert all(b"person-" not in file.read_bytes() for file in files)
    assert all(file.stat().st_nlink == 1 for file in files)
    assert len(list(table_model.glob("fits/*/*"))) == 2 * 2 * 3


def test_the_card_states_the_studys_own_figures(table_model, table_study):
    card = (table_model / "README.md").read_text()
    figures = read_json(table_study / "metrics/uncertainty.json")["patterns"]["table measures"]
    assert f"| table measures | 150 | {figures['accuracy']:.3f} |" in card
    assert "For research only" in card and "2 x 3-fold" in card and "synthetic" not in card


def test_recipes_hold_their_defaults(table_model):
    branch = ModelFolder.load(table_model).contents.branches["tab"]
    assert branch.recipe["balanced"] is True
    assert branch.columns == ("volume", "ses", "sex", "plasma.ptau217")


@pytest.mark.parametrize("name", MODELS)
def test_every_recipe_is_the_same_with_its_defaults_written_out(name):
    model = parse_model(least_recipe(name), name)
    written = model.model_dump(mode="json", by_alias=True)
    assert parse_model(written, name).model_dump() == model.model_dump()


def export_again(model, source):
    whole = ModelFolder.load(source)
    fits = {("tab", (0, 0)): source / "fits/tab/repeat0-fold0"}
    write_folder(model, whole.contents, whole.reference, "Another card", fits, {})


def test_an_export_replaces_an_earlier_one_whole(model, table_model):
    export_again(model, table_model)
    assert [fit.name for fit in model.glob("fits/*/*")] == ["repeat0-fold0"]
    assert ModelFolder.load(model) and (model / "README.md").read_text() == "Another card"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: (m / "README.md").write_text("My words"), "README.md was changed"),
        (lambda m: (m / "fits/tab/mine.json").touch(), "no part of the earlier export"),
        (lambda m: (m / ".alzfuse-export.json").unlink(), "is not empty"),  # as 0.1.0 left it
    ],
)
def test_an_export_replaces_nothing_else(model, table_model, change, message):
    change(model)
    before = contents(model)
    with pytest.raises(InputError, match=message):
        export_again(model, table_model)
    assert contents(model) == before


def test_export_needs_a_study(tmp_path):
    with chdir(tmp_path):
        assert "is not a study" in alzfuse("export", "model").output


def test_a_failed_export_leaves_nothing(table_model, tmp_path):
    whole = ModelFolder.load(table_model)
    with pytest.raises(FileNotFoundError):
        fits = {("tab", (0, 0)): tmp_path / "absent"}
        write_folder(tmp_path / "new", whole.contents, whole.reference, "", fits, {})
    assert not list(tmp_path.iterdir())


@given(st.data())
def test_any_changed_byte_or_cut_is_refused(table_model, tmp_path_factory, data):
    model = shutil.copytree(table_model, tmp_path_factory.mktemp("damage") / "model")
    file = model / data.draw(st.sampled_from(list(read_json(model / "manifest.json")["files"])))
    content = bytearray(file.read_bytes())
    at = data.draw(st.integers(0, len(content) - 1))
    content[at] ^= 1
    file.write_bytes(content[:at] if data.draw(st.booleans()) else content)
    with pytest.raises(InputError, match=f"{file.name} is damaged"):
        ModelFolder.load(model)


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda m: (m / WEIGHTS).unlink(), "linear.safetensors is missing"),
        (lambda m: (m / "model.json").unlink(), "model.json is missing"),
        (lambda m: (m / WEIGHTS).with_stem("member9").touch(), "is no part of the model"),
        (lambda m: (m / "manifest.json").write_text('{"format"'), "manifest.json is damaged"),
        (lambda m: (m / "manifest.json").write_text("[]"), "is no model folder"),
        (shutil.rmtree, "is no model folder"),
        (lambda m: edit(m / "manifest.json", version=3), "has format version 3"),
        (lambda m: edit(m / "manifest.json", version=True), "has format version True"),
        (lambda m: edit(m / "manifest.json", files=None), "files: should be a mapping"),
        (lambda m: edit(m / "manifest.json", files={"../a.json": ""}), "../a.json is missing"),
    ],
)
def test_a_broken_folder_is_refused_with_the_cause(model, harm, message):
    harm(model)
    with pytest.raises(InputError, match=message):
        ModelFolder.load(model)


@pytest.mark.parametrize("name", [WEIGHTS, "fits/tab", "fits", "model.json", "manifest.json"])
def test_no_link_is_followed_out_of_the_folder(model, name):
    (model / name).rename(model.parent / "outside")
    (model / name).symlink_to(model.parent / "outside")
    with pytest.raises(InputError, match="is a link"):
        ModelFolder.load(model)


def reseal(model, **changes):
    edit(model / "model.json", **changes)
    files = read_json(model / "manifest.json")["files"]
    edit(model / "manifest.json", files=files | {"model.json": file_digest(model / "model.json")})


@pytest.mark.parametrize(
    ("name", "message"),
    [("this", "unknown model 'this'"), ("this:s", "runs code from outside alzfuse.*: this:s")],
)
def test_without_consent_a_recipe_can_name_only_a_model_of_the_registry(model, name, message):
    branches = read_json(model / "model.json")["branches"]
    branches["tab"]["recipe"]["model"] = name
    reseal(model, branches=branches)
    with pytest.raises(InputError, match=message):
        Predictor.load(model)
    assert "this" not in sys.modules


def test_an_edited_card_and_a_file_managers_litter_do_no_harm(model):
    for name in ("README.md", "fits/.DS_Store", "fits/Thumbs.db", "fits/tab/._a.json"):
        (model / name).write_text("more")
    assert ModelFolder.load(model).contents.classes == ("CN", "MCI", "AD")


def test_a_model_from_other_code_says_so(model):
    reseal(model, software={"alzfuse": "0.0.1", "made_with": {"model.logistic": "r0"}})
    (note,) = Predictor.load(model).predict_person(age=70, sex="F").notes
    assert "alzfuse 0.0.1" in note and "model.logistic r0 to r" in note


@pytest.mark.parametrize(("version", "ceil_mode"), [(1, False), (2, True)])
def test_a_network_of_format_1_pools_as_it_was_trained(model, version, ceil_mode):
    branches = read_json(model / "model.json")["branches"]
    branches["mri"]["recipe"] = {"model": "densenet3d", "modality": "t1"}
    reseal(model, branches=branches)
    edit(model / "manifest.json", version=version)
    assert ModelFolder.load(model).models()["mri"].ceil_mode is ceil_mode
