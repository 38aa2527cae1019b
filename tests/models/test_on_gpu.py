"""The fusion paper's branches at full size, through the runner, on a GPU."""

import pytest
import torch

from alzfuse.evaluation.metrics import macro_auc
from alzfuse.evaluation.predictions import class_numbers, probabilities_of
from alzfuse.models.collect import collect_predictions
from alzfuse.models.crossval import cross_validate
from alzfuse.models.registry import parse_model
from tests.models.test_contract import first_fold, outcome

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device"),
]


def test_densenet_121_learns_in_a_worker(inputs):
    training = {"epochs": 40, "least_epochs": 30, "accumulate": 1}
    fits = cross_validate(
        {"pet": parse_model({"model": "densenet3d", "training": training}, "pet")}, *inputs
    )
    table = collect_predictions(fits, inputs[1], inputs[2])
    assert macro_auc(class_numbers(table["label"], inputs[2]), probabilities_of(table)) > 0.9


def test_a_hierarchical_fits_networks_do_not_pile_up_in_memory(inputs, tmp_path):
    held = []
    for epochs in (4, 5):  # two recipes, or the second's networks would come from the cache
        recipe = {"model": "hierarchical", "training": {"epochs": epochs}}
        outcome(first_fold("hier", *inputs, recipe), tmp_path / str(epochs))
        held.append(torch.cuda.memory_reserved() / 2**30)
    assert held[1] < held[0] + 0.5 < 4
