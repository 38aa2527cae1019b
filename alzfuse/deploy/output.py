"""The folder that `alzfuse predict` writes."""

import os
import shutil
from pathlib import Path

from alzfuse.core.errors import InputError
from alzfuse.core.files import write_csv, write_text
from alzfuse.deploy.page import person_page
from alzfuse.deploy.predictions import Predictions
from alzfuse.deploy.validation import validated, write_validation

TABLE, REGIONS, VALIDATION = "predictions.csv", "regions.csv", "validation"


def page_file(folder: Path, visit: str) -> Path:
    return folder / "pages" / f"{visit}.html"


def check_folder(folder: Path, manifest: Path | None = None) -> None:
    """Before hours of work: the folder can be made, and no input lies where an output will."""
    if manifest and manifest.resolve() in {(folder / name).resolve() for name in (TABLE, REGIONS)}:
        raise InputError(f"writing to {folder} would replace the manifest. Choose another folder")
    nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{folder} cannot be written to. Choose another folder")


def write_predictions(folder: Path, predictions: Predictions) -> None:
    if not folder.exists():
        write_text(folder / ".gitignore", "# Individuals' data, which must stay out of git.\n*\n")
    for visit in predictions.visits.index:
        write_text(page_file(folder, visit), person_page(predictions, visit))
    write_csv(folder / REGIONS, predictions.regions, "%.6g")
    write_csv(folder / TABLE, predictions.table)
    if visits := validated(predictions):
        write_validation(folder / VALIDATION, predictions, visits)
    elif (folder / VALIDATION / "uncertainty.json").exists():
        # An earlier run's, which these tables no longer bear out.
        shutil.rmtree(folder / VALIDATION)
