import shutil

import pytest

from alzfuse.core.errors import InputError
from tests.cohort.downloads import ANN, BOB, CAT, NEW, PTDEMOG, T1, TAU

DAY = "2020-01-15"


@pytest.fixture
def newcomer(adni):
    """NEW has table rows, and no images yet."""
    adni.add(PTDEMOG, f"{NEW},30,2019-12-13,1,01/1950,")
    adni.diagnosis(NEW, DAY, 1)
    return adni


def unused(adni, **settings):
    return [each.what for each in adni.findings(**settings).unused]


def remove(adni, description):
    for folder in adni.root.glob(f"ADNI/*/{description}"):
        shutil.rmtree(folder)


@pytest.mark.parametrize(
    ("layout", "dicom"),
    [
        ({"folder": "S"}, False),
        ({"ending": ".nii.gz"}, False),
        ({"ending": ".dcm", "count": 3}, True),
        ({"ending": ".dcm", "count": 3, "ids": False}, True),
    ],
)
def test_old_and_new_trees(newcomer, layout, dicom):
    t1, pet = newcomer.image(NEW, T1, DAY, **layout), newcomer.image(NEW, TAU, DAY, **layout)
    scans = newcomer.read().scans[f"{NEW}_{DAY}"]
    assert (scans["t1"].files, scans["pet"].files, scans["pet"].dicom) == (t1, pet, dicom)


def test_frames_in_separate_files_are_one_scan(newcomer):
    newcomer.image(NEW, T1, DAY)
    frames = newcomer.image(NEW, TAU, DAY, count=6)
    cohort = newcomer.read()
    assert cohort.scans[f"{NEW}_{DAY}"]["pet"].files == frames
    assert len(cohort.visits) == 4


def test_two_image_ids_in_one_folder_are_not_mixed(newcomer):
    files = newcomer.image(NEW, T1, DAY, ".dcm", 2)
    newcomer.write(files[0].replace("_S7_I", "_S8_I9"))
    newcomer.image(NEW, TAU, DAY)
    assert newcomer.read().scans[f"{NEW}_{DAY}"]["t1"].files == files
    assert unused(newcomer) == ["a repeat or another copy of a scan of the same day"]


@pytest.mark.parametrize(
    ("description", "usable"),
    [
        ("Accelerated_Sagittal_MPRAGE__MSV21_", True),
        ("Sag_Accel_IR-FSPGR", True),
        ("Sag_IR-SPGR", True),
        ("MP-RAGE", True),
        ("MP_RAGE", True),
        ("MPR__GradWarp__B1_Correction__N3__Scaled", True),
        ("MT1__N3m", True),
        ("B1-Calibration", False),
        ("3_Plane_Localizer", False),
        ("Sagittal_3D_FLAIR", False),
        ("MPR__GradWarp__N3__Mask", False),
    ],
)
def test_t1_descriptions(newcomer, description, usable):
    newcomer.image(NEW, description, DAY)
    newcomer.image(NEW, TAU, DAY)
    assert (f"{NEW}_{DAY}" in newcomer.read().scans) == usable


def test_the_original_t1_is_preferred_to_a_repeat_and_to_an_uncorrected_copy(newcomer):
    newcomer.image(NEW, f"{T1}_ND", DAY)
    newcomer.image(NEW, f"{T1}_REPEAT", DAY)
    original = newcomer.image(NEW, T1, DAY)
    newcomer.image(NEW, TAU, DAY)
    assert newcomer.read().scans[f"{NEW}_{DAY}"]["t1"].files == original


def test_one_tracer_and_one_level_are_used_and_the_rest_is_accounted_for(adni):
    expected = adni.read().scans
    for description in (
        "AV1451_Co-registered,_Averaged",
        TAU.replace("6mm_Res", "Resolution"),
        TAU.removeprefix("AV1451_"),
        TAU.replace("AV1451", "AV45"),
        TAU.replace("AV1451", "MK6240"),
        "ADNI_Brain_PET__Raw_Tau",
    ):
        adni.image(ANN, description, DAY, kind="PT")
    assert adni.read().scans == expected
    assert sorted(each.partition("(")[2][:-1] for each in unused(adni)) == [
        *("AV45", "FDG", "MK6240", "averaged", "uniform_8mm", "unnamed")
    ]


