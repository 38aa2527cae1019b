"""The training rate of each network of the benchmark paper, and what its 15 runs take at that rate.

python -m benchmarks.networks [NAME...]
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import torch

from alzfuse.core.device import claim_device
from alzfuse.core.files import CODE_ROOT
from alzfuse.core.settings import read_yaml
from alzfuse.models.benchmark.slice_models import TriFuse
from alzfuse.models.networks.classifier import Classifier
from alzfuse.models.networks.samples import Samples
from alzfuse.models.registry import parse_model
from benchmarks.planted import planted_people, planted_views
from benchmarks.training import our_epochs, run_as_a_worker, timed

RUNS, TRAINING_PEOPLE = 15, 126


def seconds_a_person(model: Classifier, device: torch.device, cache: Path) -> float:
    """With untrained weights, none of them frozen. A CPU gets one batch of three."""
    update = {"training": model.training.model_copy(update={"frozen_epochs": 0})}
    model = model.model_copy(
        update=update | ({"pretrained": False} if isinstance(model, TriFuse) else {})
    )
    on_gpu = device.type == "cuda"
    people, labels = planted_people(TRAINING_PEOPLE if on_gpu else 3, cache)
    table = people.table.reindex(columns=getattr(model, "features", []), fill_value=0).to_numpy()
    samples = Samples(people, planted_views(model), table, device)
    seconds, _ = timed(partial(our_epochs, model, samples, labels), 4 if on_gpu else 2)
    return seconds[-1] / len(people)


def main() -> None:
    run_as_a_worker()
    entries = read_yaml(CODE_ROOT / "presets/oasis1.yaml")["benchmark"]
    with claim_device() as device, tempfile.TemporaryDirectory() as cache:
        for name in sys.argv[1:] or entries:
            model = parse_model(entries[name], name)
            assert isinstance(model, Classifier)
            rate = seconds_a_person(model, device, Path(cache))
            hours = rate * TRAINING_PEOPLE * model.training.epochs * RUNS / 3600
            print(f"{name}: {rate:.3g} s a person, {hours:.3g} hours on {device.type}", flush=True)


if __name__ == "__main__":
    main()
