import gzip
from itertools import permutations, product

import nibabel as nib
import numpy as np
import pytest

from alzfuse.cohort.cohort import Scan
from alzfuse.cohort.readers.single_scan import pet_at, scan_at
from alzfuse.core.errors import InputError
from alzfuse.core.files import write_json
from alzfuse.imaging.io.reader import check_header, read_frames, read_volume
from alzfuse.imaging.volume import ScanError, Volume, load_volume, save_volume
from alzfuse.simulate.scanner import random_pose

AFFINE = nib.affines.from_matvec(np.diag([10.0, 10, 12]), [-60, -70, -50])
MARK_MM = [-40, 20, 34]  # left, front and top


def marked():
    data = np.ones((12, 14, 10), np.float32)
    data[2, 9, 7] = 100
    return nib.Nifti1Image(data, AFFINE)


def mark_of(volume):
    return volume.points(volume.data == volume.data.max())[0]


def read(image, folder, name="scan.nii.gz", modality="t1"):
    nib.save(image, folder / name)
    return [frame.volume for frame in read_frames(*scan_at(folder / name), modality)]


@pytest.mark.parametrize("axes", list(permutations(range(3))))
def test_left_stays_left_in_every_axis_order(axes, tmp_path):
    for flips in product([1, -1], repeat=3):
        (volume,) = read(marked().as_reoriented(np.c_[axes, flips]), tmp_path)
        assert volume.data.tolist() == marked().get_fdata().tolist()
        assert volume.affine == pytest.approx(AFFINE)


@pytest.mark.parametrize(
    ("kind", "name"),
    [(nib.MGHImage, "a.mgz"), (nib.Nifti2Image, "a.nii"), (nib.Nifti1Pair, "a.img")],
)
def test_other_containers(kind, name, tmp_path):
    (volume,) = read(kind(marked().get_fdata(dtype=np.float32), AFFINE), tmp_path, name)
    assert mark_of(volume) == pytest.approx(MARK_MM)


def test_an_oblique_and_sheared_header_is_kept_whole(tmp_path):
    change = random_pose(np.random.default_rng(0), 25, 30)
    change[0, 1] += 0.1
    (volume,) = read(nib.Nifti1Image(marked().dataobj, change @ AFFINE), tmp_path)
    assert mark_of(volume) == pytest.approx(nib.affines.apply_affine(change, MARK_MM), abs=1e-3)


def test_metres_tiny_slopes_big_endian_and_a_fourth_axis_of_one(tmp_path):
    header = nib.Nifti1Header(endianness=">")
    data = (marked().get_fdata()[..., None]).astype(">i2")
    image = nib.Nifti1Image(data, np.diag([1e-3, 1e-3, 1e-3, 1]) @ AFFINE, header, dtype=">i2")
    image.header.set_slope_inter(1e-8, 0)
    image.header.set_xyzt_units("meter")
    (volume,) = read(image, tmp_path)
    assert (volume.data.dtype, volume.data.max()) == (np.float32, pytest.approx(1e-6))
    assert mark_of(volume) == pytest.approx(MARK_MM, abs=1e-3)


def test_the_sform_wins_over_a_shifted_qform(tmp_path):
    image = marked()
    image.set_qform(nib.affines.from_matvec(np.eye(3), [9, 9, 9]) @ AFFINE, 1, update_affine=False)
    assert mark_of(read(image, tmp_path)[0]) == pytest.approx(MARK_MM)


def test_values_that_are_no_numbers_become_no_data(tmp_path):
    image = marked()
    image.dataobj[0, 0, :3] = np.nan, np.inf, -np.inf
    assert read(image, tmp_path)[0].data[0, 0, :4].tolist() == [0, 0, 0, 1]


def test_frames_from_one_file_or_from_several(tmp_path):
    frames = [marked().get_fdata() * gain for gain in (1, 2)]
    together = read(nib.Nifti1Image(np.stack(frames, -1), AFFINE), tmp_path, modality="pet")
    for number, frame in enumerate(frames):
        nib.save(nib.Nifti1Image(frame, AFFINE), tmp_path / f"{number}.nii")
    apart = read_frames(tmp_path, Scan(files=("0.nii", "1.nii")), "pet")
    assert [v.data.max() for v in together] == [f.volume.data.max() for f in apart] == [100, 200]


