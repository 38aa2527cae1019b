"""Each PET's reference region and resolution, and the user's own masks."""

import nibabel as nib
import numpy as np
import pytest
from nibabel.affines import from_matvec

from alzfuse.cohort.settings import DataSettings
from alzfuse.core.errors import InputError

AFFINE = from_matvec(np.diag([-2, 2, 2]), (10, -20, -10))
MASK = np.random.default_rng(0).random((9, 10, 11)) > 0.5
SCALE = {"target": "t.nii.gz", "reference": "t.nii.gz", "slope": 100, "intercept": -100}


def test_adnis_uniform_levels_and_the_tracer_say_how_to_measure():
    pets = {
        "amyloid": {"tracer": "AV45", "pet_level": "uniform_8mm"},
        "fdg": {"tracer": "FDG", "pet_level": "raw"},
    }
    measures = DataSettings(format="adni", pets=pets).measures
    assert {name: (each.reference, each.fwhm) for name, each in measures.items()} == {
        "pet": ("inferior_cerebellum", 6),
        "amyloid": ("whole_cerebellum", 8),
        "fdg": ("pons", None),
    }
    assert DataSettings(format="manifest").measures["pet"].fwhm is None
    own = DataSettings(format="bids", tracer="AV45", pet_fwhm=4.5).measures["pet"]
    assert (own.reference, own.fwhm) == ("whole_cerebellum", 4.5)


@pytest.mark.parametrize("values", [MASK * 1.0, MASK * 255.0, np.where(MASK, 0.9, np.nan)])
def test_a_mask_travels_with_the_cohort(adni, values):
    nib.Nifti1Image(values, AFFINE).to_filename(adni.root / "t.nii.gz")
    scale = adni.read(scales={"centiloid": SCALE}).description.measures["pet"].scales["centiloid"]
    assert (scale.target.unpacked() == MASK).all() and (scale.target.affine == AFFINE).all()


@pytest.mark.parametrize(
    ("values", "affine", "message"),
    [
        (None, None, "no such file"),
        ("text", None, "no sound NIfTI"),
        (MASK * 0.0, AFFINE, "not empty"),
        (MASK * np.arange(11.0), AFFINE, "several labels"),
        (MASK * 1.0, from_matvec(np.eye(3), (100, 100, 100)), "does not place it in MNI152"),
        (MASK * 1.0, None, "does not place it in MNI152"),
    ],
)
def test_a_bad_mask_is_named(adni, values, affine, message):
    if isinstance(values, str):
        (adni.root / "t.nii.gz").write_text(values)
    elif values is not None:
        nib.Nifti1Image(values, affine).to_filename(adni.root / "t.nii.gz")
    with pytest.raises(InputError, match=message):
        adni.read(scales={"centiloid": SCALE})


def test_a_scale_cannot_take_a_regions_name():
    with pytest.raises(ValueError, match="meta_temporal is the name of a region"):
        DataSettings(format="adni", scales={"meta_temporal": SCALE})


def test_a_mask_outside_the_download_is_refused_since_its_edits_would_go_unseen(adni):
    nib.Nifti1Image(MASK * 1.0, AFFINE).to_filename(adni.root / "t.nii.gz")
    with pytest.raises(InputError, match="no such file in the raw data"):
        adni.read(scales={"mine": SCALE | {"target": f"../{adni.root.name}/t.nii.gz"}})
