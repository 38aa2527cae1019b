import os

import pandas as pd
import pytest

from alzfuse.core import fingerprint
from alzfuse.core.files import (
    CODE_ROOT,
    atomic,
    file_digest,
    link,
    read_csv,
    read_json,
    write_csv,
    write_text,
)
from alzfuse.core.fingerprint import digest_files, walk_files
from alzfuse.core.imports import follow_imports
from alzfuse.core.revisions import step_versions
from alzfuse.models.registry import parse_model


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    write_text(tmp_path / "a", "old")
    with pytest.raises(RuntimeError), atomic(tmp_path / "a") as partial:
        partial.write_text("half")
        raise RuntimeError
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a", "old")]


def test_a_write_never_reaches_through_a_hardlink(tmp_path):
    write_text(tmp_path / "cached", "old")
    link(tmp_path / "cached", tmp_path / "out")
    write_text(tmp_path / "out", "new")
    assert (tmp_path / "cached").read_text() == "old"


def test_ids_stay_text(tmp_path):
    ids = ["007", "NA", "1e3", "null", "a,b"]
    write_csv(tmp_path / "t.csv", pd.DataFrame({"subject": ids, "value": [0.5, None, 1, 2, 3]}))
    table = read_csv(tmp_path / "t.csv")
    assert table["subject"].tolist() == ids
    assert table["value"].isna().tolist() == [False, True, False, False, False]


def test_an_edit_that_keeps_size_and_time_is_noticed(tmp_path):
    table, memory = tmp_path / "table.csv", tmp_path / "memory.json"
    table.write_text("1")
    before, status = digest_files(tmp_path, ["table.csv"], memory), table.stat()
    while table.stat().st_ctime_ns == status.st_ctime_ns:
        table.write_text("2")
    os.utime(table, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert (
        digest_files(tmp_path, ["table.csv"], memory) == {"table.csv": file_digest(table)} != before
    )


def test_the_walk_follows_links_once_and_skips_hidden_files(tmp_path):
    for name in ("raw/a", "raw/._a", "raw/.hidden/b", "elsewhere/c"):
        write_text(tmp_path / name, "")
    (tmp_path / "raw/linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "raw/loop").symlink_to(tmp_path / "raw")
    assert list(walk_files(tmp_path / "raw")) == ["a", "linked/c"]


def test_a_models_key_holds_its_own_code_and_no_other_models():
    code = follow_imports("alzfuse.models.networks.densenet3d", CODE_ROOT, "alzfuse".__eq__).files
    assert "alzfuse.models.networks.trainer" in code  # imported inside a method
    assert not any("report" in name or "boosting" in name or "registry" in name for name in code)

    network = parse_model({"model": "densenet3d"}, "m").versions()
    trees = parse_model({"model": "xgboost", "features": ["age"]}, "m").versions()
    fit = step_versions(["fit"])
    named = [[name for name in each if name.startswith("model.")] for each in (network, trees, fit)]
    assert named == [["model.densenet3d"], ["model.xgboost"], []]
    assert "xgboost" in trees and "xgboost" not in network
    assert "torch" in network and "torch" not in fit
    assert "atlas" in step_versions(["features"])


def test_the_memory_of_raw_files_holds_no_name(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprint, "SETTLED_SECONDS", 0)
    memory = tmp_path / "memory.json"
    write_text(memory, '{"sub-02.nii": ["as 0.1.0 kept it", ""]}')
    write_text(tmp_path / "sub-01.nii", "")
    digest_files(tmp_path, ["sub-01.nii"], memory)
    fingerprint.forget_plain_names(memory)
    assert "sub-" not in memory.read_text() and len(read_json(memory)) == 1
