"""Models that release 0.1.0 exported compute what they did."""

import tarfile

import pandas as pd
import pytest

from alzfuse.deploy.migration import migrated_recipe
from alzfuse.deploy.predictor import Predictor
from alzfuse.models.registry import MODELS, parse_model
from tests.models.people import least_recipe


@pytest.mark.parametrize("name", MODELS)
def test_format_1_gets_neither_ceil_mode_nor_a_table_skip(name):
    recipe = least_recipe(name)
    old, new = (dict(parse_model(each, name)) for each in (migrated_recipe(recipe), recipe))
    added = new.keys() & {"ceil_mode", "table_skip"}
    assert all(new[key] for key in added)
    assert not any(old[key] for key in added)


@pytest.mark.slow
def test_the_released_demo_model_predicts_as_it_did(real_data, tmp_path):
    archive = real_data.parent / "released/0.1.0/demo-model.tar.xz"
    if not archive.exists():
        pytest.skip(f"needs {archive}")
    with tarfile.open(archive) as files:
        files.extractall(tmp_path, filter="data")
    found = Predictor.load(tmp_path / "demo/model").predict_manifest(tmp_path / "demo/people.csv")
    expected = pd.read_csv(tmp_path / "demo/expected.csv").filter(regex="^p_")
    assert found.table[expected.columns].to_numpy() == pytest.approx(expected.to_numpy(), abs=0.02)
