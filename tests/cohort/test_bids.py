import json

import pytest

from alzfuse.cohort.pet.timing import frame_weights
from alzfuse.core.errors import InputError
from tests.cohort.downloads import Folder

LABELS = {"sub-01": "CN", "sub-02": "MCI", "sub-03": "AD"}


class Bids(Folder):
    def __init__(self, root):
        super().__init__(root, "bids")

    def table(self, name, *rows):
        self.write(name, *(row.replace(",", "\t") for row in rows))

    def participants(self):
        rows = [f"{subject},{label},70,F" for subject, label in LABELS.items()]
        self.table("participants.tsv", "participant_id,diagnosis,age,sex", *rows)

    def image(self, subject, session, ending):
        folder = "pet" if ending.endswith("pet") else "anat"
        parts = [part for part in (subject, session) if part]
        name = f"{'/'.join(parts)}/{folder}/{'_'.join(parts)}_{ending}.nii.gz"
        self.write(name)
        return name


@pytest.fixture
def bids(tmp_path):
    return Bids(tmp_path)


@pytest.fixture
def simple(bids):
    bids.participants()
    for subject in LABELS:
        bids.image(subject, "", "T1w")
        bids.image(subject, "", "pet")
    bids.write("pet.json", '{"TracerName": "flortaucipir"}')
    return bids


def test_without_sessions(simple):
    simple.write("derivatives/sub-01/anat/sub-01_T1w.nii")
    simple.image("sub-04", "", "T1w")
    simple.image("sub-05", "", "T1w")
    simple.image("sub-05", "", "pet")
    cohort = simple.read()
    assert dict(cohort.visits[["visit", "label"]].to_numpy()) == LABELS
    assert cohort.scans["sub-01"]["t1"].files == ("sub-01/anat/sub-01_T1w.nii.gz",)
    assert cohort.scans["sub-01"]["pet"].times.durations == ()
    assert simple.reasons() == {"sub-04": "no PET", "sub-05": "no diagnosis"}


def test_without_pet_and_without_images(bids):
    bids.participants()
    assert (list(bids.visits().index), bids.read().scans) == (list(LABELS), {})
    for subject in LABELS:
        bids.image(subject, "", "run-10_T1w")
        first = bids.image(subject, "", "run-2_T1w")
    assert {kind: scan.files for kind, scan in bids.read().scans["sub-03"].items()} == {
        "t1": (first,)
    }


def test_clinicas_adni_output(bids):
    rows = [f"sub-ADNI901S000{n},F,70,CN" for n in range(3)]
    bids.table("participants.tsv", "participant_id,sex,age_bl,diagnosis_sc", *rows)
    for n, label in enumerate(("CN", "LMCI", "Dementia")):
        subject = f"sub-ADNI901S000{n}"
        bids.table(
            f"{subject}/{subject}_sessions.tsv",
            "session_id,examination_date,age,diagnosis",
            "ses-M000,2018-01-01,70,CN",
            f"ses-M024,2020-01-01,72,{label}",
            "ses-M036,2021-01-01,n/a,AD",
        )
        bids.image(subject, "ses-M000", "T1w")
        t1 = bids.image(subject, "ses-M024", "T1w")
        bids.image(subject, "ses-M000", "trc-18FFDG_pet")
        pet = bids.image(subject, "ses-M024", "trc-18FAV1451_pet")
    cohort = bids.read()
    assert cohort.visits[["label", "age", "later_label"]].to_numpy().tolist() == [
        [label, 72, "AD"] for label in ("CN", "MCI", "AD")
    ]
    scans = cohort.scans["sub-ADNI901S0002_ses-M024"]
    assert (scans["t1"].files, scans["pet"].files) == ((t1,), (pet,))


def test_clinicas_oasis_output_is_labelled_by_cdr(bids):
    rows = [f"sub-OASIS1900{n},M,75,{dx}" for n, dx in enumerate(("CN", "AD", "AD"))]
    bids.table("participants.tsv", "participant_id,sex,age_bl,diagnosis_bl", *rows)
    for n, cdr in enumerate(("0.0,CN", "0.5,AD", "2.0,AD")):
        subject = f"sub-OASIS1900{n}"
        header = "session_id,cdr_global,diagnosis"
        bids.table(f"{subject}/{subject}_sessions.tsv", header, f"ses-M000,{cdr}")
        bids.image(subject, "ses-M000", "T1w")
    cohort = bids.read()
    assert list(cohort.visits["label"]) == list(cohort.description.classes) == ["CN", "VMD", "AD"]
    assert list(cohort.visits["age"]) == [75] * 3


