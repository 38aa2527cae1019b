"""The time of `alzfuse predict` for one person, from raw scans to the page.

    python -m benchmarks.predict MODEL T1 PET

MODEL is the demo's export. It is timed as it is, and again grown to five folds with each of
its networks a DenseNet-121 at 2 mm. Those are untrained, which changes nothing about their speed.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from alzfuse.deploy.contents import Contents
from alzfuse.deploy.folder import ModelFolder, write_folder
from alzfuse.models.networks.densenet3d import DenseNet, DenseNetClassifier
from alzfuse.models.networks.fitting import save_network
from alzfuse.models.registry import parse_model
from benchmarks.timing import run_command

FOLDS = 5
FULL_SIZE = DenseNetClassifier(model="").model_dump(include={"shape", "stem", "growth", "blocks"})


def grow(source: Path, scratch: Path) -> Path:
    small = ModelFolder.load(source)
    grown, fits = small.contents.model_dump(by_alias=True), {}
    grown["fits"] = [(0, fold) for fold in range(FOLDS)]
    for calibration in grown["calibrations"].values():
        calibration["folds"] = [calibration["folds"][0] | {"fold": fold} for fold in range(FOLDS)]
    for name, branch in grown["branches"].items():
        branch["recipe"] |= FULL_SIZE if "growth" in branch["recipe"] else {}
        model = parse_model(branch["recipe"], name)
        for split in grown["fits"]:
            fit = fits[name, split] = scratch / f"{name}{split[1]}"
            shutil.copytree(small.fit(name, small.contents.fits[0]).path, fit)
            for pattern, classes in (("network*", 3), ("stage*/pet*", 2)):
                for file in fit.glob(pattern):
                    assert isinstance(model, DenseNet)
                    save_network(file, model.build(classes, 0, pretrained=False))
    write_folder(scratch / "model", Contents(**grown), small.reference, "", fits, {})
    return scratch / "model"


def time_predict(title: str, model: Path, t1: str, pet: str, out: Path) -> None:
    person = ["--age", "70", "--sex", "F", "--t1", t1, "--pet", pet]
    words = ["alzfuse", "predict", "--model", str(model), "--out", str(out)]
    print(f"{title}: {run_command(Path(), *words, *person)}")


def main(model: str, t1: str, pet: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        time_predict("as exported", Path(model), t1, pet, scratch / "out")
        time_predict("at full size", grow(Path(model), scratch), t1, pet, scratch / "out")


if __name__ == "__main__":
    main(*sys.argv[1:])
