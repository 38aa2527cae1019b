"""A person's own regions against labelled brains, and SUVR against what was planted on them.

python -m benchmarks.anatomy DATA [--half tuned|untouched|both]

DATA is the folder of real scans that docs/architecture.md describes.
"""

import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean

import click
import numpy as np
import pandas as pd
from scipy.ndimage import distance_transform_edt, gaussian_filter

from alzfuse.cohort.parcels import own_regions
from alzfuse.core.process import WORKER_ENVIRONMENT
from alzfuse.imaging.anatomy.own import Anatomy, find_anatomy
from alzfuse.imaging.anatomy.t1 import AlignedT1, process_t1
from alzfuse.imaging.anatomy.volumes import volumes_ml
from alzfuse.imaging.pet.process import process_pet
from alzfuse.imaging.pet.suvr import regional_suvr
from alzfuse.imaging.resample import resample
from alzfuse.imaging.settings import PreprocessSettings
from alzfuse.imaging.volume import Frame, Volume, move_points
from alzfuse.simulate.scanner import acquire_pet, empty_grid, random_pose
from benchmarks.heads import MUSE, Head, coarse_heads

TUNED_ON = {"1000", "1001", "1002", "1003", "1023", "1116", "1125"}  # and every other IXI head
OLD = ["1116", "1122", "1125"]
RESCANS = (("1003", "1023"), ("1019", "1039"))
META_TEMPORAL = (31, 32, 116, 117, 122, 123, 132, 133, 154, 155)
# Each region's parts, as our name and the labelled sets' numbers.
SIX: dict[str, dict[str, tuple[int, ...]]] = {
    "hippocampus": {"left_hippocampus": (48,), "right_hippocampus": (47,)},
    "amygdala": {"left_amygdala": (32,), "right_amygdala": (31,)},
    "thalamus": {"left_thalamus": (60,), "right_thalamus": (59,)},
    "putamen": {"left_putamen": (58,), "right_putamen": (57,)},
    "ventricles": {"ventricles": MUSE.ventricles},
    "meta_temporal": {"meta_temporal": META_TEMPORAL},
}
WHITE = (*MUSE.white, 44, 45, 61, 62)
FWHM = 6


def manual_heads(data: Path) -> list[Head]:
    files = sorted(data.glob("miccai2012/*_t1.nii.gz"))
    return [Head(file, file.with_name(file.name.replace("t1", "labels")), MUSE) for file in files]


def name_of(head: Head) -> str:
    return head.t1_file.name.partition(".")[0].removesuffix("_t1")


def segmented(t1: Volume) -> tuple[AlignedT1, Anatomy]:
    aligned = process_t1(t1, PreprocessSettings())
    return aligned, find_anatomy(aligned.brain, aligned.mask, aligned.to_mni, "torch")


def dice(labels: Volume, truth: Volume) -> dict[str, float]:
    """Of each of the six regions, with sides averaged, and their mean."""
    theirs = resample(truth, labels, nearest=True).data
    either = (theirs > 0) | (labels.data > 0)
    ours, theirs = labels.data[either], theirs[either]

    def one(region: str, numbers: tuple[int, ...]) -> float:
        first, second = np.isin(ours, own_regions()[region]), np.isin(theirs, numbers)
        return 2 * (first & second).sum() / (first.sum() + second.sum())

    scores = {name: fmean(one(*part) for part in parts.items()) for name, parts in SIX.items()}
    return scores | {"six": fmean(scores.values())}


def thinned(t1: Volume, labels: Volume) -> tuple[Volume, Volume]:
    """CSF takes the outer millimetre of the cortex. Both volumes share a 1 mm grid."""
    tissue = ~np.isin(labels.data, (0, *MUSE.csf))
    lost = (distance_transform_edt(tissue) <= 1) & (labels.data >= 100)
    csf = np.quantile(t1.data[np.isin(labels.data, MUSE.ventricles)], 0.25)
    share = gaussian_filter(lost.astype(np.float32), 0.4) * (t1.data > 0)
    darker = (t1.data + share * (csf - t1.data)).astype(np.float32)
    return t1.with_data(darker), labels.with_data(np.where(lost, 1, labels.data))


