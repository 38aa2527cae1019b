import re

import numpy as np
import pandas as pd
import pytest

from alzfuse.cohort.cohort import Cohort, Description, Scan
from alzfuse.cohort.readers.single_scan import pet_at
from alzfuse.core.cache import Cache
from alzfuse.core.files import read_json
from alzfuse.imaging.anatomy.t1 import T88_VOXEL_TO_MNI, place_t88
from alzfuse.imaging.batch import preprocess_cohort
from alzfuse.imaging.io.reader import read_frames
from alzfuse.imaging.qc.losses import Losses
from alzfuse.imaging.qc.review import Review
from alzfuse.imaging.qc.titles import TITLES
from alzfuse.imaging.qc.verdict import LIMITS, QcSettings, judge
from alzfuse.imaging.settings import PreprocessSettings
from alzfuse.imaging.steps.record import Record
from alzfuse.imaging.volume import ScanError, Volume
from tests.imaging.dicoms import noise, pet_slices, write_series


def test_the_page_has_the_worst_first_and_keeps_text_as_text(tmp_path):
    measured = {
        "good": {"t1_alignment": 0.95},
        "near": {"t1_alignment": 0.9},
        "flagged": {"t1_alignment": 0.95, "off_target": 9.0},
        "poor": {"t1_alignment": 0.8},
        "broken": {"error": "the file is corrupt", "detail": "<script>x</script>.nii"},
    }
    review = Review.of(measured, QcSettings())
    review.write_page(
        tmp_path / "index.html", "../preprocessed", True, Losses({"AD": 2}, {"AD": 5})
    )
    page = (tmp_path / "index.html").read_text()
    assert sorted(measured, key=lambda visit: page.index(f'id="{visit}"')) == [
        "broken",
        "poor",
        "flagged",
        "near",
        "good",
    ]
    assert review.failed == ["poor", "broken"]
    assert "<script>x" not in page and "&lt;script&gt;x" in page
    assert "(synthetic data)" in page
    assert "People who lost a visit: AD 2 of 5 (40%)" in page


def test_the_page_names_measures_plainly_with_the_studys_limits_and_by_site(tmp_path):
    assert TITLES.keys() == LIMITS.keys()
    measured = {f"v{n}": {"t1_alignment": 0.9 + n / 100} for n in range(10)}
    sites = {visit: "<b>" if n < 3 else "Oslo" for n, visit in enumerate(measured)}
    review = Review.of(measured, QcSettings(limits={"t1_alignment": (0.79, None)}))
    review.write_page(tmp_path / "index.html", ".", False, Losses({}, {}), sites)
    page = (tmp_path / "index.html").read_text()
    assert "Alignment with the template: <b>0.93</b> <small>at least 0.79" in page
    # From the limit at 0 to the largest value at 200.
    assert re.search(r'&lt;b&gt; \(3\)</text>\s*<path d="M110.0 6H130.0"', page)


def test_visits_without_a_site_are_not_shown_as_all(tmp_path):
    review = Review.of({f"v{n}": {"t1_alignment": 0.9 + n / 100} for n in range(5)}, QcSettings())
    for sites, row in (({}, "All (5)"), ({"v0": "Oslo", "v1": "Oslo"}, "Unknown (3)")):
        review.write_page(tmp_path / "index.html", ".", False, Losses({}, {}), sites)
        assert row in (tmp_path / "index.html").read_text()


def test_a_further_pets_timing_fault_names_its_own_keys(tmp_path):
    early = write_series(tmp_path / "early", pet_slices([noise()], [(0, 20)]))
    with pytest.raises(ScanError) as caught:
        read_frames(*pet_at(early), "pet")
    refused = Record.of_error(caught.value).numbers
    (frame,) = read_frames(*pet_at(early, pet_start_minutes=50), "pet")
    measured = {
        "main": refused,
        "refused": {f"amyloid.{name}": value for name, value in refused.items()},
        "retimed": {"amyloid.pet_retimed": 1, "amyloid.pet_retiming": frame.retiming},
    }
    review = Review.of(measured, QcSettings())
    assert review.numbers["main"] == refused
    assert "set data.pets.amyloid.pet_start_minutes" in review.numbers["refused"]["amyloid.detail"]
    assert review.verdicts["retimed"].flags[0].startswith("amyloid: data.pets.amyloid.pet_start")


