import json
import tarfile
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alzfuse.cohort.cohort import FrameTimes, Scan
from alzfuse.cohort.pet.timing import frame_weights, minutes_after_injection, retiming
from alzfuse.cohort.readers.single_scan import pet_at
from alzfuse.core.errors import InputError
from alzfuse.tables.findings import Refusal
from tests.cohort.downloads import Adni, Folder

WINDOW = {"pet_minutes": (75, 105)}
STARTS, DURATIONS = [0, 600, 4200, 5100, 5700], [600, 3600, 900, 600, 900]
WEIGHTS = (0, 0, 600, 600, 600)


def bids(starts=STARTS, durations=DURATIONS, injection=0):
    return {"InjectionStart": injection, "FrameTimesStart": starts, "FrameDuration": durations}


def draft(*columns, **more):
    table = {"Values": np.transpose(columns).tolist(), **more}
    return {"Time": {"InjectionStart": 0, "FrameTimes": table}}


@pytest.fixture
def weights(tmp_path):
    def of(sidecar, frames=None, **timing):
        (tmp_path / "a.b.json").write_text(json.dumps(sidecar))
        return frame_weights(pet_at(tmp_path / "a.b.nii.gz", **timing)[1], frames)

    return of


@pytest.mark.parametrize(
    "sidecar",
    [
        bids(),
        bids([start + 36_000 for start in STARTS], injection=36_000),
        bids(np.add(STARTS, np.divide(DURATIONS, 2)).tolist()) | {"ScanStart": 0},
        bids(durations="n/a"),
        draft(STARTS, np.add(STARTS, DURATIONS)),
        draft(STARTS, DURATIONS),
        draft(DURATIONS, STARTS, Labels=["frameDuration", "frameStart"], Units=["s", "seconds"]),
        draft(np.divide(STARTS, 60), np.add(STARTS, DURATIONS) / 60, Units=["min", "m"]),
    ],
)
def test_one_scan_written_in_many_ways(weights, sidecar):
    assert weights(sidecar, 5, **WINDOW) == WEIGHTS
    with pytest.raises(Refusal, match="span more than 45 minutes"):
        weights(sidecar, 5)


@pytest.mark.parametrize(
    ("sidecar", "frames", "cause"),
    [
        ({}, 5, "has no frame timing"),
        ({}, 1, "has no frame timing"),
        (bids(injection="n/a"), 5, "not timed from the injection"),
        (bids(starts=None), 5, "not timed from the injection"),
        (bids([0], [720]), 1, "less than half of the window"),
        (bids([5700, 6000], [300, 300]), 2, "less than half of the window"),
        (bids([0], [6600]), 1, "last far beyond the window"),
        (bids(), 1, "sum of frames"),
        (bids(), 4, "differ in number"),
        (bids(STARTS[1:]), 5, "differ in length"),
        (bids(durations=np.add(STARTS, DURATIONS).tolist()), 5, "holds end times"),
        (bids([4500, 4500], [1800, 1800]), 2, "overlap"),
        (bids([75, 90], [15, 15]), 2, "implausible as seconds"),
        (bids([0], [1800], injection=4500), 1, "time of injection is implausible"),
        (bids([0], [1_800_000], injection=-4_500_000), 1, "in milliseconds"),
        (draft(STARTS, DURATIONS, Units=["s", "furlongs"]), 5, r"Time\.FrameTimes should"),
    ],
)
def test_a_window_that_cannot_be_applied_is_refused(weights, sidecar, frames, cause):
    with pytest.raises(Refusal, match=cause):
        weights(sidecar, frames, **WINDOW)


def test_without_a_window_only_a_late_static_protocol_will_do(weights):
    assert weights({}, 6) is None
    assert weights({"FrameDuration": 0}, 1) is None
    assert weights({"FrameDuration": 300}, 3) == (300, 300, 300)
    assert weights(bids([0, 600], [600, 300], injection=None), 2) == (600, 300)
    with pytest.raises(Refusal, match="span 100 minutes"):
        weights(bids([0, 4800], [1200, 1200], injection=None), 2)
    with pytest.raises(Refusal, match="blood flow"):
        weights(bids([0], [1200]), 1)
    assert weights(bids([0], [1200]), 1, pet_minutes=(0, 20)) == (1200,)


def test_a_stated_start_replaces_the_sidecars(weights):
    assert weights(bids([0, 900], [900, 900]), 2, pet_start_minutes=80, **WINDOW) == (900, 600)
    assert weights({}, 1, pet_start_minutes=80, **WINDOW) is None
    with pytest.raises(Refusal, match="less than half"):
        weights({}, 1, pet_start_minutes=30, **WINDOW)


@pytest.mark.parametrize(
    ("starts", "durations", "injection", "expected", "note"),
    [
        ([0, 1200, 4800, 6000], [1200, 3600, 1200, 600], 0, (0, 0, 1200, 0), ""),
        ([4500, 5100], [600, 600], 0, (300, 600), ""),
        ([0, 600], [600, 600], None, (600, 600), ""),
        ([0, 600], [600, 600], 0, (600, 600), "its files say minute 0"),
        ([0, 1200], [1200, 5400], None, (1200, 0), "starts at the injection"),
    ],
)
def test_a_given_start_leaves_sound_times_alone(starts, durations, injection, expected, note):
    times = FrameTimes(starts=starts, durations=durations, injection=injection)
    scan = Scan(files=("a.nii",), times=times, pet_minutes=(80, 100), pet_start_minutes=80)
    assert frame_weights(scan) == expected
    assert retiming(scan).endswith(note) if note else not retiming(scan)


