"""Our preprocessing beside the stock recipe and greedy, on one thread.

python -m benchmarks.preprocess DATA [speed] [heads] [pet] [--cache FOLDER]

DATA is the folder of real scans that docs/architecture.md describes. Times are never cached.
"""

import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import click
import numpy as np
import pandas as pd

from alzfuse.core.cache import Cache
from alzfuse.core.files import read_json
from alzfuse.core.process import WORKER_ENVIRONMENT
from alzfuse.imaging.anatomy.t1 import AlignedT1, process_t1
from alzfuse.imaging.person import preprocess
from alzfuse.imaging.pet.process import process_pet
from alzfuse.imaging.qc.verdict import QcSettings, judge
from alzfuse.imaging.regions import region_features
from alzfuse.imaging.registration.align import align_to_template
from alzfuse.imaging.registration.solver import displacement
from alzfuse.imaging.resample import resample
from alzfuse.imaging.settings import PreprocessSettings
from alzfuse.imaging.volume import Frame, Volume, save_volume
from benchmarks import heads
from benchmarks.timing import cpu_seconds, run_command

DEFAULTS = PreprocessSettings()
TUNED_ON = 16  # the first heads; nothing was chosen on the others
PETS_PER_HEAD = 2


def our_person(t1: Path, pet: Path, folder: Path, warp: str | None) -> tuple[float, float]:
    """The second run's CPU seconds, and the process's peak memory in GB."""

    def run() -> None:
        preprocess(t1, pet, out=folder, warp=warp, pet_fwhm=6)

    run()
    return cpu_seconds(run), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def speed(data: Path, scratch: Path) -> None:
    head, random = heads.fine_heads(data)[-1], np.random.default_rng(0)
    t1, pet = scratch / "t1.nii.gz", scratch / "pet.nii.gz"
    with ProcessPoolExecutor(1, get_context("spawn")) as worker:
        worker.submit(int).result()  # started while this process is small, to measure its memory
        save_volume(t1, head.t1())
        save_volume(pet, heads.scan_pet(head, heads.uptake_on(head, random, 1.5), random)[0])
        ours = {
            warp: worker.submit(our_person, t1, pet, scratch / "ours", warp).result()
            for warp in (None, "torch")
        }

    from benchmarks.stock import Stock

    stock = Stock(scratch)
    steps = stock.person(t1, pet)
    command: list[str | Path] = ["alzfuse", "preprocess", "--t1", t1, "--pet", pet, "--out", "one"]
    for warp, (seconds, memory) in ours.items():
        theirs = sum(steps.values()) - steps["SyN"] * (not warp)
        times = f"ours {seconds:.2f} s in {memory:.2f} GB, stock {theirs:.1f} s"
        print(f"With{'out' * (not warp)} a warp: {times}: {theirs / seconds:.0f}x")
        cost = run_command(scratch, *command, "--warp", warp or "none", "--pet-fwhm", "6")
        print(f"  with our start-up, and not theirs: {cost}: {theirs / cost.cpu_seconds:.0f}x")
    print("  stock: " + ", ".join(f"{step} {seconds:.1f}" for step, seconds in steps.items()))

    brain = Path(stock.file("brain"))
    fits = {"ours": lambda: align_to_template(heads.read_volume(brain), "torch").matrix}
    fits |= {f"greedy {metric}": partial(stock.greedy_affine, metric) for metric in ("SSD", "NMI")}
    fits["ours"]()
    for name, fit in fits.items():
        start, matrix = time.process_time(), fit()
        seconds, dice = time.process_time() - start, heads.structure_dice(head, matrix)
        print(f"Affine from the file, {name}: {seconds:.2f} s, Dice {dice:.3f}")


