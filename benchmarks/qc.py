"""Whether QC's verdict on a T1 follows the fault and not the disease.

python -m benchmarks.qc DATA [faults] [sound]

DATA is the folder of real scans that docs/architecture.md describes.
"""

import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import pandas as pd

from alzfuse.imaging.anatomy.t1 import process_t1
from alzfuse.imaging.qc.t1_limits import T1_LIMITS
from alzfuse.imaging.qc.verdict import QcSettings, judge
from alzfuse.imaging.settings import PreprocessSettings
from alzfuse.imaging.volume import Volume
from benchmarks import heads, patients

MOTION_MM = (0.5, 1, 2, 4)
NOISE_SHARES = (0.04, 0.08, 0.12)  # of the white matter's intensity
UNSEEN = 6  # the last heads at 2 mm: no limit was chosen on their faults


def assess(t1: Volume) -> dict[str, Any]:
    numbers = process_t1(t1, PreprocessSettings()).numbers
    return {"excluded": bool(judge(numbers, QcSettings()).problems), **numbers}


def with_faults(t1: Volume, white: float, seed: int) -> Iterator[tuple[str, Volume]]:
    """Phase is encoded from front to back, and for every third seed from side to side."""
    yield "none", t1
    for mm in MOTION_MM:
        yield f"motion {mm} mm", patients.with_motion(t1, mm, seed, axis=1 if seed % 3 else 0)
    for share in NOISE_SHARES:
        yield f"noise {share:.0%}", patients.with_noise(t1, share * white, seed)


def faults(data: Path) -> None:
    rows = []
    for seed, head in enumerate(heads.coarse_heads(data)[-UNSEEN:] + heads.fine_heads(data)):
        for brain, t1 in (("as it is", head.t1()), ("atrophied", patients.with_atrophy(head))):
            for fault, scan in with_faults(t1, patients.white_level(head), seed):
                rows.append({"head": seed, "brain": brain, "fault": fault, **assess(scan)})
    table = pd.DataFrame(rows).set_index(["fault", "head", "brain"])
    pairs = table[["excluded", "t1_noise", "t1_ghosting", "t1_alignment", "t1_fit"]].unstack()
    print(pairs.round(3).to_string())
    verdicts = pairs["excluded"]
    print(f"\nHeads excluded\n{verdicts.groupby('fault').sum().to_string()}")
    print(f"The same verdict in {(verdicts.nunique(axis=1) == 1).sum()} of {len(verdicts)} pairs")
    print(f"Affines retried: {(table['t1_registered_by'] != 'torch').sum()} of {len(table)}")


def sound(data: Path) -> None:
    patterns = ("ixi/*.nii.gz", "t1/*_T1.mgz", "t1/robex_atlas.nii.gz", "miccai2012/*_t1.nii.gz")
    files = [file for pattern in patterns for file in sorted(data.glob(pattern))]
    with tempfile.TemporaryDirectory() as series:
        with tarfile.open(data / "t1/studyforrest_dicom.tar.xz") as archive:
            archive.extractall(series, filter="data")
        table = pd.DataFrame(assess(heads.read_volume(file)) for file in [*files, Path(series)])
    print(table.filter(T1_LIMITS).agg(["min", "median", "max"]).T.round(3).to_string())
    print(f"Sound scans excluded: {table['excluded'].sum()} of {len(table)}")


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice(["faults", "sound"]))
def main(data: Path, parts: tuple[str, ...]) -> None:
    for part in (faults, sound):
        if part.__name__ in parts or not parts:
            part(data)


if __name__ == "__main__":
    main()
