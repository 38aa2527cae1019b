import numpy as np
import pytest
from sklearn.linear_model import Ridge
from statsmodels.miscmodels.ordinal_model import OrderedModel

from alzfuse.models.voxel.maps import brain, region_voxels
from alzfuse.models.voxel.ordinal import fit_ordinal, ordinal_probabilities
from alzfuse.models.voxel.ridge import fit_ridge
from tests.models.test_contract import first_fold


def test_ridge_and_its_left_out_scores_match_refitting():
    random = np.random.default_rng(0)
    stages = np.arange(15) % 3
    values = random.normal(size=(15, 40)) + 0.4 * stages[:, None]
    values -= values.mean(0)
    ours = fit_ridge(values, stages, (0.5,))
    theirs = Ridge(alpha=0.5 * (values**2).sum(1).mean())
    assert ours.weights == pytest.approx(theirs.fit(values, stages).coef_)
    for person in range(15):
        others = np.arange(15) != person
        score = theirs.fit(values[others], stages[others]).predict(values[[person]])[0]
        assert ours.left_out[person] == pytest.approx(score - stages[others].mean())


def test_the_ordinal_fit_matches_statsmodels():
    random = np.random.default_rng(0)
    values = random.normal(size=(200, 2))
    labels = np.digitize(values @ [1, -0.5] + random.logistic(size=200), [-0.5, 1])
    ours = fit_ordinal(values, labels, np.ones(200), c=1e9)
    theirs = OrderedModel(labels, values, distr="logit").fit(method="bfgs", disp=False)
    assert ordinal_probabilities(ours, values) == pytest.approx(theirs.predict(values), abs=1e-3)


def test_the_medial_temporal_region_lies_where_it_should():
    points = brain().points(brain().data)[region_voxels(("macro_medial_temporal",))]
    assert np.abs(points[:, 0]).mean() == pytest.approx(24, abs=4)
    assert points[:, 1:].mean(0) == pytest.approx([-19, -18], abs=5)


def test_the_weights_find_the_lesion(inputs, tmp_path):
    model, training, _ = first_fold("voxel_pet", *inputs).arguments
    model.fit(training, tmp_path)
    (weights,) = model.weight_maps(tmp_path)
    distance = np.linalg.norm(brain().points(brain().data) - [0, -20, 8], axis=1)
    assert weights[distance < 40].mean() > 100 * np.abs(weights[distance > 60]).mean()
