"""The pin, and what happens under other versions than it names."""

import json

import pytest

from alzfuse import Study, __version__
from alzfuse.core.errors import InputError
from alzfuse.core.revisions import library_version
from alzfuse.study.pin import (
    Release,
    _public_url,
    check_alzfuse,
    installed_release,
    pinned_release,
    pinned_versions,
    write_pin,
)
from tests.studies import copy_study, run

SOURCE = ("dvc", "repro", "source")


def test_a_pin_names_what_is_installed_and_keeps_the_users_lines(tmp_path):
    pin = tmp_path / "requirements.txt"
    pin.write_text("\ufeffNumPy==1.0  # old\r\nalzfuse==0.0.1\r\n# mine\r\nlightgbm>=4\r\n-e .\r\n")
    write_pin(pin)
    first = pin.read_text()
    assert first.endswith("\n# mine\nlightgbm>=4\n-e .\n") and first.lower().count("numpy") == 1
    assert pinned_release(pin) == installed_release()
    assert pinned_versions(pin)["numpy"] == library_version("numpy")
    write_pin(pin)
    assert pin.read_text() == first


@pytest.mark.parametrize(
    ("line", "message"),
    [("alzfuse==0.0.1", "pinned to alzfuse 0.0.1, and this is"), ("numpy", "pins no version")],
)
def test_another_alzfuse_is_refused_with_the_remedy(tmp_path, line, message):
    (pin := tmp_path / "requirements.txt").write_text(line)
    with pytest.raises(InputError, match=f"{message}.*`alzfuse upgrade`"):
        check_alzfuse(pin)


def test_commits_count_only_where_both_sides_know_theirs():
    wheel, first, second = (Release(__version__, "url", commit) for commit in ("", "a", "b"))
    assert wheel.matches(first) and first.matches(wheel) and not first.matches(second)
    assert not Release("0.0.1").matches(wheel)


@pytest.mark.parametrize(
    ("origin", "url"),
    [
        ("https://name:token@example.org/lab/alzfuse.git", "https://example.org/lab/alzfuse.git"),
        ("git@example.org:lab/alzfuse.git", "ssh://git@example.org/lab/alzfuse.git"),
    ],
)
def test_a_pinned_url_holds_no_password(origin, url):
    assert _public_url(origin) == url


@pytest.mark.slow
def test_another_library_shows_in_dvc_status_and_no_export_is_credited_to_it(own_study, tmp_path):
    study, installed = copy_study(own_study, tmp_path / "study"), library_version("torch")
    (newer := tmp_path / "newer/torch-99.0.dist-info").mkdir(parents=True)
    (newer / "METADATA").write_text("Name: torch\nVersion: 99.0+cpu\n")
    other = {"PYTHONPATH": str(newer.parent)}

    run(study, "alzfuse", "export", "../model", "--allow-training-rows", **other)
    made_with = json.loads((tmp_path / "model/model.json").read_text())["software"]["made_with"]
    assert made_with["torch"] == installed

    said = run(study, *SOURCE, check=False, **other)
    assert f"torch is 99.0 here, and pinned to {installed}" in said and "alzfuse upgrade" in said
    stale = json.loads(run(study, "dvc", "status", "--json"))
    assert {"train", "preprocess"} <= stale.keys() and "evaluate" not in stale

    before = (study / "requirements.txt").read_text()
    assert f"- train: torch {installed} to 99.0" in run(study, "alzfuse", "upgrade", "-n", **other)
    assert (study / "requirements.txt").read_text() == before
    run(study, "alzfuse", "upgrade", **other)
    assert "torch is" in " ".join(Study(study).check())
    run(study, *SOURCE, **other)
