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
    assert unused(newcomer) == ["a further scan or copy of the same day"]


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


def chosen_t1(newcomer, descriptions, day=DAY):
    """The position of the one that is used. Image ids rise with the position."""
    newcomer.diagnosis(NEW, day, 1)
    newcomer.image(NEW, TAU, day)
    files = [newcomer.image(NEW, description, day) for description in descriptions]
    return lambda: files.index(newcomer.read().scans[f"{NEW}_{day}"]["t1"].files)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("best", "other"),
    [
        (f"{T1}__MSV22_", "CS_Sagittal_MPRAGE__MSV22_"),
        (f"{T1}__MSV22_", "HS_Sagittal_MPRAGE__MSV22__REPEAT"),
        ("Sag_IR-SPGR", "Sagittal_MPRAGE_CSx6"),
        ("MPRAGE_GRAPPA2", "MPRAGE"),
        ("MPRAGE", "Axial_T1_SE"),
        (f"{T1}__MSV22_", f"{T1}__MSV22__ND"),
        (f"{T1}__MSV22_", f"{T1}_ND__MSV22_"),
        (f"{T1}_REPEAT", T1),
        ("MPRAGE", "MT1__GradWarp__N3m"),
    ],
)
def test_acquisitions_are_chosen_by_kind_whatever_their_ids(newcomer, best, other, step):
    descriptions = [best, other][::step]
    assert descriptions[chosen_t1(newcomer, descriptions)()] == best
    assert newcomer.findings().warnings == []


@pytest.mark.parametrize(("day", "used"), [("2006-01-15", 0), (DAY, 1)])
@pytest.mark.parametrize("second", ["MPRAGE", "MPRAGE_Repeat"])
def test_a_repeat_replaces_the_first_except_in_adni1(newcomer, second, day, used):
    assert chosen_t1(newcomer, ["MPRAGE", second], day)() == used


def test_an_ultrafast_t1_stands_in_with_a_warning_until_a_standard_one_is_near(newcomer):
    assert chosen_t1(newcomer, ["CS_Sagittal_MPRAGE"])() == 0
    assert "no standard one near it" in newcomer.findings().warnings[0].what
    rescan = newcomer.image(NEW, T1, "2020-02-15")
    assert newcomer.read().scans[f"{NEW}_{DAY}"]["t1"].files == rescan


@pytest.mark.parametrize(
    ("title", "rows", "used"),
    [
        ("QUALITY_ADNI3", ["7,107,2,FALSE", "7,108,2,TRUE", "7,109,1,FALSE"], 0),
        ("QUALITY_ADNI3", ["7,108,1,", "7,109,3,"], 0),
        ("QUALITY_ADNI3", ["7,108,-1,", "7,109,4,"], 0),
        ("QUALITY_ADNI3", ["7,108,2,", "7,109,2,"], 1),
        ("IMAGEQC_05_07_15", ["S7,I108,2,1", "S7,I109,2,0"], 0),
    ],
)
def test_mayos_ratings_decide_between_a_t1_and_its_repeat(newcomer, title, rows, used):
    choice = chosen_t1(newcomer, [T1, f"{T1}_REPEAT"])
    header = "RID,loni_study,loni_image,series_quality,series_selected"
    newcomer.write(f"MAYOADIRL_MRI_{title}_01Jan2026.csv", header, *(f"30,{row}" for row in rows))
    assert choice() == used


def test_an_unusable_t1_is_not_replaced_by_its_own_uncorrected_copy(newcomer):
    chosen_t1(newcomer, [T1, f"{T1}_ND"])
    header = "RID,LONI_IMAGE,SERIES_QUALITY,SERIES_SELECTED"
    newcomer.write("MAYOADIRL_MRI_QUALITY_ADNI3.csv", header, "30,108,4,FALSE")
    assert newcomer.reasons() == {f"{NEW}_{DAY}": "no T1 within 180 days"}


def test_mriqc_names_an_ultrafast_t1_that_its_description_does_not(newcomer):
    choice = chosen_t1(newcomer, [T1, T1])
    newcomer.write(
        "MRIQC_01Jan2026.csv", "LONIImage,Acceleration", "108,Accelerated", "1.09e+02,Ultrafast"
    )
    assert choice() == 0


def test_of_one_days_raw_pet_the_last_with_attenuation_correction_is_used(adni):
    for ptid in (ANN, BOB, CAT):
        files = [adni.image(ptid, f"AV1451_{end}", DAY, kind="PT") for end in ("AC", "AC", "NAC")]
    assert adni.read(pet_level="raw").scans[f"{CAT}_{DAY}"]["pet"].files == files[1]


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


@pytest.mark.parametrize(("ending", "name"), [(".v", "ECAT"), (".i.hdr", "Interfile")])
def test_ecat_and_interfile_are_refused_by_name(newcomer, ending, name):
    newcomer.image(NEW, TAU, DAY, ending)
    with pytest.raises(InputError, match=f"is in {name}.*Download its processed series"):
        newcomer.read()


def test_raw_ecat_is_not_blamed_on_its_tracer_or_level(adni):
    remove(adni, TAU)
    adni.image(ANN, "ADNI_Brain_PET__Raw_Tau", DAY, ".v", kind="PT")
    assert [each.what[:17] for each in adni.findings().problems] == ["a scan is in ECAT"]
    adni.image(BOB, TAU.replace("AV1451", "AV45"), DAY)
    assert "1 of ECAT, which is not read" in adni.findings().problems[0].what
    adni.image(BOB, TAU, DAY)
    assert "PET only in a format that cannot be read (1)" in adni.findings().problems[0].what


def test_a_download_unpacked_twice_counts_once(adni):
    shutil.copytree(adni.root / "ADNI", adni.root / "second/ADNI")
    assert len(adni.visits()) == 3
    assert unused(adni) == ["a further scan or copy of the same day"] * 6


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