def test_age_bl_is_read_as_age_is(bids):
    rows = [f"{subject},{label},70,F" for subject, label in LABELS.items()]
    rows += ["sub-04,CN,16,F", "sub-05,CN,999,F"]
    bids.table("participants.tsv", "participant_id,diagnosis,age_bl,sex", *rows)
    reasons = bids.reasons(min_age=60, missing_codes={"age": [999]})
    assert reasons == {"sub-04": "younger than 60", "sub-05": "no age"}


def test_scans_of_different_sessions_are_paired_by_date(bids):
    bids.participants()
    bids.image("sub-01", "ses-20190101", "T1w")
    near = bids.image("sub-01", "ses-20200105", "T1w")
    bids.image("sub-01", "ses-20200101", "trc-AV1451_pet")
    for subject in ("sub-02", "sub-03"):
        for session, ending, day in (("ses-mri", "T1w", 1), ("ses-pet", "trc-AV1451_pet", 3)):
            name = bids.image(subject, session, ending).split("/", 2)[2]
            table = f"{subject}/{session}/{subject}_{session}_scans.tsv"
            bids.table(table, "filename,acq_time", f"{name},2020-01-0{day}T10:00:00")
    cohort = bids.read()
    assert list(cohort.visits["t1_gap_days"]) == [4, -2, -2]
    assert list(cohort.visits["age"]) == [71, 70.01, 70.01]
    assert cohort.scans["sub-01_ses-20200101"]["t1"].files == (near,)
    (bids.root / table).unlink()
    with pytest.raises(InputError, match="no T1 in the same session or within 180 days"):
        bids.read()


def test_undated_sessions_keep_their_own_label_and_plasma(bids):
    bids.participants()
    for subject in LABELS:
        for session in ("ses-10", "ses-2"):
            bids.image(subject, session, "T1w")
    header = "session_id,diagnosis,plasma.nfl"
    bids.table("sub-01/sub-01_sessions.tsv", header, "ses-10,AD,30", "ses-2,CN,n/a")
    bids.table("sub-02/sub-02_sessions.tsv", "session_id,plasma.nfl", "ses-2,12.5")
    visits = bids.visits(visits="first")
    assert list(visits.index) == [f"{subject}_ses-2" for subject in LABELS]
    assert list(visits["label"]) == list(LABELS.values())
    assert list(visits["plasma.nfl"].fillna(0)) == [0, 12.5, 0]
    bids.edit("sub-01/sub-01_sessions.tsv", "AD", "unsure")
    with pytest.raises(InputError, match=r"sub-01_sessions\.tsv, row 2: 'unsure'"):
        bids.read()


def test_frames_are_weighted_by_their_time_in_the_window(simple):
    timing = {"InjectionStart": -60, "FrameTimesStart": [0, 4140, 4740, 5340]}
    timing["FrameDuration"] = [4140, 600, 600, 1200]
    simple.write("pet.json", json.dumps(timing | {"TracerName": "flortaucipir"}))
    with pytest.raises(InputError, match=r"Set data\.pet_minutes"):
        simple.read()
    cohort = simple.read(pet_minutes=[75, 105])
    assert frame_weights(cohort.scans["sub-01"]["pet"]) == (0, 300, 600, 900)
    assert cohort.description.notes["pet_with_frame_timing"] == 3


def chosen(folder, kind, **settings):
    return folder.read(**settings).scans["sub-01"][kind].files[0]


def timed(folder, ending, minute):
    name = folder.image("sub-01", "", ending)
    timing = {"InjectionStart": -60 * minute, "FrameTimesStart": [0], "FrameDuration": [1200]}
    folder.write(name.replace(".nii.gz", ".json"), json.dumps(timing))
    return name


def test_different_t1_acquisitions_are_not_taken_for_repeats(simple):
    (simple.root / "sub-01/anat/sub-01_T1w.nii.gz").unlink()
    simple.image("sub-01", "", "acq-cspine_T1w")
    simple.image("sub-01", "", "acq-mprage_echo-2_T1w")
    mprage = simple.image("sub-01", "", "acq-mprage_echo-1_T1w")
    assert chosen(simple, "t1") == mprage
    simple.image("sub-01", "", "acq-fast_T1w")
    with pytest.raises(InputError, match=r"acq-fast, acq-mprage\. List .* data\.t1_variants"):
        simple.read()
    assert chosen(simple, "t1", t1_variants=["acq-mprage", "acq-fast", "unnamed"]) == mprage
    with pytest.raises(InputError, match="no usable T1 is named mprage; found acq-fast"):
        simple.read(t1_variants="mprage")


