"""Outs that the user edits by hand, and the user's own files among them."""

import hashlib
from pathlib import Path

import pytest

from alzfuse.core.cache import Cache
from alzfuse.core.errors import InputError
from alzfuse.core.files import link, write_text
from alzfuse.core.pruning import leftovers
from alzfuse.explain.files import write_contents
from alzfuse.study.dvc_cache import set_aside_edited_objects
from alzfuse.study.folder import StudyFolder
from alzfuse.study.strays import refuse_strays
from tests.pipeline.tables import results
from tests.studies import run

TABLE = "data/predictions/branches.csv"


def force_an_edit(file):
    """As vim's `:w!` does, which leaves the file read-only."""
    file.chmod(0o644)
    file.write_bytes(file.read_bytes().replace(b",MCI\n", b",AD\n"))
    file.chmod(0o444)


def test_a_run_leaves_no_table_linked_to_dvcs_cache(finished):
    folders = ("ingested", "qc", "cohort", "predictions", "diagnostics")
    tables = [file for name in folders for file in finished.glob(f"data/{name}/**/*.*")]
    tables += finished.glob("data/*.csv")
    assert finished / TABLE in tables and finished / "data/cohort/visits.csv" in tables
    assert not [file for file in tables if file.stat().st_nlink > 1]


@pytest.mark.parametrize(
    "then",
    [
        # Without `source`, DVC restores the edit and records it as the stage's result.
        ("dvc", "repro", "--single-item", "train"),
        pytest.param(("true",), marks=pytest.mark.slow),
        pytest.param(("rm", "-f", TABLE), marks=pytest.mark.slow),
        pytest.param(("dvc", "checkout", "--force"), marks=pytest.mark.slow),
    ],
)
def test_an_edit_that_reached_dvcs_cache_does_not_come_back(finished, study, then):
    (study / TABLE).unlink()
    run(study, "dvc", "checkout", TABLE)  # linked, as after a pull, and as 0.1.0 left it
    force_an_edit(study / TABLE)
    run(study, *then)
    assert "edited in place" in run(study, "dvc", "repro", "train")
    assert (study / TABLE).read_bytes() == (finished / TABLE).read_bytes()
    assert results(study) == results(finished)
    (study / TABLE).unlink()
    run(study, "dvc", "checkout", TABLE)
    assert (study / TABLE).read_bytes() == (finished / TABLE).read_bytes()


@pytest.mark.parametrize(
    "name",
    [
        *("metrics/figures/for_the_paper.svg", "metrics/tables/cohort.xlsx", "data/qc/ratings.csv"),
        *("data/cohort/mine/visits.csv", "data/preprocessed/notes.txt"),
        "data/models/branches/tab/repeat0-fold0/notes.txt",
        *(
            "data/models/branches/notes.txt",
            "data/models/branches/tab/notes.txt",
            "data/explained/slide.png",
        ),
        *("data/models/nested/mine/old/a.csv", "data/regions/mine/a.csv"),
        "data/preprocessed/my_masks/a.nii",
    ],
)
def test_a_file_that_dvc_would_delete_with_an_out_stops_the_run(study, name):
    entries = list(study.glob("data/models/branches/tab/*"))
    write_text(study / "data/qc/.DS_Store", "")
    refuse_strays(StudyFolder(study), entries)
    write_text(study / name, "mine")
    with pytest.raises(InputError, match=name):
        refuse_strays(StudyFolder(study), entries)


def test_what_is_in_no_out_or_was_left_by_a_stage_does_not_stop_the_run(study):
    folder = StudyFolder(study)
    fit = folder.fit_folder("branches", "tab", 0, 0)
    link(fit / "diagnostics.json", study / "data/regions/no_longer_listed/diagnostics.json")
    (fit / "entry.json").unlink()
    write_text(study / "data/ingested/scans.json", '{"visit1": {}}')
    write_contents(folder.explained, ["baselines.renamed", "pet"])
    for name in (
        *("models/notes.txt", "models/mine/a/b.txt", "preprocessed/visit1/qc.json"),
        *("explained/baselines.renamed.png", "explained/pet.occlusion.csv"),
    ):
        write_text(study / "data" / name, "")
    refuse_strays(folder, folder.published_entries())


def stored(study, file):
    md5 = hashlib.md5(file.read_bytes()).hexdigest()
    return study / ".dvc/cache/files/md5" / md5[:2] / md5[2:]


def test_an_edited_object_that_is_no_out_is_left_alone(study):
    notes = study / "data/notes.csv"
    notes.write_text("a,MCI\n")
    run(study, "dvc", "config", "cache.type", "symlink")
    run(study, "dvc", "add", "data/notes.csv")
    force_an_edit(notes)
    assert not list(set_aside_edited_objects(StudyFolder(study)))
    assert notes.is_symlink() and notes.read_text() == "a,AD\n"


@pytest.mark.parametrize("name", [TABLE, "data/models/branches/recipes.json"])
@pytest.mark.parametrize("forgotten", ["dvc.lock", ".dvc/cache/runs"])
def test_an_outs_edited_object_is_set_aside_until_pruned(study, name, forgotten):
    """Either the lock or the run cache may be all that knows of it."""
    edited, cache = stored(study, study / name), Cache(study / "data/cache")
    (study / forgotten).rename(study / "forgotten")
    edited.chmod(0o644)
    edited.write_text("my edit")
    (message,) = set_aside_edited_objects(StudyFolder(study))
    aside = Path(message.partition("kept as ")[2].partition(",")[0])
    assert not edited.exists() and aside.read_text() == "my edit"
    assert aside.parent in leftovers(cache, needed=())


def test_no_stages_own_file_is_taken_for_the_users(small_study):
    study = StudyFolder(small_study)
    refuse_strays(study, study.published_entries())
    assert list(study.explained.glob("*.png"))
