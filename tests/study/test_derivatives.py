import ants
import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from alzfuse import Study
from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.parcels import own_regions
from alzfuse.cohort.pet_measures import PackedMask, PetMeasure, Scale
from alzfuse.core.errors import InputError
from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.anatomy.cerebra import load_cerebra
from alzfuse.imaging.anatomy.cerebra_grid import GRID
from alzfuse.imaging.derivatives import SPACE, write_visit
from alzfuse.imaging.engines.ants import to_ants
from alzfuse.imaging.own_features import load_chain, load_labels, own_features
from alzfuse.imaging.resample import resample
from alzfuse.study.derivatives import bids_names, write_derivatives
from alzfuse.study.folder import StudyFolder
from tests.studies import run
from tests.table_study import TO_FOLDS, run_stages, write_table_study


@pytest.fixture(scope="module")
def person(small_study):
    study = Study(small_study)
    return study.features.iloc[0], small_study / "data/preprocessed" / study.cohort["visit"].iloc[0]


@pytest.fixture(scope="module")
def named(person, tmp_path_factory):
    folder = tmp_path_factory.mktemp("derivatives") / "sub-1/ses-01"
    write_visit(person[1], folder, {"AV1451": ("pet", PetMeasure())})
    return lambda end: str(next(folder.glob(f"*/sub-1_ses-01_{end}.nii.gz")))


def test_the_suvr_image_gives_the_studys_feature(person, named):
    suvr, labels = (nib.load(named(end)).get_fdata() for end in ("trc-AV1451*suvr_pet", "dseg"))
    assert suvr[labels == 1006].mean() == pytest.approx(
        person[0]["pet.left_entorhinal.suvr_native"], rel=1e-4
    )


def test_ants_moves_points_as_we_do_both_ways(person, named):
    labels, flip = load_labels(person[1]), np.array([-1, -1, 1])
    native = labels.points(labels.data > 0)[::5000]
    in_mni = load_chain(person[1])(native)

    def by_ants(points, name):
        table = pd.DataFrame(points * flip, columns=["x", "y", "z"])
        return ants.apply_transforms_to_points(3, table, [named(f"{name}_*_xfm")]).to_numpy() * flip

    for found, expected in (
        (by_ants(native, f"from-{SPACE}"), in_mni),
        (by_ants(in_mni, "from-T1w"), native),
    ):
        assert np.linalg.norm(found - expected, axis=1).mean() < 0.1


def own_region_mask(region):
    mask = GRID.with_data(np.isin(load_cerebra().labels, own_regions()[region]))
    return resample(mask, load_atlas().template, nearest=True).data > 0


def test_ants_warps_the_labels_onto_the_templates(named):
    template = to_ants(load_atlas().template)
    warped = ants.apply_transforms(
        template, ants.image_read(named("dseg")), [named("from-T1w*xfm")], "nearestNeighbor"
    )
    ours, theirs = warped.numpy() == 10, own_region_mask("left_thalamus")
    assert 2 * (ours & theirs).sum() / (ours.sum() + theirs.sum()) > 0.8


def test_a_scale_on_the_templates_own_masks_gives_about_that_regions_suvr(person):
    affine = load_atlas().template.affine
    target, reference = (
        PackedMask.of(own_region_mask(name), affine)
        for name in ("meta_temporal", "whole_cerebellum")
    )
    scale = Scale(target=target, reference=reference, slope=100, intercept=-90)
    row = own_features(
        person[1], {"pet": PetMeasure(reference="whole_cerebellum", scales={"mine": scale})}
    )
    assert row["pet.mine.suvr_native"] == pytest.approx(
        row["pet.meta_temporal.suvr_native"], rel=0.05
    )
    assert row["pet.mine.scaled"] == pytest.approx(100 * row["pet.mine.suvr_native"] - 90)


def test_ids_that_bids_would_merge_are_refused():
    visits = pd.DataFrame({"subject": ["002_S_1", "002_S_1", "sub-7"], "visit": list("abc")})
    names = bids_names(visits)
    assert (names["participant_id"] + names["session_id"]).tolist() == [
        "sub-002S1ses-01",
        "sub-002S1ses-02",
        "sub-7ses-01",
    ]
    with pytest.raises(InputError, match="a_1 and A1"):
        bids_names(visits.assign(subject=["a_1", "A1", "b"]))


def test_someone_who_has_since_been_left_out_is_not_written(tmp_path):
    study = StudyFolder(run_stages(write_table_study(tmp_path / "study"), TO_FOLDS))
    subject = Cohort.load(study.cohort).visits["subject"][0]
    (study.data / "exclude.csv").write_text(f"subject\n{subject}\n")
    with pytest.raises(InputError, match="still in the results"):
        write_derivatives(study, tmp_path / "out")


@pytest.mark.slow
def test_the_command_writes_every_visit_and_can_run_again(small_study, tmp_path):
    for _ in range(2):
        run(small_study, "alzfuse", "derivatives", tmp_path)
    visits = Cohort.load(small_study / "data/cohort").visits
    assert len(list(tmp_path.glob("sub-*/ses-*/pet/*suvr_pet.nii.gz"))) == len(visits)
    assert (
        pd.read_csv(tmp_path / "dseg.tsv", sep="\t").set_index("index").at[17, "name"]
        == "left_hippocampus"
    )