def test_a_given_start_does_not_move_a_long_early_scan_into_the_window(weights):
    with pytest.raises(Refusal, match="less than half"):
        weights(bids([0, 1800], [1800, 1800]), 2, pet_start_minutes=75, **WINDOW)


def test_milliseconds_are_converted_on_request_and_seconds_left_alone(weights):
    slow = bids([1000 * each - 500 for each in STARTS], [1000 * each for each in DURATIONS], -500)
    for sidecar in (slow, bids()):
        assert weights(sidecar, 5, pet_milliseconds=True, **WINDOW) == WEIGHTS


@given(
    st.lists(st.integers(120, 900), min_size=2, max_size=30),
    st.integers(0, 100),
    st.integers(10, 40),
    st.integers(-5000, 5000),
)
def test_weights_count_each_second_of_the_window_once(durations, first, length, zero):
    owners = np.repeat(range(len(durations)), durations)
    counted = np.bincount(owners[60 * first : 60 * (first + length)], minlength=len(durations))
    starts = zero + np.cumsum([0, *durations[:-1]])
    times = FrameTimes(starts=starts.tolist(), durations=durations, injection=zero)
    scan = Scan(files=("a.nii",), times=times, pet_minutes=(first, first + length))
    if counted.sum() < 30 * length:
        with pytest.raises(Refusal, match="less than half"):
            frame_weights(scan)
    elif counted @ (counted / durations) >= counted.sum() / 2:
        assert frame_weights(scan) == tuple(counted)


def test_the_dallas_sidecars_are_named_as_milliseconds_and_then_read(real_data, tmp_path):
    with tarfile.open(real_data / "bids/dlbs_sidecars.tar.gz") as archive:
        tau = [each for each in archive if each.name.endswith("AV1451_run-1_pet.json")]
        archive.extractall(tmp_path, tau, filter="data")
    outcomes = Counter()
    for each in tau:
        image = (tmp_path / each.name).with_suffix(".nii.gz")
        with pytest.raises(Refusal, match="in milliseconds"):
            pet_at(image)
        scan = pet_at(image, pet_milliseconds=True, pet_minutes=(80, 100))[1]
        try:
            outcomes[frame_weights(scan), minutes_after_injection(scan)] += 1
        except Refusal as refusal:
            outcomes[refusal.finding.where] += 1
    assert outcomes == {
        ((1200, 0), (80, 100)): 125,
        ((300,) * 4, (80, 100)): 58,
        "2 starts and 4 durations": 1,
    }


@pytest.mark.parametrize(
    ("sidecar", "cause"),
    [
        ({"AttenuationCorrection": "None"}, "no attenuation correction"),
        ({"AttenuationCorrection": False}, "no attenuation correction"),
        ({"AttenuationCorrectionMethod": "none"}, "no attenuation correction"),
        ({"SeriesDescription": "PET Brain (NoAC)"}, "no attenuation correction"),
        ({"SeriesDescription": "Tau_Uncorrected"}, "no attenuation correction"),
        ({"Modality": "MR"}, "the PET is an MRI"),
    ],
)
def test_what_a_sidecar_gives_away(weights, sidecar, cause):
    with pytest.raises(Refusal, match=cause):
        weights(sidecar)
    assert weights({"AttenuationCorrection": "CT", "SeriesDescription": "Tau AC nacre"}) is None
    assert weights({"SeriesDescription": "Tau AC motion-uncorrected"}) is None


@pytest.fixture
def manifest(tmp_path):
    folder = Folder(tmp_path, "manifest")
    rows = [f"{name},{name},70,F,{name}/t1.nii,{name}/pet.nii.gz" for name in ("CN", "MCI", "AD")]
    folder.write("manifest.csv", "subject,label,age,sex,t1,pet", *rows)
    for name in ("CN", "MCI", "AD"):
        folder.write(f"{name}/t1.nii")
        folder.write(f"{name}/pet.nii.gz")
    return folder


def test_manifests_and_adni_read_sidecars_too(manifest, tmp_path):
    for folder in (manifest, Adni(tmp_path / "adni")):
        for scans in folder.read().scans.values():
            folder.write(scans["pet"].files[0].split(".nii")[0] + ".json", json.dumps(bids()))
        with pytest.raises(InputError, match=r"Set data\.pet_minutes"):
            folder.read()
        cohort = folder.read(**WINDOW)
        assert [frame_weights(each["pet"]) for each in cohort.scans.values()] == [WEIGHTS] * 3
        assert cohort.description.notes["pet_minutes"] == "75 to 105"


def test_a_scan_from_other_minutes_than_the_rest_is_a_problem_until_excluded(manifest):
    manifest.add("manifest.csv", "odd,CN,70,F,odd/t1.nii,odd/pet.nii")
    manifest.write("odd/t1.nii")
    manifest.write("odd/pet.nii")
    for name, start in (("CN", 4800), ("MCI", 4800), ("AD", 5100), ("odd", 2400)):
        manifest.write(f"{name}/pet.json", json.dumps(bids([start], [1200])))
    with pytest.raises(InputError, match="odd: minutes 40 to 60, against 80 to 100"):
        manifest.read()
    manifest.exclusions.write_text("subject\nodd\n")
    assert manifest.read().description.notes["pet_minutes"] == "80 to 100"


@pytest.mark.parametrize("seconds", [None, [0, 300, 600]])
def test_a_scan_as_the_first_release_stored_it_keeps_its_weights(seconds):
    stored = {"files": ["a.nii"], "dicom": False, "geometry": "header", "digest": "abc"}
    scan = Scan(**stored, frame_seconds=seconds)
    assert frame_weights(scan, 3) == (seconds and tuple(seconds))
    assert Scan(**scan.model_dump()) == scan
