import errno
import shutil
import subprocess
import tarfile
from pathlib import Path

import dcm2niix
import numpy as np
import pydicom
import pytest
from pydicom import uid

from alzfuse.cohort.readers.adni.images import Series
from alzfuse.cohort.readers.single_scan import pet_at, scan_at
from alzfuse.core.errors import InputError
from alzfuse.imaging.io.dicom_pixels import read_pixels
from alzfuse.imaging.io.dicom_slices import read_slices
from alzfuse.imaging.io.reader import read_frames, read_volume
from alzfuse.imaging.volume import ScanError
from alzfuse.simulate.scanner import random_pose
from tests.imaging.dicoms import AFFINE, noise, pet_slices, t1_slices, write_enhanced, write_series

SAMPLES = Path(pydicom.__file__).parent / "data/test_files"
# As on a full disk, the real program's output lacks its end.
CUT_SHORT = f'{dcm2niix.bin} "$@"; for last; do :; done; truncate -s -2 "${{last%.dcm}}.nii"'
DYNAMIC = [(0, 10), (10, 70), (70, 85), (85, 95), (95, 110)]
WINDOW = {"pet_minutes": (75, 105)}


def t1(path):
    return read_volume(*scan_at(path))


def pet(path, **timing):
    return read_frames(*pet_at(path, **timing), "pet")


def frames(count):
    return [noise(seed) for seed in range(count)]


def by_dcm2niix(folder, out):
    subprocess.run([dcm2niix.bin, "-f", "scan", "-o", out, folder], check=True, capture_output=True)
    return t1(out / "scan.nii")


@pytest.mark.parametrize("axes", [[0, 1, 2], [1, 2, 0], [2, 0, 1], [1, 0, 2]])
def test_an_oblique_series_lies_where_dcm2niix_puts_it(axes, tmp_path):
    affine = random_pose(np.random.default_rng(0), 20, 30) @ AFFINE[[*axes, 3]]
    ours = t1(write_series(tmp_path / "a", t1_slices(noise(), affine)))
    theirs = by_dcm2niix(tmp_path / "a", tmp_path)
    assert ours.affine == pytest.approx(theirs.affine, abs=1e-3)
    assert ours.data == pytest.approx(theirs.data, rel=1e-4)


@pytest.mark.slow
def test_a_real_series_is_read_as_dcm2niix_reads_it(real_data, tmp_path):
    with tarfile.open(real_data / "t1/studyforrest_dicom.tar.xz") as archive:
        archive.extractall(tmp_path / "a", filter="data")
    ours, theirs = t1(tmp_path / "a"), by_dcm2niix(tmp_path / "a", tmp_path)
    assert ours.affine == pytest.approx(theirs.affine, abs=1e-3)
    assert np.array_equal(ours.data, theirs.data)


@pytest.mark.parametrize("gain", [1e-6, 1e-3, 1e-2, 1e4])
def test_each_slice_keeps_its_slope_however_small(gain, tmp_path):
    (frame,) = pet(write_series(tmp_path, pet_slices([gain * noise()])))
    assert frame.volume.data / gain == pytest.approx(noise(), rel=1e-3)
    assert frame.volume.affine == pytest.approx(AFFINE)


@pytest.mark.parametrize(
    "syntax", [uid.ImplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian, uid.RLELossless]
)
def test_transfer_syntaxes(syntax, tmp_path):
    (frame,) = pet(write_series(tmp_path, pet_slices([1e-4 * noise()]), syntax=syntax))
    assert frame.volume.data * 1e4 == pytest.approx(noise(), rel=1e-3)


@pytest.mark.parametrize("kind", ["RLE", "jp2klossless", "jpeg_ls_lossless", "bigendian"])
def test_pydicoms_compressed_samples_equal_its_plain_one(kind):
    (plane,) = read_pixels(read_slices(SAMPLES / f"MR_small_{kind}.dcm"))
    assert np.array_equal(plane, pydicom.dcmread(SAMPLES / "MR_small.dcm").pixel_array)


@pytest.mark.parametrize(
    "tags",
    [
        {"ImageType": ["ORIGINAL", "PRIMARY", "P"]},
        {"ImageType": ["ORIGINAL", "PRIMARY", "PHASE MAP"], "SeriesInstanceUID": "1.2.4"},
        {"EchoTime": 5},
    ],
)
def test_the_first_magnitude_image_is_the_t1(tags, tmp_path):
    slices = t1_slices(noise(1), **tags) + t1_slices(noise())
    assert t1(write_series(tmp_path, slices)).data == pytest.approx(noise(), rel=1e-3)