def score_head(head: heads.Head, t1: AlignedT1, seed: int, cache: Cache) -> dict[str, float]:
    from benchmarks.stock import stock_task

    stock = read_json(cache.run(stock_task(head, seed)) / "scores.json")
    dice = heads.structure_dice(head, t1.to_mni)
    corrected = process_t1(heads.with_bias(head.t1(), seed), DEFAULTS).brain
    return {
        "Dice": dice,
        "Dice of ANTs": stock["dice"],
        "Dice less ANTs'": dice - stock["dice"],
        "white-matter variation over N4's": heads.white_matter_variation(head, corrected)
        / stock["variation"],
        "flagged": bool(judge(t1.numbers, QcSettings()).problems),
    }


def meta_temporal_suvr(t1: AlignedT1, pet_mni: Volume, kind: str = "suvr") -> float:
    table = region_features(t1.mni.data, pet_mni.data).set_index(["modality", "region"])
    return table.loc[("pet", "macro_meta_temporal"), kind]


def score_pet(
    head: heads.Head, t1: AlignedT1, random: np.random.Generator, uniform: bool = False
) -> dict[str, float]:
    planted = random.uniform(1, 2)
    uptake = heads.uniform_uptake(head) if uniform else heads.uptake_on(head, random, planted)
    pet, truth = heads.scan_pet(head, uptake, random)
    fitted = process_pet([Frame(pet)], t1, DEFAULTS)
    suvr = meta_temporal_suvr(t1, fitted.mni)
    if uniform:
        return {"SUVR of uniform uptake": suvr}
    ideal = meta_temporal_suvr(
        t1, resample(pet.moved(t1.to_mni @ truth), t1.mni, where=t1.mask_mni)
    )
    points = t1.head.points(t1.mask)[::100]
    return {
        "error in mm": displacement(np.linalg.inv(fitted.to_t1), np.linalg.inv(truth), points),
        "planted": planted,
        "SUVR": suvr,
        "SUVR in grey matter": meta_temporal_suvr(t1, fitted.mni, "suvr_gm"),
        "% from the true transform's SUVR": 100 * abs(suvr / ideal - 1),
        "retried": fitted.numbers["pet_registered_by"] != "torch",
        "PET flagged": bool(judge(fitted.numbers, QcSettings()).problems),
    }


def accuracy(data: Path, parts: tuple[str, ...], cache: Cache) -> None:
    rows = []
    for number, head in enumerate(heads.fine_heads(data) + heads.coarse_heads(data)):
        t1, random = process_t1(head.t1(), DEFAULTS), np.random.default_rng([1, number])
        scores = [score_head(head, t1, number, cache)] if "heads" in parts else []
        if "pet" in parts and head.scheme is heads.MUSE:  # only its labels have the temporal gyri
            scores += [score_pet(head, t1, random) for _ in range(PETS_PER_HEAD)]
            scores.append(score_pet(head, t1, random, uniform=True))
        rows += [{"unseen": number >= TUNED_ON, **score} for score in scores]
    table = pd.DataFrame(rows).astype(float)
    for title, chosen in (
        ("All heads", table),
        ("Heads that nothing was tuned on", table.query("unseen > 0")),
    ):
        summary = chosen.drop(columns="unseen").agg(["count", "mean", "median", "min", "max"])
        print(f"\n{title}\n{summary.T.round(4).to_string()}")
        if "pet" in parts:
            for kind in ("SUVR", "SUVR in grey matter"):
                print(f"{kind} against planted: r = {chosen[kind].corr(chosen['planted']):.3f}")


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice(["speed", "heads", "pet"]))
@click.option(
    "--cache", type=Path, help="Keeps the stock recipe's accuracy, which takes 30 minutes."
)
def main(data: Path, parts: tuple[str, ...], cache: Path | None) -> None:
    if not os.environ.items() >= WORKER_ENVIRONMENT.items():
        os.execve(sys.executable, sys.orig_argv, os.environ | WORKER_ENVIRONMENT)
    parts = parts or ("speed", "heads", "pet")
    with tempfile.TemporaryDirectory() as scratch:
        if "speed" in parts:
            speed(data, Path(scratch))
        if {"heads", "pet"} & set(parts):
            accuracy(data, parts, Cache(cache or Path(scratch, "cache")))


if __name__ == "__main__":
    main()
