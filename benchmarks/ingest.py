"""Time `alzfuse check` on made-up ADNI downloads: python -m benchmarks.ingest."""

import tempfile
from datetime import date, timedelta
from pathlib import Path

import nibabel as nib
import numpy as np
from ruamel.yaml import YAML

from alzfuse.core.files import CODE_ROOT
from alzfuse.core.settings import read_yaml
from alzfuse.study.pin import write_pin
from benchmarks.timing import Cost, run_command

# People, files per person, and rows per person in each table. The first shows the start-up cost.
SIZES = ((30, 2, 1), (200, 100, 10), (2000, 100, 10), (2000, 2, 10), (2000, 2, 100))
TAU = "AV1451_Coreg,_Avg,_Std_Img_and_Vox_Siz,_Uniform_6mm_Res"
FIRST_DAY = date(2018, 1, 15)
HEADERS = {
    "DXSUM": "PTID,RID,EXAMDATE,DIAGNOSIS",
    "PTDEMOG": "PTID,RID,VISDATE,PTGENDER,PTDOB",
    "UPENN_PLASMA_FUJIREBIO_QUANTERIX": "PTID,RID,EXAMDATE,pT217_F,AB42_AB40_F,pT217_AB42_F",
}


def ptid(rid: int) -> str:
    return f"{900 + rid % 50}_S_{rid:04}"


def write_images(raw: Path, people: int, files: int) -> None:
    """For each person, a T1 as stubs of DICOM files and a tau scan as a small NIfTI file."""
    for rid in range(1, people + 1):
        pet = nib.Nifti1Image(np.full((8, 8, 8), rid, np.int16), np.diag([25.0, 25, 25, 1]))
        t1, tau = (
            raw / f"ADNI/{ptid(rid)}/{series}/{FIRST_DAY}_10_11_12.0/I{2 * rid + number}"
            for number, series in enumerate(("Accelerated_Sagittal_MPRAGE", TAU))
        )
        t1.mkdir(parents=True)
        tau.mkdir(parents=True)
        (tau / f"ADNI_{ptid(rid)}_PT_{TAU}.nii").write_bytes(pet.to_bytes())
        for number in range(files - 1):
            (t1 / f"ADNI_{ptid(rid)}_MR_MPRAGE_br_raw_{number}.dcm").write_text(str(rid))


def write_tables(raw: Path, people: int, rows: int) -> None:
    random = np.random.default_rng(0)
    lines = {name: [header] for name, header in HEADERS.items()}
    for rid in range(1, people + 1):
        for row in range(rows):
            start = f"{ptid(rid)},{rid},{FIRST_DAY + timedelta(30 * row)}"
            plasma = ",".join(f"{value:.5f}" for value in random.random(3))
            ends = (1 + rid % 3, f"{1 + rid % 2},06/{1935 + rid % 20}", plasma)
            for table, end in zip(lines.values(), ends, strict=True):
                table.append(f"{start},{end}")
    for name, table in lines.items():
        (raw / f"{name}_01Jan2026.csv").write_text("\n".join(table) + "\n")


def time_check(study: Path) -> Cost:
    params = read_yaml(CODE_ROOT / "params.yaml") | {"synthetic": None, "data": {"format": "adni"}}
    YAML().dump(params, study / "params.yaml")
    write_pin(study / "requirements.txt")
    return run_command(study, "alzfuse", "check")


def main() -> None:
    print(f"{'people':>7} {'files':>8} {'rows':>8} {'seconds':>8} {'CPU':>6}")
    for people, files, rows in SIZES:
        with tempfile.TemporaryDirectory() as study:
            write_images(Path(study, "data/raw"), people, files)
            write_tables(Path(study, "data/raw"), people, rows)
            elapsed, cpu, _ = time_check(Path(study))
        total = people * rows * len(HEADERS)
        print(f"{people:>7,} {people * files:>8,} {total:>8,} {elapsed:>8.1f} {cpu:>6.1f}")


if __name__ == "__main__":
    main()
