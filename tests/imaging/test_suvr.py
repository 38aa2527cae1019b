"""SUVR in a person's own regions. The template is the person, so the labels are exact."""

import numpy as np
import pytest
from nibabel.affines import from_matvec

from alzfuse.cohort.parcels import numbers_in, own_regions, parcels
from alzfuse.imaging.anatomy.cerebra import load_cerebra
from alzfuse.imaging.pet.native import load_native_pet, save_native_pet
from alzfuse.imaging.pet.suvr import mean_in_mask, reference_mask, regional_suvr
from alzfuse.imaging.resample import regrid, resample
from alzfuse.imaging.transforms import Chain, Warp
from alzfuse.imaging.volume import Volume
from alzfuse.simulate.scanner import empty_grid


@pytest.fixture(scope="module")
def labels():
    return load_cerebra().t1.with_data(load_cerebra().labels)


@pytest.fixture(scope="module")
def chain(labels):
    grid = regrid(labels, 2)
    return Chain(np.eye(4), Warp(grid.with_data(np.zeros((3, *grid.data.shape), np.float32))))


def scanned(labels, fwhm, mm, skull=0.5):
    """Grey matter has 1 and the meta-temporal region 2, times a gain."""
    uptake = np.ones(2036, np.float32)
    uptake[numbers_in("white")], uptake[numbers_in("csf")], uptake[0] = 1.3, 0.1, skull
    uptake[own_regions()["meta_temporal"]] = 2
    room = from_matvec(np.eye(3), [-16] * 3)
    image = Volume(700 * uptake[np.pad(labels.data, 16)], labels.affine @ room)
    grid = empty_grid(
        np.array([0.3, -17.7, 6.2]), (int(176 / mm), int(212 / mm), int(182 / mm)), mm
    )
    return resample(regrid(image, 1, fwhm), grid)


@pytest.mark.parametrize(("fwhm", "mm", "skull"), [(6, 2, 0.5), (8, 1.5, 2), (4, 2.5, 0)])
def test_correction_recovers_what_blur_took(labels, chain, fwhm, mm, skull):
    table = regional_suvr(
        scanned(labels, fwhm, mm, skull), labels, chain, "inferior_cerebellum", fwhm
    )
    assert table.at["meta_temporal", "suvr"] < 1.85
    planted = {"meta_temporal": 2, "braak_1": 2, "hippocampus": 1, "braak_5_6": 1}
    assert table.loc[list(planted), "suvr_pvc"].to_dict() == pytest.approx(planted, rel=0.02)


def test_each_reference_scales_suvr_by_its_own_uptake(labels, chain):
    pet = scanned(labels, 0, 1)
    pons = regional_suvr(pet, labels, chain, "pons", None)
    assert pons.at["left_putamen", "suvr"] == pytest.approx(1 / 1.3, rel=0.04)
    whole = regional_suvr(pet, labels, chain, "whole_cerebellum", None)
    assert whole.at["whole_cerebellum", "suvr"] == pytest.approx(1)
    inferior, grey = (
        reference_mask(labels, chain, f) for f in ("inferior_cerebellum", "cerebellar_grey")
    )
    assert not (inferior & ~grey).any() and 0.5 < inferior.sum() / grey.sum() < 0.8
    assert labels.points(inferior)[:, 2].mean() < labels.points(grey & ~inferior)[:, 2].mean() - 10


def test_padding_is_no_uptake_and_no_face_is_stored(labels, chain, tmp_path):
    pet = scanned(labels, 6, 2)
    whole = regional_suvr(pet, labels, chain, "inferior_cerebellum", 6)
    heights = pet.affine[2, 3] + 2 * np.arange(pet.data.shape[2])
    save_native_pet(tmp_path / "pet.npz", pet.with_data(pet.data * (heights < 40)), np.eye(4))
    stored = load_native_pet(tmp_path / "pet.npz")
    cut = regional_suvr(stored, labels, chain, "inferior_cerebellum", 6)
    assert cut.loc["left_paracentral"].isna().all()
    assert cut.loc["meta_temporal"].tolist() == pytest.approx(
        whole.loc["meta_temporal"].tolist(), rel=0.01
    )
    assert cut.at["braak_5_6", "suvr"] == pytest.approx(whole.at["braak_5_6", "suvr"], rel=0.03)
    _, forward, up = stored.points(~np.isnan(stored.data)).T
    assert not ((forward > 55) & (up < -40)).any()


def test_a_mask_in_mni152_is_reached_through_the_whole_chain(labels, chain):
    ramp = empty_grid(np.zeros(3), (100, 120, 100), 2)
    ramp = ramp.with_data(
        ramp.points(np.ones(ramp.data.shape, bool))[:, 1].reshape(ramp.data.shape)
    )
    field = chain.warp.field.with_data(
        chain.warp.field.data + np.float32([0, 3, 0])[:, None, None, None]
    )
    moved = Chain(from_matvec(np.eye(3), [0, 4, 0]), Warp(field))
    mask = labels.with_data(labels.data == 17)
    assert mean_in_mask(ramp, moved, mask) == pytest.approx(mask.centre_of_mass()[1] - 7, abs=0.1)


def test_the_braak_regions_share_out_the_cortex_and_the_amygdala():
    stages = [n for name in ("braak_1", "braak_3_4", "braak_5_6") for n in own_regions()[name]]
    assert sorted(stages) == sorted([*own_regions()["cortex"], 18, 54])
    assert {n % 1000 for n in own_regions()["meta_temporal"]} == {6, 7, 9, 15, 18, 54}
    assert sorted(n for each in parcels().values() for n in each.cerebra) == list(range(1, 103))
