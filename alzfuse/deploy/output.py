"""The folder that `alzfuse predict` writes."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from alzfuse.core.files import write_csv, write_text
from alzfuse.core.ignoring import make_private
from alzfuse.core.output_folder import OutputFolder
from alzfuse.deploy.page import person_page
from alzfuse.deploy.predictions import Predictions
from alzfuse.deploy.validation import validated, validation_files, write_validation

TABLE, REGIONS, VALIDATION = "predictions.csv", "regions.csv", "validation"


def page_file(folder: Path, visit: str) -> Path:
    return folder / "pages" / f"{visit}.html"


def check_folder(folder: Path, visits: pd.DataFrame) -> None:
    """Before hours of work: whatever comes of these visits can be written."""
    validating = "label" in visits and visits["label"].nunique() > 1
    _output(folder, validating).check(_files(visits.index, validating))


def write_predictions(folder: Path, predictions: Predictions) -> None:
    labelled = validated(predictions)
    with _output(folder, bool(labelled)).writing() as made:
        for visit in predictions.visits.index:
            write_text(page_file(made, visit), person_page(predictions, visit))
        write_csv(made / REGIONS, predictions.regions, "%.6g")
        write_csv(made / TABLE, predictions.table)
        if labelled:
            write_validation(made / VALIDATION, predictions, labelled)


def keep_cache_out_of_git(folder: Path) -> None:
    entries = f"/{'[0-9a-f]' * 2}/{'[0-9a-f]' * 16}*"
    make_private(folder, "cache", [entries, "/raw-digests.json*", "/entry-digests.json*"])


def _output(folder: Path, validating: bool) -> OutputFolder:
    """It needs no inputs named: none of its files can serve as a manifest, a scan or a model."""
    patterns = _files(["*"], validating or (folder / VALIDATION).exists())
    return OutputFolder(folder, "predict", patterns, private=True)


def _files(visits: Iterable[str], validating: bool) -> list[str]:
    validation = [f"{VALIDATION}/{name}" for name in validation_files()] if validating else []
    return [TABLE, REGIONS, *(str(page_file(Path(), visit)) for visit in visits), *validation]
