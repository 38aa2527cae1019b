"""The preset `oasis1`, shrunk only through params, on a synthetic OASIS-1 download."""

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from alzfuse.core.files import read_json
from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.anatomy.t1 import T88_VOXEL_TO_MNI
from alzfuse.imaging.resample import resample
from alzfuse.imaging.volume import Volume
from alzfuse.simulate.head import build_head
from tests.models.people import RECIPES
from tests.studies import editing_params, run

pytestmark = pytest.mark.slow


def write_download(root, count):
    atlas, random = load_atlas(), np.random.default_rng(0)
    grid = Volume(np.zeros((176, 208, 176), np.float32), T88_VOXEL_TO_MNI)
    mask = resample(atlas.template.with_data(atlas.brain), grid, nearest=True).data > 0
    rows = []
    for number in range(count):
        session, stage = f"OAS1_{9000 + number}_MR1", number % 3
        t1 = resample(build_head(number, atrophy=stage, tau=0)[0], grid, where=mask).data
        folder = root / "disc1" / session / "PROCESSED/MPRAGE/T88_111"
        folder.mkdir(parents=True)
        image = nib.AnalyzeImage((1000 * t1[..., None]).astype(np.int16), None)
        nib.save(image, folder / f"{session}_mpr_n4_anon_111_t88_masked_gfc.img")
        size = int(random.integers(1250, 1750))
        rows.append(
            {
                "ID": session,
                "M/F": "FM"[number % 2],
                "Age": random.integers(60, 90),
                "Educ": random.integers(1, 6),
                "SES": random.integers(1, 6),
                "MMSE": 29 - 4 * stage,
                "CDR": stage / 2,
                "eTIV": size,
                "nWBV": round(0.76 - 0.03 * stage + random.normal(0, 0.02), 3),
                "ASF": round(1755 / size, 3),
            }
        )
    pd.DataFrame(rows).to_csv(root / "oasis_cross-sectional.csv", index=False)


def test_all_eleven_models_and_five_ablations_reach_the_report(tmp_path):
    write_download(tmp_path / "download", 18)
    run(tmp_path, "alzfuse", "init", "study", "--preset", "oasis1", "--data", "download")
    study = tmp_path / "study"
    with editing_params(study) as params:
        params["folds"].update(k=2, inner=2, seeds=[7])
        names = list(params["benchmark"])
        for name, entry in params["benchmark"].items():
            params["benchmark"][name] = RECIPES[name] | dict(entry)
    run(study, "dvc", "repro")

    assert len(names) == 15
    everything = {*names, "age", "demographics", "xgboost", "voxels"}
    ablations = {name for name in names if name.startswith("trifuse_")}
    assert len(ablations) == 5
    assert set(read_json(study / "metrics/statistics.json")["models"]) == everything
    assert set(read_json(study / "metrics/summary.json")) == everything - ablations  # unranked
    for number, rows in ((1, 11), (2, 6), (3, 3)):
        table = pd.read_csv(study / f"metrics/tables/benchmark_table_{number}.csv")
        assert len(table.dropna(subset=["Macro-F1", "Paper: Macro-F1"])) == rows
    assert (study / "data/explained/benchmark.trifuse.png").exists()
