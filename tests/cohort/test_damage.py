"""However a table is damaged, the reader gives a sound cohort or a message, never a traceback."""

import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.flow import summarise
from alzfuse.core.errors import InputError
from alzfuse.core.files import write_json
from tests.cohort.downloads import ANN, BOB, Adni, Folder
from tests.cohort.test_oasis import ROWS, SESSIONS, T88, TABLE, add_images

CELLS = ["", "NA", "-4", "0", "2", "70", "1e99", "x", "é", "=1", '"', "1,5", "2020-01-15", "3/4/20"]
DAMAGE = st.tuples(
    st.sampled_from(["cell", "column", "no column", "no row", "no rows", "row twice"]),
    *[st.integers(0, 59)] * 3,
    st.sampled_from(CELLS),
)


def adni(root):
    folder = Adni(root)
    folder.visit(ANN, "2021-01-15", 1)
    folder.person("904_S_0040", 2)
    folder.write("MMSE.csv", "RID,VISDATE,MMSCORE", "21,2020-01-15,29")
    folder.write("TAUQC.csv", "RID,SCANDATE,SCANQLTY", "21,2021-01-15,0")
    folder.write("REGISTRY.csv", "RID,VISCODE,EXAMDATE", "21,v2020-01-25,2020-01-25")
    header = "RID,SCANDATE,TRACER,META_TEMPORAL_SUVR"
    folder.write("UCBERKELEY_TAU_6MM.csv", header, "21,2020-01-15,FTP,1.2")
    folder.write("idaSearch.csv", "Image ID,Imaging Protocol", "102,Radiopharmaceutical=AV1451")
    folder.exclusions.write_text(f"subject,visit\n{BOB},{BOB}_2020-01-15\n")
    return folder


def oasis(root):
    folder = Folder(root, "oasis1")
    folder.write(TABLE, *ROWS)
    add_images(folder, T88, sessions=SESSIONS)
    return folder


def manifest(root):
    folder = Folder(root, "manifest")
    rows = ["a,1,2020-01-01,CN", "a,2,2021-01-01,CN", "b,1,2020-01-01,MCI", "c,1,2020-01-01,AD"]
    rows = [f"{row},70,F,north,{number}.nii,0.5" for number, row in enumerate(rows)]
    folder.write("manifest.csv", "subject,visit,date,label,age,sex,site,t1,plasma.x", *rows)
    for number in range(len(rows)):
        folder.write(f"{number}.nii")
    return folder


def bids(root):
    folder = Folder(root, "bids")
    rows = ["sub-a,70,F,CN,north", "sub-b,70,F,MCI,north", "sub-c,70,M,AD,south"]
    folder.write("participants.tsv", "participant_id,age,sex,diagnosis,site", *rows)
    header = "session_id,acq_time,age,diagnosis,plasma.x"
    rows = ["ses-1,2020-01-01,70,CN,0.5", "ses-2,2021-01-01,71,CN,0.6"]
    folder.write("sub-a/sub-a_sessions.tsv", header, *rows)
    scan = "anat/sub-a_ses-1_T1w.nii,2020-01-02"
    folder.write("sub-a/sub-a_scans.tsv", "filename,acq_time", f"ses-1/{scan}")
    for name in ("sub-a", "sub-b", "sub-c"):
        folder.write(f"{name}/ses-1/anat/{name}_ses-1_T1w.nii")
        folder.write(f"{name}/ses-1/pet/{name}_ses-1_trc-AV1451_pet.nii")
    return folder


def damage(files, kind, file, row, column, text):
    path = files[file % len(files)]
    rows = [line.split(",") for line in path.read_text().splitlines()] or [[""]]
    row, column = row % len(rows), column % len(rows[0])
    if kind in ("cell", "column"):
        for cells in rows[row : row + 1] if kind == "cell" else rows[1:]:
            cells[column : column + 1] = [text]
    elif kind == "no column":
        rows = [cells[:column] + cells[column + 1 :] for cells in rows]
    elif kind == "no rows":
        rows = rows[:1]
    else:
        rows[row : row + 1] = [rows[row]] * 2 if kind == "row twice" else []
    path.write_text("".join(",".join(cells) + "\n" for cells in rows))


@pytest.mark.parametrize("source", [adni, oasis, manifest, bids])
@given(damages=st.lists(DAMAGE, min_size=1, max_size=2), with_images=st.booleans())
def test_a_damaged_table_gives_a_sound_cohort_or_a_message(source, damages, with_images):
    with tempfile.TemporaryDirectory() as name, suppress(InputError):
        root = Path(name)
        folder = source(root)
        for each in damages:
            damage(sorted(root.rglob("*.?sv")), *each)
        folder.read(images=None if with_images else []).save(root / "cohort")
        cohort = Cohort.load(root / "cohort")
        write_json(root / "cohort.json", summarise(cohort))
        visits = cohort.visits
        assert visits["visit"].is_unique
        assert visits[["subject", "visit", "label", "age", "sex"]].notna().all(axis=None)
        assert (visits.groupby("subject")["label"].nunique() == 1).all()
        assert len({tuple(cohort.scans.get(visit, ())) for visit in visits["visit"]}) == 1