@pytest.mark.parametrize(
    ("geometry", "shape", "index"),
    [
        ("oasis-t88", (176, 208, 176), (170, 200, 170)),
        ("oasis-raw", (256, 256, 128), (250, 250, 120)),
        ("oasis-subj", (256, 256, 160), (250, 250, 150)),
    ],
)
def test_oasis_images_are_oriented_by_their_kind(geometry, shape, index, tmp_path):
    """The far corner of each of these grids is left, front and top."""
    data = np.zeros((*shape, 1), np.uint8)
    data[index] = 1
    nib.save(nib.AnalyzeImage(data, None), tmp_path / "a.img")
    volume = read_volume(tmp_path, Scan(files=("a.hdr", "a.img"), geometry=geometry))
    assert np.sign(mark_of(volume)).tolist() == [-1, 1, 1]


def unoriented():
    return nib.Nifti1Image(marked().dataobj, None)


def mirrored_forms():
    image = marked()
    image.set_qform(np.diag([-1, 1, 1, 1]) @ AFFINE, 1, update_affine=False)
    return image


@pytest.mark.parametrize(
    ("image", "reason"),
    [
        (unoriented(), "gives no orientation"),
        (mirrored_forms(), "contradicts itself on left and right"),
        (nib.Nifti1Image(np.ones((12, 14, 10, 2)), AFFINE), "the T1 holds several volumes"),
        (nib.Nifti1Image(np.ones((12, 14)), AFFINE), "no 3D volume"),
        (nib.Nifti1Image(np.ones((12, 14, 10), np.complex64), AFFINE), "colour or complex"),
        (nib.Nifti1Image(marked().dataobj, np.eye(4)), "field of view is not a head's"),
        (nib.Nifti1Image(np.zeros((12, 14, 10)), AFFINE), "the T1 is empty"),
        (nib.Nifti1Image(np.full((12, 14, 10), np.nan), AFFINE), "the T1 is empty"),
    ],
)
def test_what_cannot_be_trusted_is_refused(image, reason, tmp_path):
    with pytest.raises(ScanError, match=reason):
        read(image, tmp_path)


def test_analyze_outside_oasis_is_refused(tmp_path):
    with pytest.raises(ScanError, match="gives no orientation"):
        read(nib.AnalyzeImage(marked().dataobj, AFFINE), tmp_path, "a.img")


def test_a_header_that_claims_a_huge_volume_is_refused_unread(tmp_path):
    image = marked()
    header = image.header.copy()
    header.set_data_shape((30_000, 30_000, 30_000))
    header.set_sform(np.diag([0.01, 0.01, 0.01, 1]))
    (tmp_path / "a.nii").write_bytes(header.binaryblock + bytes(4))
    for function in (check_header, read_frames):
        with pytest.raises(ScanError, match="too large"):
            function(*scan_at(tmp_path / "a.nii"), "t1")


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.mgz"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.6])
def test_a_truncated_file_is_refused(name, kept, tmp_path):
    nib.save(
        nib.Nifti1Image(np.random.default_rng(0).random((12, 14, 10), np.float32), AFFINE),
        tmp_path / name,
    )
    content = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(content[: int(kept * len(content))])
    with pytest.raises(ScanError, match="corrupt, cut short or no image"):
        read_frames(*scan_at(tmp_path / name), "t1")


def test_a_folder_without_a_series_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("no image")
    with pytest.raises(ScanError, match="neither NIfTI, MGZ nor DICOM"):
        read_frames(*scan_at(tmp_path), "t1")


def test_a_folder_is_not_taken_for_the_image_in_it(tmp_path):
    for function in (check_header, read_frames):
        with pytest.raises(ScanError, match="the scan's folder is empty"):
            function(*scan_at(tmp_path), "t1")
    nib.save(marked(), tmp_path / "a.nii.gz")
    with pytest.raises(ScanError, match=r"no DICOM series: give the file a\.nii\.gz itself"):
        read_frames(*scan_at(tmp_path), "t1")


@pytest.mark.parametrize("name", ["a.nrrd", "a.zip", "a.tar.gz", "a.PAR", "a.gii"])
def test_another_format_is_not_called_corrupt(name, tmp_path):
    (tmp_path / name).write_bytes(nib.GiftiImage().to_bytes())
    for function in (check_header, read_frames):
        with pytest.raises(ScanError, match=f"neither NIfTI, MGZ nor DICOM: convert {name}"):
            function(*scan_at(tmp_path / name), "t1")


@pytest.mark.parametrize(("kept", "lost"), [("a.hdr", "a.img"), ("a.img", "a.hdr")])
def test_the_lost_half_of_a_pair_is_named(kept, lost, tmp_path):
    nib.save(nib.Nifti1Pair(marked().dataobj, AFFINE), tmp_path / "a.img")
    (tmp_path / lost).unlink()
    for function in (check_header, read_frames):
        with pytest.raises(ScanError, match=f"put {lost} beside {kept}"):
            function(*scan_at(tmp_path / kept), "t1")