def measured_suvr(
    t1: AlignedT1, anatomy: Anatomy, truth: Volume, planted: float, seed: int
) -> pd.Series:
    """Plant uptake in the set's own meta-temporal labels, scan it in another pose, and measure."""
    random = np.random.default_rng(seed)
    depth = distance_transform_edt(truth.data[::2, ::2, ::2] == 0, 2)
    around = np.select([depth < 4, depth < 16], [0.15, random.uniform(0.3, 1.2)], 0)
    around = around.repeat(2, 0).repeat(2, 1).repeat(2, 2)[tuple(map(slice, truth.data.shape))]
    kinds = [np.isin(truth.data, each) for each in (META_TEMPORAL, WHITE, MUSE.csf, 0)]
    uptake = np.select(kinds, [planted, random.uniform(0.8, 1.3), 0.15, around], 1)
    pose = random_pose(random, 15, 30)
    centre = move_points(pose, truth.with_data(truth.data > 0).centre_of_mass())
    moved = truth.with_data(uptake.astype(np.float32)).moved(pose)
    pet = acquire_pet(moved, empty_grid(centre, (128, 128, 96), 2), random, FWHM, noise=0.12)
    fitted = process_pet([Frame(pet)], t1, PreprocessSettings())
    native = fitted.static.moved(fitted.to_t1)
    table = regional_suvr(native, anatomy.labels, anatomy.chain, "inferior_cerebellum", FWHM)
    return table.loc["meta_temporal"]


def score(head: Head, seed: int) -> dict[str, float]:
    t1, anatomy = segmented(head.t1())
    labels, ml = head.labels(), volumes_ml(anatomy.labels)
    voxel_ml = abs(np.linalg.det(labels.affine)) / 1000
    truth, planted = resample(labels, t1.head, nearest=True), 1 + 1.5 * (seed * 0.618 % 1)
    suvr = measured_suvr(t1, anatomy, truth, planted, seed)
    thin_t1, thin_truth = thinned(t1.head, truth)
    thin = measured_suvr(*segmented(thin_t1), thin_truth, planted, seed)
    return dice(anatomy.labels, labels) | {
        "hippocampus_ml": ml["hippocampus"],
        "labelled_hippocampus_ml": np.isin(labels.data, (47, 48)).sum() * voxel_ml,
        "icv_ml": ml["icv"],
        "labelled_icv_ml": (labels.data > 0).sum() * voxel_ml,
        "least_jacobian": anatomy.chain.warp.jacobian().data.min(),
        "planted": planted,
        "suvr": suvr["suvr"],
        "pvc_error_%": 100 * (suvr["suvr_pvc"] / planted - 1),
        "thinning_suvr_%": 100 * (thin["suvr"] / suvr["suvr"] - 1),
        "thinning_pvc_%": 100 * (thin["suvr_pvc"] / suvr["suvr_pvc"] - 1),
    }


def summarise(table: pd.DataFrame) -> None:
    manual, ixi = (table[table.index.str.startswith("IXI") == each] for each in (False, True))
    overlaps = [*SIX, "six"]
    print(f"Dice with {len(manual)} manual:", manual[overlaps].mean().round(3).to_dict())
    print("  the old:", manual.filter(OLD, axis=0)[overlaps].mean().round(3).to_dict())
    for pair in (pair for pair in RESCANS if pair[0] in table.index):
        first, second = table.loc[list(pair), "hippocampus_ml"]
        print(f"  rescan of {pair[0]}: {abs(first - second) / (first + second) * 2:.2%}")
    for name in ("hippocampus_ml", "icv_ml"):
        ours, theirs = ixi[name], ixi[f"labelled_{name}"]
        print(
            f"{len(ixi)} IXI, {name}: r {ours.corr(theirs):.3f}, ratio {(ours / theirs).mean():.3f}"
        )
    print(f"SUVR against planted: r {table['suvr'].corr(table['planted']):.4f}")
    errors = table.filter(regex="%|jacobian")
    print(pd.concat([errors.agg(["mean", "min", "max"]), errors.abs().agg(["mean"])]).round(3))


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--half", type=click.Choice(["tuned", "untouched", "both"]), default="both")
@click.option("--workers", default=2)
def main(data: Path, half: str, workers: int) -> None:
    os.environ.update(WORKER_ENVIRONMENT)
    ixi = coarse_heads(data)
    tuned = TUNED_ON | set(map(name_of, ixi[::2]))
    heads = {
        seed: head
        for seed, head in enumerate(manual_heads(data) + ixi)
        if half in ("both", "tuned" if name_of(head) in tuned else "untouched")
    }
    with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        rows = list(pool.map(score, heads.values(), heads))
    table = pd.DataFrame(rows, list(map(name_of, heads.values())), dtype=float)
    print(table.round(3).to_string())
    for was_tuned, rows_of_half in table.groupby(table.index.isin(tuned)):
        print("\nTuned on" if was_tuned else "\nUntouched until the end")
        summarise(rows_of_half)


if __name__ == "__main__":
    main()
