"""Our warp beside greedy and ANTs SyN, on one thread and from the same affine.

python -m benchmarks.warp DATA [NAME...]

Dice is of the warped atlas alone, against the manual labels, before any use of the person's tissue.
"""

import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
from picsl_greedy import Greedy3D

from alzfuse.core.process import WORKER_ENVIRONMENT
from alzfuse.imaging.anatomy.cerebra import load_cerebra
from alzfuse.imaging.anatomy.own import warp_to_template
from alzfuse.imaging.anatomy.t1 import process_t1
from alzfuse.imaging.anatomy.tissue import normalised
from alzfuse.imaging.resample import resample, sample
from alzfuse.imaging.settings import PreprocessSettings
from alzfuse.imaging.transforms import Chain, Warp
from alzfuse.imaging.volume import Volume, save_volume
from benchmarks.anatomy import dice, manual_heads, name_of

UNTOUCHED = ("1006", "1122")


def greedy(brain: Volume) -> Warp:
    template = load_cerebra().t1
    with tempfile.TemporaryDirectory() as scratch:
        fixed, moving, out = (Path(scratch, f"{name}.nii.gz") for name in ("f", "m", "warp"))
        save_volume(fixed, resample(brain, template))
        save_volume(moving, template)
        options = "-m NCC 2x2x2 -n 100x50x10 -threads 1 -V 0"
        Greedy3D().execute(f"-i {fixed} {moving} {options} -o {out}")
        lps = nib.Nifti1Image.from_filename(out).get_fdata(dtype=np.float32)[:, :, :, 0]
    return Warp(template.with_data(np.moveaxis(lps * np.array([-1, -1, 1], np.float32), -1, 0)))


def main(data: Path, names: list[str]) -> None:
    engines = {each: partial(warp_to_template, engine=each) for each in ("torch", "coarse", "ants")}
    atlas, rows = load_cerebra().t1.with_data(load_cerebra().labels), []
    for head in (head for head in manual_heads(data) if name_of(head) in names):
        t1 = process_t1(head.t1(), PreprocessSettings())
        brain = t1.brain.with_data(normalised(t1.brain.data, t1.mask)).moved(t1.to_mni)
        for engine, fit in (engines | {"greedy": greedy}).items():
            start, warp = time.process_time(), fit(brain)
            seconds, labels = time.process_time() - start, np.zeros(t1.mask.shape, np.int16)
            points = Chain(t1.to_mni, warp)(t1.brain.points(t1.mask))
            labels[t1.mask] = sample(atlas, points, nearest=True)
            scores = dice(t1.brain.with_data(labels), head.labels())
            rows.append({"engine": engine, "seconds": seconds, **scores})
    print(pd.DataFrame(rows).groupby("engine").mean().round(3).to_string())


if __name__ == "__main__":
    if not WORKER_ENVIRONMENT.items() <= os.environ.items():  # it is read as a process starts
        os.execve(sys.executable, sys.orig_argv, os.environ | WORKER_ENVIRONMENT)
    main(Path(sys.argv[1]), sys.argv[2:] or list(UNTOUCHED))
