"""`predict` into a folder that is the user's own git repository."""

from pathlib import Path

import pytest

from alzfuse.core.errors import InputError
from alzfuse.core.files import write_text
from alzfuse.deploy.predictor import Predictor
from tests.deploy.conftest import alzfuse, table_people
from tests.studies import run

PERSON = ("--age", "74", "--sex", "F")


@pytest.fixture(autouse=True)
def in_a_repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(tmp_path, "git", "init")


def test_the_working_folder_is_safe_to_write_to(table_model):
    own = ["validation/uncertainty.json", "validation/scans/t1.nii", "pages/index.html"]
    for name in own:
        write_text(Path(name), "mine")
    words = ("predict", "--model", table_model, "--out", ".", "--cache", ".", *PERSON)
    for subject in ("first", "second"):
        assert alzfuse(*words, "--subject", subject).exit_code == 0
    assert {file.name for file in Path("pages").glob("*.html")} == {"index.html", "second.html"}
    assert all(Path(name).read_text() == "mine" for name in own)
    run(Path(), "git", "add", "-A")
    assert set(run(Path(), "git", "ls-files").split()) == {".gitignore", *own}
    assert "second" not in Path(".gitignore").read_text()


@pytest.mark.parametrize("name", ["pages/person-0003.html", "validation/figures/roc.svg"])
def test_a_file_in_the_way_is_found_before_any_work(table_model, name):
    write_text(Path(name), "mine")
    table_people(9, seed=1).to_csv("people.csv", index=False)
    with pytest.raises(InputError, match=f"{name} is not on record"):
        Predictor.load(table_model, cache="cache").predict_manifest("people.csv", out=".")
    assert not Path("cache").exists()
