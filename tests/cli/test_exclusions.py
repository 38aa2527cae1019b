"""Finding a study's list of exclusions, and applying it or saying that it cannot be."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.exclusions import without_names
from alzfuse.cohort.flow import summarise
from alzfuse.core.errors import InputError
from alzfuse.core.files import write_text
from alzfuse.study.folder import StudyFolder
from alzfuse.study.freshness import current_pointer
from alzfuse.study.raw import exclusions_file
from stages import ingest, source
from tests.cohort.downloads import ANN, BOB, NEW, Adni
from tests.table_study import write_table_study

ONE, TWO = "person-0001", "person-0002"


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(write_table_study(tmp_path, count=45))
    Path(".dvc").mkdir()
    return tmp_path


def rerun():
    source.main(StudyFolder())
    ingest.main(StudyFolder())
    return set(Cohort.load(StudyFolder().ingested).visits["subject"])


@pytest.mark.parametrize("name", ["Exclude.csv", "EXCLUDE.CSV", "exclude.csv.txt", "exclude.xlsx"])
def test_the_list_is_read_as_people_save_it(here, name):
    table = pd.DataFrame({"subject": [ONE]})
    (table.to_excel if name.endswith("xlsx") else table.to_csv)(f"data/{name}", index=False)
    left = rerun()
    assert len(left) == 44 and ONE not in left


@pytest.mark.parametrize(
    "name",
    [
        *("data/excluded.csv", "data/exclusions.xlsx", "data/exlude.csv", "data/exclude.xls"),
        *("data/exclude", "data/Exclude (1).csv", "data/subjects_to_exclude.txt"),
        *("data/withdrawn.csv", "data/exclude.final.csv", "data/exclude.numbers"),
        *("exclude.csv", "metrics/exclude.csv", "data/cohort/exclude.csv", "data/raw/Exclude.csv"),
    ],
)
def test_a_list_that_would_go_unread_is_refused(here, name):
    write_text(here / name, f"subject\n{ONE}\n")
    with pytest.raises(InputError, match="would go unread") as error:
        source.main(StudyFolder())
    assert str(here / name) in str(error.value)


def test_of_two_lists_neither_is_chosen(here):
    for name in ("exclude.csv", "exclude.xlsx"):
        write_text(here / "data" / name, "subject\n")
    with pytest.raises(InputError, match=r"exclude\.xlsx would go unread"):
        exclusions_file(StudyFolder())


def test_other_files_are_not_taken_for_a_list(here):
    names = ["exclude.csv", "exclude.csv.dvc", "exclude.csv~", "~$exclude.xlsx", "._exclude.csv"]
    names += ["include.csv", "exclusion_criteria.txt", "scores_excluding_mci.csv", "exclude.py"]
    names += ["raw/EXCLUSIO.csv", "raw/exclude.csv", "cohort/excluded.csv", "excluded/scan.nii"]
    for name in names:
        write_text(here / "data" / name, "subject\n")
    assert exclusions_file(StudyFolder()) == here / "data/exclude.csv"


def test_a_list_on_an_unmounted_disk_is_not_taken_for_none(here):
    (here / "data/exclude.csv").symlink_to("unmounted/exclude.csv")
    with pytest.raises(InputError, match="leads nowhere"):
        source.main(StudyFolder())


def test_a_header_that_was_sorted_down_is_refused_and_a_title_is_not(here):
    write_text(here / "data/exclude.csv", f"{ONE}\nsubject\n{TWO}\n")
    with pytest.raises(InputError, match="above the header"):
        rerun()
    write_text(here / "data/exclude.csv", f"Withdrawals\n\nsubject\n{TWO}\n")
    assert len(rerun()) == 44


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([ONE, TWO], "still in the results"),
        ([TWO], "still in the results"),
        ([ONE, "PERSON-001*"], "still in the results"),
        ([ONE, "persn-0002"], "has changed"),
        ([], "has changed"),
    ],
)
def test_without_the_raw_data_only_an_applied_list_passes(here, rows, message):
    write_text(here / "data/exclude.csv", f"subject\n{ONE}\n")
    rerun()
    shutil.rmtree("data/raw")
    source.main(StudyFolder())
    write_text(here / "data/exclude.csv", "\n".join(["subject", *rows]))
    with pytest.raises(InputError, match=message):
        source.main(StudyFolder())


def test_someone_left_out_whole_is_counted_and_not_named(tmp_path):
    adni = Adni(tmp_path)
    adni.person(NEW, 1)
    adni.person("904_S_0009", 1)
    adni.person("904_S_0010", 2)
    for person in (NEW, BOB):
        adni.visit(person, "2021-01-15", 3)
    adni.exclusions.write_text(f"subject,visit\n{NEW},\n{ANN},\n{BOB},{BOB}_2020-01-15\n")
    cohort = adni.read()
    unnamed = without_names(cohort)
    assert summarise(unnamed) == summarise(cohort)
    assert [person in unnamed.excluded.to_csv() for person in (NEW, ANN, BOB)] == [0, 0, 1]


def test_a_link_to_unfetched_content_counts_once_it_is_fetched(here):
    before = current_pointer(StudyFolder())
    (here / "data/raw/scan.nii").symlink_to(here / "annex")
    assert current_pointer(StudyFolder()) == before
    (here / "annex").touch()
    assert current_pointer(StudyFolder())["files"] == before["files"] + 1
