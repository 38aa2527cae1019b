"""Five fits of a preset's MRI branch: their time, and how far their held-out macro-F1 differs.

python -m benchmarks.branch presets/adni.yaml 881            # full size, for a GPU
python -m benchmarks.branch presets/adni.yaml 450 --small    # its training, on a CPU
python -m benchmarks.branch params.yaml 450                  # the demo's network

Every fit holds out the same fifth of the people, and has its own seed and validation set. The time
includes starting the workers and predicting, and leaves out making the images. Macro-F1 comes from
further people, so that its spread is the training's and not the test set's.
"""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import pandas as pd

from alzfuse.cohort.folds import HELD_OUT, stratify
from alzfuse.core.files import read_json
from alzfuse.core.pool import stop_workers
from alzfuse.core.settings import read_yaml
from alzfuse.evaluation.metrics import confusion, macro_f1
from alzfuse.models.crossval import cross_validate
from alzfuse.models.registry import PAPER
from benchmarks.planted import PhantomDenseNet, phantom_stage, planted_people

CLASSES = ("CN", "MCI", "AD")
TEST_PEOPLE = 1800
SMALL = {"shape": (32, 40, 32), "stem": 16, "growth": 12, "blocks": (3, 4, 6)}


def seeded_folds(labels: pd.Series, seeds: int) -> pd.DataFrame:
    tables, training = [], labels.iloc[len(labels) // 5 :].to_frame()
    for seed in range(seeds):
        inner = np.full(len(labels), HELD_OUT)
        inner[-len(training) :] = stratify(training, 5, np.random.default_rng(seed))
        place = {"repeat": seed, "fold": 0, "seed": seed}
        tables.append(pd.DataFrame({**place, "subject": labels.index, "inner": inner}))
    return pd.concat(tables)


@click.command(help=__doc__)
@click.argument("params", type=click.Path(exists=True, path_type=Path))
@click.argument("count", type=int)
@click.option("--seeds", default=5)
@click.option("--small", is_flag=True, help="Shrink the network and its images.")
def main(params: Path, count: int, seeds: int, small: bool) -> None:
    entry = read_yaml(params)["branches"]["mri"] | (SMALL if small else {})
    entry.pop(PAPER, None)
    model = PhantomDenseNet(**entry)
    with tempfile.TemporaryDirectory() as cache:
        everyone, _ = planted_people(count + TEST_PEOPLE, Path(cache))
        stages = np.array([phantom_stage(number) for number in range(len(everyone))])
        (transform,) = model.transforms()
        tasks = [transform.task(scan) for (scan,) in everyone.scans["t1"].values()]
        everyone.cache.map(tasks, "images")
        people, test = (everyone.take(rows) for rows in np.split(np.arange(len(stages)), [count]))
        labels = pd.Series(np.array(CLASSES)[stages[:count]], people.table.index)

        stop_workers()  # or the fits would find theirs started
        start = time.perf_counter()
        fits = cross_validate({"mri": model}, people, labels, CLASSES, seeded_folds(labels, seeds))
        seconds = time.perf_counter() - start
        histories = [read_json(fit.folder / "diagnostics.json")["histories"][0] for fit in fits]
        epochs = sum(len(history["losses"]) for history in histories)
        print(f"{seconds:.0f} s for {epochs} epochs: {seconds / epochs:.2f} s each", flush=True)
        print(f"best epochs: {[history['best_epoch'] for history in histories]}")

        test = replace(test, table=test.table[[]])
        decisions = [model.predict(test, fit.folder / "model").decisions for fit in fits]
        scores = macro_f1(confusion(stages[count:], np.array(decisions), 3))
        print(f"macro-F1: mean {scores.mean():.3f}, SD {scores.std(ddof=1):.3f}, {scores.round(3)}")


if __name__ == "__main__":
    main()
