"""An epoch of our trainer beside the stock loop, on the same data, network, loss and optimiser.

python -m benchmarks.training [densenet] [trifuse] [densenet-demo] [trifuse-demo]
"""

import math
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from monai import data, transforms

from alzfuse.core.device import claim_device
from alzfuse.core.process import WORKER_ENVIRONMENT
from alzfuse.models.networks.classifier import Classifier
from alzfuse.models.networks.fitting import fresh_network
from alzfuse.models.networks.losses import make_loss
from alzfuse.models.networks.parts import FoldedStem
from alzfuse.models.networks.samples import Samples
from alzfuse.models.networks.trainer import Trainer
from alzfuse.models.registry import parse_model
from benchmarks.planted import PlantedView, planted_people

SMALL = {"batch": 6, "accumulate": 1, "learning_rate": 0.003}
# The recipe, one sample's shape, and the training people of one fold on a GPU and on a CPU.
CASES: dict[str, tuple[dict[str, Any], tuple[int, ...], int, int]] = {
    "densenet": ({"model": "densenet3d"}, (1, 91, 109, 91), 564, 16),
    "trifuse": ({"model": "trifuse", "pretrained": False}, (27, 224, 224), 126, 4),
    "densenet-demo": (
        {"model": "densenet3d", "stem": 8, "growth": 8, "blocks": [2, 2], "training": SMALL},
        (1, 24, 28, 24),
        27,
        27,
    ),
    "trifuse-demo": (
        {"model": "trifuse", "pretrained": False, "backbone": "test_convnext", "training": SMALL},
        (27, 32, 32),
        27,
        27,
    ),
}


def our_epochs(model: Classifier, samples: Samples, labels: np.ndarray) -> Iterator[float]:
    network, everyone = fresh_network(model, 3, samples, seed=0), np.ones(len(labels), bool)
    trainer = Trainer(network, samples, labels, everyone, make_loss(model.loss), model.training, 0)
    while True:
        trainer.epoch()
        yield trainer.history.losses[-1]


def stock_epochs(model: Classifier, samples: Samples, labels: np.ndarray) -> Iterator[float]:
    """MONAI's tutorial loop: `CacheDataset`, random transforms in workers, and autocast."""
    device, settings, loss = samples.device, model.training, make_loss(model.loss)
    on_gpu, moves = device.type == "cuda", settings.augment
    assert moves is not None
    sides = np.load(samples.files[0][0]).shape[1:]
    steps = [
        transforms.Lambdad("image", lambda file: np.load(file).astype(np.float32)),
        transforms.RandFlipd("image", prob=0.5 * moves.flip, spatial_axis=0),
        transforms.RandAffined(
            "image",
            prob=1.0,
            rotate_range=[math.radians(moves.degrees)] * (3 if len(sides) == 3 else 1),
            scale_range=[moves.scale] * len(sides),
            translate_range=[moves.shift * side for side in sides],
            padding_mode="zeros",
        ),
        transforms.ToTensord("image", track_meta=False),
    ]
    rows = zip(samples.files, samples.table.cpu(), labels, strict=True)
    items = [{"image": files[0], "table": table, "label": label} for files, table, label in rows]
    workers = min(8, os.cpu_count() or 1) if on_gpu else 0
    loader = data.DataLoader(
        data.CacheDataset(items, transforms.Compose(steps), progress=False),
        batch_size=settings.batch,
        shuffle=True,
        num_workers=workers,
        persistent_workers=workers > 0,
        pin_memory=on_gpu,
    )
    torch.manual_seed(0)
    torch.backends.cudnn.benchmark = True
    network = model.build(3, samples.table.shape[1], pretrained=False).to(device)
    for module in network.modules():
        if isinstance(module, FoldedStem):
            module.__class__ = torch.nn.Conv3d  # type: ignore[assignment]  # as MONAI built it
    rates = {True: settings.backbone_learning_rate, False: settings.learning_rate}
    groups = [
        {
            "params": [
                p for n, p in network.named_parameters() if n.startswith("backbone.") == own
            ],
            "lr": rate,
        }
        for own, rate in rates.items()
        if rate
    ]
    optimiser = torch.optim.AdamW(groups, weight_decay=settings.weight_decay)
    weights = torch.tensor(loss.class_weights(np.bincount(labels))).float().to(device)
    scaler = torch.GradScaler(device.type, enabled=on_gpu and settings.half == "float16")
    while True:
        total = 0.0
        for number, batch in enumerate(loader, 1):
            with torch.autocast(device.type, getattr(torch, settings.half), enabled=on_gpu):
                logits = network(batch["image"].to(device), batch["table"].to(device))
            value = loss.mean(logits.float(), batch["label"].to(device), weights)
            scaler.scale(value / settings.accumulate).backward()
            if number % settings.accumulate == 0 or number == len(loader):
                scaler.unscale_(optimiser)
                torch.nn.utils.clip_grad_norm_(network.parameters(), settings.clip)
                scaler.step(optimiser)
                scaler.update()
                optimiser.zero_grad()
            total += value.item()
        yield total / len(loader)


def timed(loop: Callable[[], Iterator[float]], epochs: int) -> tuple[list[float], list[float]]:
    """Each epoch's seconds, the first with all set-up, and its mean loss."""
    seconds, losses, running = [], [], loop()
    for _ in range(epochs):
        start = time.perf_counter()
        losses.append(next(running))
        seconds.append(time.perf_counter() - start)
    return seconds, losses


def compare(case: str, device: torch.device, cache: Path) -> None:
    recipe, shape, *counts = CASES[case]
    on_gpu = device.type == "cuda"
    model = parse_model(recipe, case)
    assert isinstance(model, Classifier)
    people, labels = planted_people(counts[0] if on_gpu else counts[1], cache)
    table = people.table[model.columns(people)].to_numpy()
    samples = Samples(people, [PlantedView(shape=shape)], table, device)
    epochs, typical = 8 if on_gpu else 40 if case.endswith("demo") else 2, {}
    for name, loop in (("stock", stock_epochs), ("ours", our_epochs)):
        seconds, losses = timed(partial(loop, model, samples, labels), epochs)
        typical[name] = np.median(seconds[epochs // 2 :])
        curve = " ".join(f"{loss:.3f}" for loss in losses[:8])
        took = f"{typical[name]:.3f} s an epoch, {sum(seconds):.1f} s for all {epochs}"
        print(f"{case}, {name}: {took}; loss {curve}", flush=True)
    print(f"{case}: {typical['stock'] / typical['ours']:.2f}x, {len(labels)} people", flush=True)


def run_as_a_worker() -> None:
    """Without a GPU, both sides get one thread and the memory settings of our workers."""
    if not torch.cuda.is_available() and not WORKER_ENVIRONMENT.items() <= os.environ.items():
        os.execve(
            sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | WORKER_ENVIRONMENT
        )


def main() -> None:
    run_as_a_worker()
    with claim_device() as device, tempfile.TemporaryDirectory() as cache:
        print(torch.cuda.get_device_name() if device.type == "cuda" else "CPU", torch.__version__)
        for case in sys.argv[1:] or CASES:
            compare(case, device, Path(cache))


if __name__ == "__main__":
    main()