@pytest.mark.parametrize("sixteen_bit", [False, True])
def test_our_files_read_back_in_nibabel_and_carry_no_time(sixteen_bit, tmp_path):
    volume = Volume(marked().get_fdata(dtype=np.float32) * np.float32(1e-7), AFFINE)
    save_volume(tmp_path / "a.nii.gz", volume, sixteen_bit)
    image = nib.load(tmp_path / "a.nii.gz")
    assert image.get_fdata() == pytest.approx(volume.data, rel=2e-3)
    assert image.get_qform() == pytest.approx(image.get_sform())
    assert load_volume(tmp_path / "a.nii.gz").affine == pytest.approx(AFFINE)
    with gzip.open(tmp_path / "a.nii.gz") as file:
        file.read(1)
        assert file.mtime == 0


def test_a_sidecar_times_the_frames_and_an_empty_one_outside_the_window_is_no_fault(tmp_path):
    frames = np.stack([marked().get_fdata() * gain for gain in (0, 1, 2)], -1)
    nib.save(nib.Nifti1Image(frames, AFFINE), tmp_path / "pet.nii.gz")
    times = {
        "InjectionStart": 0,
        "FrameTimesStart": [0, 4200, 5400],
        "FrameDuration": [4200, 1200, 300],
    }
    write_json(tmp_path / "pet.json", times)
    with pytest.raises(InputError, match="more than 45 minutes"):
        read_frames(*pet_at(tmp_path / "pet.nii.gz"), "pet")
    found = read_frames(*pet_at(tmp_path / "pet.nii.gz", pet_minutes=(75, 105)), "pet")
    assert [(frame.volume.data.max(), frame.seconds) for frame in found] == [(100, 900), (200, 300)]


@pytest.mark.parametrize("sform", [0, 1])
def test_a_quaternion_rounded_over_one_is_no_fault(sform, tmp_path):
    image = marked().as_reoriented([[0, -1], [1, 1], [2, 1]])
    image.set_qform(image.affine, 1)
    image.set_sform(image.affine, sform)
    header = nib.Nifti1Header(image.to_bytes()[:348])
    header["quatern_c"] = 1 + 2e-6
    (tmp_path / "a.nii").write_bytes(header.binaryblock + image.to_bytes()[348:])
    assert mark_of(read_volume(*scan_at(tmp_path / "a.nii"))) == pytest.approx(MARK_MM, abs=1e-2)


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [("a.v", b"MATRIX72v", "ECAT"), ("a.i.hdr", b"!INTERFILE :=", "Interfile")],
)
def test_scanners_own_formats_are_refused_by_name(name, content, kind, tmp_path):
    (tmp_path / name).write_bytes(content + bytes(600))
    for path, function in product((tmp_path, tmp_path / name), (check_header, read_frames)):
        with pytest.raises(ScanError, match=f"the scan is {kind}"):
            function(*scan_at(path), "pet")


def test_a_blank_frame_keeps_its_number_and_mostly_blank_frames_are_refused(tmp_path):
    def frames(*gains):
        data = np.stack([marked().get_fdata() * gain for gain in gains], -1)
        nib.save(nib.Nifti1Image(data, AFFINE), tmp_path / "a.nii")
        return read_frames(*pet_at(tmp_path / "a.nii"), "pet")

    assert [frame.number for frame in frames(1, np.nan, 1) if frame.is_blank] == [2]
    with pytest.raises(ScanError, match="frames are blank: frames 1, 3"):
        frames(0, 1, 0)


@pytest.mark.parametrize("axis", range(3))
def test_lost_slopes_are_told_from_clipping(axis, tmp_path):
    data = np.random.default_rng(axis).gamma(4, size=(24, 24, 24))
    stretched = np.rint(32_767 * data / data.max(tuple({0, 1, 2} - {axis}), keepdims=True))
    with pytest.raises(ScanError, match="lost its slices' scale factors"):
        read(nib.Nifti1Image(stretched, AFFINE), tmp_path, modality="pet")
    for sound in (data, data.clip(None, 6)):
        (volume,) = read(nib.Nifti1Image(sound, AFFINE), tmp_path, modality="pet")
        assert volume.data == pytest.approx(sound)


def test_an_absent_file_is_no_verdict_on_the_scan(tmp_path):
    (tmp_path / "link.nii").symlink_to("nowhere")
    for name, cause in (("gone.nii", "missing or unreadable"), ("link.nii", "not fetched")):
        with pytest.raises(InputError, match=cause) as caught:
            read_volume(tmp_path, Scan(files=(name,)))
        assert not isinstance(caught.value, ScanError)
