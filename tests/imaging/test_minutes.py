from types import SimpleNamespace

import pytest

from alzfuse.core.files import write_json
from alzfuse.deploy.scans import _quality
from alzfuse.imaging.qc.review import Review
from alzfuse.imaging.qc.verdict import QcSettings, judge
from alzfuse.imaging.settings import PreprocessSettings

OTHER = ["the PET is from other minutes after injection than the study's"]


def taken(first, last):
    return {"pet_first_minute": first, "pet_last_minute": last}


def test_a_pet_from_other_minutes_than_the_cohorts_is_excluded():
    measured = {name: taken(75, 105) for name in "abc"}
    measured |= {"early": taken(20, 50), "first-frame": taken(70, 75), "untimed": {}}
    review = Review.of(measured, QcSettings())
    assert review.failed == ["early"]
    assert review.verdicts["early"].problems == OTHER


@pytest.mark.parametrize(
    ("numbers", "acquisition", "problems"),
    [
        (taken(20, 50), {"pet_minutes": "75 to 105"}, OTHER),
        (taken(80, 100), {"pet_minutes": "75 to 105"}, []),
        (taken(20, 50), {}, []),
        ({}, {"pet_minutes": "75 to 105"}, []),
    ],
)
def test_a_new_pet_is_judged_by_the_models_minutes(numbers, acquisition, problems, tmp_path):
    write_json(tmp_path / "qc.json", numbers)
    (tmp_path / "qc.png").touch()
    origin = SimpleNamespace(acquisition=acquisition, aligned_coverage=None)
    model = SimpleNamespace(
        origin=origin, qc=QcSettings(), optional=(), preprocess=PreprocessSettings()
    )
    assert _quality(tmp_path, model).problems == problems


def test_a_retimed_pet_is_flagged():
    verdict = judge({"pet_retimed": 1, "pet_retiming": "moved to minute 80"}, QcSettings())
    assert (verdict.problems, verdict.flags) == ([], ["moved to minute 80"])
