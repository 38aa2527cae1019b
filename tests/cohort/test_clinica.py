import pytest

from alzfuse.core.errors import InputError
from tests.cohort.test_bids import Bids


def oasis3(root, count, rating):
    """Each person's T1 and PET lie 30 days apart, on either side of a six-month bin's edge."""
    bids, subjects = Bids(root), [f"sub-OAS39{number:03}" for number in range(count)]
    rows = [f"{subject},66.5,{1 + number % 2}" for number, subject in enumerate(subjects)]
    bids.table("participants.tsv", "participant_id,age,sex", *rows)
    for number, subject in enumerate(subjects):
        sessions = [f"ses-M006,d0260,67,{rating(number)}", "ses-M012,d0290,67,n/a"]
        header = "session_id,source_session_id,age,cdr"
        bids.table(f"{subject}/{subject}_sessions.tsv", header, *sessions)
        bids.image(subject, "ses-M006", "run-01_T1w")
        bids.image(subject, "ses-M012", "trc-18FAV1451_run-01_pet")
    return bids


def test_oasis3_is_labelled_by_cdr_and_paired_by_day(tmp_path):
    visits = oasis3(tmp_path, 3, lambda number: number / 2).visits()
    assert visits[["label", "sex", "age", "t1_gap_days"]].to_numpy().tolist() == [
        ["CN", "M", 67.29, -30],
        ["VMD", "F", 67.29, -30],
        ["AD", "M", 67.29, -30],
    ]


def test_ratings_that_the_converter_copied_between_people_are_refused(tmp_path):
    with pytest.raises(InputError, match="each other's ratings"):
        oasis3(tmp_path, 24, lambda number: 0.5).read()


def test_oasis2_is_labelled_by_cdr_and_not_by_its_group(tmp_path):
    bids = Bids(tmp_path)
    rows = [f"sub-OAS2900{number},70,F,Converted,{number / 2}" for number in range(3)]
    bids.table("participants.tsv", "participant_id,age,sex,group,cdr", *rows)
    assert list(bids.visits()["label"]) == ["CN", "VMD", "AD"]