@pytest.mark.parametrize("place", range(4))
def test_a_magnitude_image_may_be_interleaved_with_its_other_parts(place, tmp_path):
    image = np.tile(noise(), 3)
    parts = [t1_slices(image / 2, ImageType=["ORIGINAL", "PRIMARY", kind]) for kind in "PRI"]
    parts.insert(place, t1_slices(image))
    slices = [each for position in zip(*parts, strict=True) for each in position]
    assert t1(write_series(tmp_path / "all", slices)).data == pytest.approx(image, rel=1e-3)
    with pytest.raises(ScanError, match="incomplete"):
        t1(write_series(tmp_path / "cut", slices, without=range(8)))


def test_one_enhanced_file_is_a_series(tmp_path):
    phase = t1_slices(noise(1), ImageType=["ORIGINAL", "PRIMARY", "P"])
    volume = t1(write_enhanced(tmp_path / "1.2.840.7", phase + t1_slices(noise())[::-1]))
    assert volume.data == pytest.approx(noise(), rel=1e-3)
    assert volume.affine == pytest.approx(AFFINE)
    dynamic = write_enhanced(tmp_path / "pet.dcm", pet_slices(frames(5), DYNAMIC)[::-1])
    found = pet(dynamic, **WINDOW)
    assert [frame.seconds for frame in found] == [600, 600, 600]
    assert found[0].volume.data == pytest.approx(noise(2), rel=1e-3)


def test_copies_and_other_files_beside_a_series_do_no_harm(tmp_path):
    write_series(tmp_path / "a", pet_slices(frames(2)))
    shutil.copytree(tmp_path / "a", tmp_path / "copy")
    write_series(tmp_path / "ct", t1_slices(noise(), Modality="CT", SeriesInstanceUID="1.2.4"))
    shutil.copy(SAMPLES / "dicomdirtests/DICOMDIR", tmp_path)
    (tmp_path / "notes.txt").write_text("no image")
    assert [frame.number for frame in pet(tmp_path)] == [1, 2]


@pytest.mark.parametrize(
    ("injected", "tags"),
    [
        (9 * 3600, {}),
        (23 * 3600, {}),  # past midnight
        (9 * 3600, {"ActualFrameDuration": None}),
        (9 * 3600, {"AcquisitionTime": "090000"}),  # every frame has the series' time
    ],
)
def test_the_window_applies_to_dicom(injected, tags, tmp_path):
    write_series(tmp_path, pet_slices(frames(5), DYNAMIC, injected, **tags))
    with pytest.raises(ScanError, match="span more than 45 minutes"):
        pet(tmp_path)
    found = pet(tmp_path, **WINDOW)
    assert [(frame.number, frame.seconds) for frame in found] == [(3, 600), (4, 600), (5, 600)]
    assert found[-1].volume.data == pytest.approx(noise(4), rel=1e-3)


def test_an_unknown_injection_is_not_taken_for_the_scans_start(tmp_path):
    unknown = {"RadiopharmaceuticalInformationSequence": None}
    write_series(tmp_path, pet_slices(frames(5), DYNAMIC, **unknown))
    with pytest.raises(ScanError, match="not timed from the injection"):
        pet(tmp_path, **WINDOW)
    assert [frame.number for frame in pet(tmp_path, pet_start_minutes=0, **WINDOW)] == [3, 4, 5]


def test_placeholders_for_times_do_not_stop_a_static_protocol(tmp_path):
    junk = {"ActualFrameDuration": 1, "AcquisitionTime": "000000", "FrameReferenceTime": 0}
    write_series(tmp_path, pet_slices(frames(2), **junk))
    assert [frame.seconds for frame in pet(tmp_path)] == [None, None]


@pytest.mark.parametrize("acquired", ["000000", "073000"])
def test_an_anonymised_injection_is_unknown(acquired, tmp_path):
    write_series(tmp_path, pet_slices([noise()], injected=0, AcquisitionTime=acquired))
    assert [frame.minutes for frame in pet(tmp_path)] == [None]


def test_frames_tell_the_scans_minutes_and_whether_it_was_retimed(tmp_path):
    late = write_series(tmp_path / "late", pet_slices(frames(5), DYNAMIC))
    early = write_series(tmp_path / "early", pet_slices(frames(2), [(0, 10), (10, 20)]))
    assert pet(late, pet_start_minutes=80, **WINDOW)[0][2:] == (3, (75, 105), "")
    moved = pet(early, pet_start_minutes=80)[0]
    assert moved.minutes == (80, 100)
    assert "its files say minute 0" in moved.retiming


