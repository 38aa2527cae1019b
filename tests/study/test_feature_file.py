import numpy as np
import pandas as pd
import pytest

from alzfuse.study.feature_file import load_features, save_features
from alzfuse.study.folder import StudyFolder


def test_features_are_written_as_pandas_would_and_read_back(tmp_path):
    random, study = np.random.default_rng(0), StudyFolder(tmp_path)
    subjects = pd.Index(["007", "NA", "nan", 'a,"b"', "Zoë"], name="subject")
    values = random.normal(size=(5, 40)) * 10.0 ** random.integers(-9, 9, 40)
    values[random.random(values.shape) < 0.2] = np.nan
    table = pd.DataFrame(values, subjects).add_prefix("nan.")
    save_features(study, table)
    assert study.features.read_text("utf-8") == table.to_csv(float_format="%.7g")
    found = load_features(study)
    assert found.index.equals(subjects)
    assert found.to_numpy() == pytest.approx(values, rel=1e-6, nan_ok=True)
