"""Outs that the user edits by hand, and the user's own files among them."""

from contextlib import chdir

import pytest

from alzfuse.cli.strays import refuse_strays
from alzfuse.cli.study import EXPLAINED, published_entries
from alzfuse.core.errors import InputError
from alzfuse.core.files import write_text
from tests.pipeline.tables import results
from tests.studies import run

TABLE = "data/predictions/tab.csv"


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
        ("dvc", "repro", "--single-item", "train@tab"),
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
    assert "edited in place" in run(study, "dvc", "repro", "train@tab")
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
        "data/models/tab/tab/repeat0-fold0/notes.txt",
    ],
)
def test_a_file_that_dvc_would_delete_with_an_out_stops_the_run(study, name):
    entries = list(study.glob("data/models/tab/*/*"))
    with chdir(study):
        write_text(study / "data/qc/.DS_Store", "")
        refuse_strays(entries)
        write_text(study / name, "mine")
        with pytest.raises(InputError, match=name):
            refuse_strays(entries)


def test_no_stages_own_file_is_taken_for_the_users(small_study):
    with chdir(small_study):
        refuse_strays(published_entries())
        assert list(EXPLAINED.glob("*.png"))