@pytest.mark.parametrize("kind", ["ORIGINAL", "DERIVED"])
@pytest.mark.parametrize(
    ("folder", "description", "whole"),
    [
        ("AV1451_Coreg,_Avg,_Std_Img_and_Vox_Siz,_Uniform_6mm_Res", "Brain dynamic", True),
        ("AV1451_Tau", "AV1451 Co-registered, Averaged", True),
        ("AV1451_Tau", "Dynamic_SUM", True),
        ("AV1451_Co-registered_Dynamic", "Dynamic_SUM", False),
        ("AV1451_Tau", "Brain dynamic", False),
        ("AV1451_Tau", None, False),
    ],
)
def test_only_an_average_may_keep_its_sources_counts(kind, folder, description, whole, tmp_path):
    tags = {"ImageType": [kind, "PRIMARY"], "NumberOfSlices": 109, "NumberOfTimeSlices": 6}
    write_series(tmp_path, pet_slices([noise()], SeriesDescription=description, **tags))
    files = tuple(file.name for file in tmp_path.iterdir())
    scan = Series("002_S_0001", 1, "", folder, 1, 1, files).scan()
    if whole:
        assert len(read_frames(tmp_path, scan, "pet")) == 1
    else:
        with pytest.raises(ScanError, match="1 of 6 frames"):
            read_frames(tmp_path, scan, "pet")


def test_any_lost_files_are_noticed(tmp_path):
    slices, random = pet_slices(frames(3)), np.random.default_rng(0)
    losses = [range(10), range(10, 20), range(20, 30), (0, 10, 20), (4, 14, 24), (9, 19, 29)]
    losses += [random.choice(30, count, replace=False) for count in (1, 2, 3, 10)]
    for number, lost in enumerate(losses):
        with pytest.raises(ScanError, match="series is incomplete"):
            pet(write_series(tmp_path / str(number), slices, without=list(lost)))


@pytest.mark.parametrize("lost", [[5], [0, 1]])
def test_a_t1_with_lost_files_is_refused(lost, tmp_path):
    with pytest.raises(ScanError, match="series is incomplete"):
        t1(write_series(tmp_path, t1_slices(noise()), without=lost))


@pytest.mark.parametrize(
    ("tags", "reason"),
    [
        ({"ImageOrientationPatient": None}, "gives no orientation"),
        ({"ImageOrientationPatient": [0] * 6}, "gives no orientation"),
        ({"ImagePositionPatient": None}, "gives no orientation"),
        ({"CorrectedImage": ["DECY", "NORM"]}, "no attenuation correction"),
        ({"CorrectedImage": None, "SeriesDescription": "Brain_NAC"}, "no attenuation correction"),
        ({"Modality": "MR"}, "the PET is no PET"),
        ({"AcquisitionTime": "090100"}, "shows blood flow"),
        ({"PixelData": bytes(10)}, "corrupt, cut short"),
    ],
)
def test_a_pet_that_cannot_be_trusted_is_refused(tags, reason, tmp_path):
    with pytest.raises(ScanError, match=reason):
        pet(write_series(tmp_path, pet_slices([noise()], **tags)))


@pytest.mark.parametrize(
    ("slices", "reason"),
    [
        (pet_slices([noise()]), "the T1 is no T1"),
        (t1_slices(noise())[:1], "whole series' folder"),
        (t1_slices(noise(), ImageType=["ORIGINAL", "PRIMARY", "P"]), "give the magnitude"),
        (t1_slices(noise()) + t1_slices(noise(), SeriesInstanceUID="1.2.4"), "not one series"),
        (t1_slices(noise()) + t1_slices(noise(1)), "several volumes"),
    ],
)
def test_a_t1_that_cannot_be_trusted_is_refused(slices, reason, tmp_path):
    with pytest.raises(ScanError, match=reason):
        t1(write_series(tmp_path, slices))


def test_a_file_cut_anywhere_is_a_verdict_and_no_crash(tmp_path):
    file = write_series(tmp_path, pet_slices([noise()])) / "0.dcm"
    content = file.read_bytes()
    for kept in range(0, len(content), 37):
        file.write_bytes(content[:kept])
        with pytest.raises(ScanError, match=r"cut short|incomplete"):
            pet(tmp_path)


@pytest.mark.parametrize(
    ("script", "error"),
    [
        ("kill -9 $$", MemoryError),
        ("exit 1", InputError),
        ("exit 0", InputError),
        (CUT_SHORT, InputError),
    ],
)
def test_a_failing_dcm2niix_is_no_verdict_on_the_scan(script, error, tmp_path, monkeypatch):
    write_series(tmp_path / "a", t1_slices(noise()), syntax=uid.RLELossless)
    program = tmp_path / "dcm2niix"
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    monkeypatch.setattr(dcm2niix, "bin", str(program))
    with pytest.raises(error) as caught:
        t1(tmp_path / "a")
    assert not isinstance(caught.value, ScanError)


@pytest.mark.parametrize("failure", [MemoryError(), OSError(errno.EIO, "Input/output error")])
def test_a_failure_that_a_library_wraps_is_no_verdict_either(failure, tmp_path, monkeypatch):
    def fail(*_, **__):
        raise OSError("No tag to read") from failure

    write_series(tmp_path, t1_slices(noise()))
    monkeypatch.setattr(pydicom, "dcmread", fail)
    with pytest.raises(type(failure)) as caught:
        t1(tmp_path)
    assert caught.value is failure