def test_the_late_corrected_pet_is_chosen(simple):
    (simple.root / "sub-01/pet/sub-01_pet.nii.gz").unlink()
    timed(simple, "run-1_pet", 0)
    with pytest.raises(InputError, match=r"(?s)shows blood flow.*sub-01_run-1_pet"):
        simple.read()
    late = timed(simple, "run-3_pet", 80)
    timed(simple, "run-4_pet", 85)
    for ending in ("rec-nacstat_pet", "acq-early_pet", "trc-AV1451early_pet"):
        simple.image("sub-01", "", ending)
    assert chosen(simple, "pet") == late
    timed(simple, "run-2_pet", 60)
    with pytest.raises(InputError, match=r"run-2, run-3, run-4\. List .* data\.pet_variants"):
        simple.read()
    timing = {"InjectionStart": 0, "FrameTimesStart": 4800, "FrameDuration": 1200}
    simple.write("pet.json", json.dumps(timing | {"TracerName": "AV1451"}))
    assert chosen(simple, "pet", pet_minutes=[68, 100]) == late


def test_a_further_pets_faults_name_its_own_keys(simple):
    pets = {"amyloid": {"tracer": "AV45"}}
    name = timed(simple, "trc-AV45_pet", 0).replace(".nii.gz", ".json")
    simple.edit(name, "{", '{"TracerName": "AV45", ')
    with pytest.raises(InputError, match=r"set data\.pets\.amyloid\.pet_start_minutes"):
        simple.read(pets=pets)
    other = simple.image("sub-02", "", "trc-AV45_rec-6mm_pet")
    simple.write(other.replace(".nii.gz", ".json"), '{"TracerName": "AV45"}')
    with pytest.raises(InputError, match=r"Set data\.pets\.amyloid\.reconstruction"):
        simple.read(pets=pets)


def test_untimed_pet_runs_need_a_choice(simple):
    (simple.root / "sub-01/pet/sub-01_pet.nii.gz").unlink()
    runs = [simple.image("sub-01", "", f"run-{run}_pet") for run in (1, 2)]
    with pytest.raises(InputError, match="need not be repeats: run-1, run-2"):
        simple.read()
    assert chosen(simple, "pet", pet_variants=["run-2", "unnamed"]) == runs[1]


def test_oasis_3_names_its_tracer_in_acq(bids):
    bids.participants()
    for subject in reversed(LABELS):
        bids.image(subject, "", "T1w")
        names = {t: bids.image(subject, "", f"acq-{t}_pet") for t in ("AV1451", "AV45", "PIB")}
        bids.image(subject, "", "trc-AV45early_pet")
    assert {tracer: chosen(bids, "pet", tracer=tracer) for tracer in names} == names


def test_tracers_and_reconstructions_are_not_mixed(simple):
    (simple.root / "pet.json").unlink()
    with pytest.raises(InputError, match="no PET has the tracer AV1451; found unnamed"):
        simple.read()
    smooth = [simple.image(subject, "", "rec-6mm_pet") for subject in LABELS]
    with pytest.raises(InputError, match="reconstructions 6mm, unnamed"):
        simple.read(tracer="unnamed")
    scans = simple.read(tracer="unnamed", reconstruction="6mm").scans
    assert [each["pet"].files[0] for each in scans.values()] == smooth


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("sub-01/pet/sub-01_pet.json", "{", "not a JSON object"),
        ("sub-01/pet/sub-01_pet.json", '{"FrameDuration": ["x"]}', "FrameDuration is not"),
        ("sub-01/pet/sub-01_trc-PIB_pet.nii", "x", "different tracers"),
        ("sub-01/pet/sub-01_pet.json", '{"AttenuationCorrection": "none"}', "no attenuation"),
        ("sub-01/anat/sub-02_T1w.nii", "x", "another person"),
        ("participants.tsv", "participant_id\tage\nsub-01\t70", "no column label.*sex"),
        ("participants.tsv", "participant_id\tage\tsex\tgroup", "cohort is empty"),
        ("participants.tsv", "participant_id,age,sex,dx\n01,70,F,CN\nsub-01,70,F,AD", "several"),
        ("sub-01/sub-01_sessions.tsv", "session_id\nses-1 x", "letters or digits"),
        ("sub-01/sub-01_sessions.tsv", "session_id,age,AGE\nses-1,70,71", "several columns"),
        ("sub-01/sub-01_sessions.tsv", "session_id,age\nses-1", "fewer cells"),
        ("sub-01/sub-01_sessions.tsv", "session_id\nses-1\nses-1", "several rows"),
    ],
)
def test_bad_datasets_are_refused(simple, name, content, message):
    simple.write(name, content)
    with pytest.raises(InputError, match=message):
        simple.read()
