"""How often QC finds a faulty PET, and leaves a sound one alone, for each tracer and disease.

python -m benchmarks.pet_checks DATA [HEADS]
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from alzfuse.imaging.anatomy.t1 import process_t1
from alzfuse.imaging.pet.process import process_pet
from alzfuse.imaging.qc.verdict import QcSettings, judge
from alzfuse.imaging.settings import PreprocessSettings
from alzfuse.imaging.volume import Frame, Volume
from benchmarks import heads, tracers

# The measure that should notice each fault.
MEASURES = {"uncorrected": "pet_depth_loss", "mirrored": "pet_mirror_gain", "T1": "pet_like_t1"}


def _scans(head: heads.Head, random: np.random.Generator) -> Iterator[tuple[str, str, Volume]]:
    body = heads.uniform_uptake(head)
    for name, pattern in tracers.PATTERNS.items():
        uptake = tracers.uptake_of(head, pattern, random)
        pet = heads.scan_pet(head, uptake, random)[0]
        yield "sound", name, pet
        yield "mirrored", name, pet.with_data(pet.data[::-1].copy())
        weakened = tracers.uncorrected(uptake, body)
        yield "uncorrected", name, heads.scan_pet(head, weakened, random)[0]
    yield "T1", "as it is", head.t1()
    yield "T1", "6 mm slices", tracers.with_thick_slices(head.t1())


def main(data: Path, count: int) -> None:
    settings, rows = PreprocessSettings(), []
    for seed, head in enumerate(heads.coarse_heads(data)[1::4][:count]):
        t1 = process_t1(head.t1(), settings)
        for fault, name, scan in _scans(head, np.random.default_rng(seed)):
            numbers = process_pet([Frame(scan)], t1, settings).numbers
            qc_scores = judge(numbers, QcSettings()).qc_scores
            for key in (
                [MEASURES[fault]] if fault in MEASURES else [*MEASURES.values(), "pet_sharpness"]
            ):
                rows.append((key, fault, name, numbers[key], qc_scores[key] > 1))
    table = pd.DataFrame(rows, columns=["measure", "scan", "pattern", "value", "beyond"])
    summary = table.groupby(["measure", "scan", "pattern"]).agg(
        least=("value", "min"),
        most=("value", "max"),
        beyond=("beyond", "sum"),
        of=("beyond", "size"),
    )
    print(summary.round(2).to_string())


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 5)