@pytest.mark.parametrize(
    ("settings", "description"),
    [
        ({"pet_level": "raw"}, "ADNI3_AV-1451_6X5"),
        ({"pet_level": "dynamic"}, "AV1451_Co-registered_Dynamic"),
        ({"pet_level": "standardized"}, "AV1451_Coreg,_Avg,_Standardized_Image_and_Voxel_Size"),
        ({"pet_level": "averaged", "tracer": "18F-PI2620"}, "PI2620_Co-registered,_Averaged"),
    ],
)
def test_params_choose_tracer_and_level(adni, settings, description):
    files = [adni.image(ptid, description, DAY, kind="PT") for ptid in (ANN, BOB, CAT)]
    assert [scans["pet"].files for scans in adni.read(**settings).scans.values()] == files


def test_a_level_that_was_not_downloaded_is_refused_with_what_was(adni):
    with pytest.raises(InputError, match="level dynamic; found 3 of AV1451 at uniform_6mm"):
        adni.read(pet_level="dynamic")


def test_a_person_whose_tau_scan_is_at_another_level_is_told_apart(newcomer):
    newcomer.image(NEW, T1, DAY)
    newcomer.image(NEW, "AV1451_Co-registered,_Averaged", DAY)
    assert newcomer.reasons() == {NEW: "PET only with another tracer or level"}
    assert [each.where for each in newcomer.findings().warnings] == [f"{NEW}, {DAY}"]


def test_a_listing_names_the_tracer_of_raw_pet(adni):
    rows = []
    for ptid in (ANN, BOB, CAT):
        adni.image(ptid, "ADNI_Brain_AC_3D", DAY, kind="PT")
        rows.append(f"{ptid},{adni.images},Frames=6;Radiopharmaceutical=18F-AV1451")
    with pytest.raises(InputError, match="3 of unnamed at raw"):
        adni.read(pet_level="raw")
    adni.write("idaSearch_1_02_2026.csv", "Subject ID,Image ID,Imaging Protocol", *rows)
    assert len(adni.read(pet_level="raw").scans) == 3


def test_an_image_that_dropped_out_of_a_collection_is_reported(adni):
    adni.write("tau_1_02_2026.csv", '"Image Data ID","Group"', '"I101","AD"', '"I999","AD"')
    assert [each.where for each in adni.findings().warnings] == ["tau_1_02_2026.csv, row 3: I999"]
    assert adni.visits()["label"].iloc[0] == "CN"


@pytest.mark.parametrize("ending", [".v", ".i.hdr"])
def test_ecat_and_interfile_are_refused_with_advice(newcomer, ending):
    newcomer.image(NEW, TAU, DAY, ending)
    with pytest.raises(InputError, match="Download its processed series"):
        newcomer.read()


def test_a_download_unpacked_twice_counts_once(adni):
    shutil.copytree(adni.root / "ADNI", adni.root / "second/ADNI")
    assert len(adni.visits()) == 3
    assert unused(adni) == ["a repeat or another copy of a scan of the same day"] * 6


def test_hidden_files_are_ignored_and_strays_are_listed(adni):
    expected = adni.read().scans
    folder, _, name = expected[f"{ANN}_{DAY}"]["t1"].files[0].rpartition("/")
    adni.write(f"{folder}/._{name}")
    adni.write("loose/scan.nii")
    adni.write("notes.docx")
    assert adni.read().scans == expected
    assert [each.where for each in adni.findings().unused] == ["loose/scan.nii", "notes.docx"]


def test_without_pet_the_t1_anchors_a_visit(adni):
    remove(adni, TAU)
    scans = adni.read().scans
    assert {visit: list(kinds) for visit, kinds in scans.items()} == {
        f"{ptid}_2020-01-10": ["t1"] for ptid in (ANN, BOB, CAT)
    }
    with pytest.raises(InputError, match="no PET has the tracer AV1451"):
        adni.read(images=["t1", "pet"])


def test_pet_without_any_t1_is_refused(adni):
    remove(adni, T1)
    with pytest.raises(InputError, match="no T1 was found"):
        adni.read()


def test_tables_alone_make_a_cohort_unless_the_images_are_packed_or_misplaced(adni):
    shutil.rmtree(adni.root / "ADNI")
    cohort = adni.read()
    assert (list(cohort.visits["label"]), cohort.scans) == (["CN", "MCI", "AD"], {})
    assert list(cohort.visits["plasma.ptau217"].fillna(0)) == [0.125, 1.25, 0]
    for name, message in (("tau.zip", "Unpack it"), ("flat/scan.nii", "layout")):
        path = adni.write(name)
        with pytest.raises(InputError, match=message):
            adni.read()
        assert len(adni.visits(images=[])) == 3
        path.unlink()