def losses_of(lost, people=30, visits=1):
    """The first `lost[label]` people of each class fail at every visit."""
    rows = [
        (f"{c}{n}", f"{c}{n}_{v}", c, n < lost[c])
        for c in lost
        for n in range(people)
        for v in range(visits)
    ]
    table = pd.DataFrame(rows, columns=["subject", "visit", "label", "fails"])
    cohort = Cohort(Description(format="manifest", classes=("CN", "MCI", "AD")), table)
    return Losses.of(cohort, table["visit"][table["fails"]].tolist())


def test_losses_that_differ_by_class_are_warned_of(tmp_path):
    losses = losses_of({"AD": 8, "CN": 1, "MCI": 2})
    assert "CN 1 of 30 (3%), MCI 2 of 30 (7%), AD 8 of 30 (27%)" in losses.warning
    Review.of({}, QcSettings()).write_page(tmp_path / "index.html", ".", False, losses)
    assert "losses differ by class" in (tmp_path / "index.html").read_text()


@pytest.mark.parametrize("lost", [(0, 0, 0), (4, 5, 6), (0, 0, 1), (30, 30, 30)])
def test_even_losses_and_one_persons_many_visits_bring_no_warning(lost):
    assert losses_of(dict(zip(("CN", "MCI", "AD"), lost, strict=True)), visits=6).warning is None


def test_a_limit_can_be_moved_or_lifted():
    assert judge({"t1_fit": 0.9}, QcSettings(limits={"t1_fit": (0.95, None)})).problems
    assert not judge({"t1_noise": 1}, QcSettings(limits={"t1_noise": (None, None)})).problems


def test_limits_in_the_wrong_order_are_refused():
    with pytest.raises(ValueError, match=r"t1_noise should be \[minimum, maximum\], got \[0.1, 0"):
        QcSettings(limits={"t1_noise": (0.1, 0)})


@pytest.mark.parametrize("name", ["t1_fit", "t1_contrast", "t1_edges_over_grain"])
def test_a_measure_that_follows_atrophy_excludes_only_under_a_users_limit(name):
    assert not judge({name: -1}, QcSettings()).problems
    assert judge({name: -1}, QcSettings(limits={name: (0, None)})).problems


def test_aligned_volumes_are_judged_against_their_cohort():
    review = Review.of(
        {str(n): {"aligned_coverage": c} for n, c in enumerate([0.08, 0.09, 0.09, 0.04])},
        QcSettings(),
    )
    assert review.failed == ["3"]
    assert review.partial_coverage == pytest.approx(0.085)


def test_a_t88_voxel_lands_where_the_matrix_says_and_its_edge_keeps_its_value():
    stored = np.zeros((176, 208, 176), np.float32)
    stored[110:120, 90:100, 60:70] = 7
    placed = place_t88(Volume(stored[::-1], np.eye(4))).mni
    assert placed.centre_of_mass() == pytest.approx(
        (T88_VOXEL_TO_MNI @ [114.5, 94.5, 64.5, 1])[:3], abs=0.6
    )
    assert placed.data[placed.data > 0] == pytest.approx(7)


def test_a_corrupt_scan_is_recorded_and_stops_nothing(tmp_path):
    (tmp_path / "t1.nii").write_bytes(b"not an image")
    scans = {"visit": {"t1": Scan(files=("t1.nii",), digest="1")}}
    cohort = Cohort(Description(format="manifest", classes=("A", "B", "C")), None, scans)
    entries = preprocess_cohort(cohort, tmp_path, PreprocessSettings(), Cache(tmp_path / "cache"))
    assert (
        read_json(entries["visit"] / "qc.json")["error"]
        == "the file is corrupt, cut short or no image"
    )
