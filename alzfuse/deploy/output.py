"""The folder that `alzfuse predict` writes."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from alzfuse.core.files import write_csv, write_text
from alzfuse.core.ignoring import make_private
from alzfuse.core.output_folder import OutputFolder
from alzfuse.deploy.outcomes import Outcomes
from alzfuse.deploy.page import person_page
from alzfuse.deploy.validation import VALIDATION_FILES, validated, write_validation

TABLE, REGIONS, VALIDATION = "predictions.csv", "regions.csv", "validation"


def page_file(folder: Path, visit: str) -> Path:
    return folder / "pages" / f"{visit}.html"


def check_folder(folder: Path, visits: pd.DataFrame) -> None:
    """Check, before any work, that the results for these visits can be written."""
    validating = "label" in visits and visits["label"].nunique() > 1
    _output(folder).check(_files(visits.index, validating))


def check_manifest_is_safe(folder: Path, manifest: Path) -> None:
    """Refuse a manifest that an output would replace, with a clearer reason than `check_folder`."""
    replace(_output(folder), inputs={manifest: "the manifest"}).check([TABLE, REGIONS])


def write_outputs(folder: Path, predictions: Outcomes) -> None:
    with _output(folder).writing() as made:
        for visit in predictions.visits.index:
            write_text(page_file(made, visit), person_page(predictions, visit))
        write_csv(made / REGIONS, predictions.regions, "%.6g")
        write_csv(made / TABLE, predictions.table)
        if labelled := validated(predictions):
            write_validation(made / VALIDATION, predictions, labelled)


def keep_cache_out_of_git(folder: Path) -> None:
    entries = f"/{'[0-9a-f]' * 2}/{'[0-9a-f]' * 16}*"
    make_private(folder, "cache", [entries, "/raw-digests.json*", "/entry-digests.json*"])


def _output(folder: Path) -> OutputFolder:
    return OutputFolder(folder, "predict", _files(["*"], validating=True), private=True)


def _files(visits: Iterable[str], validating: bool) -> list[str]:
    validation = [f"{VALIDATION}/{name}" for name in VALIDATION_FILES] if validating else []
    return [TABLE, REGIONS, *(str(page_file(Path(), visit)) for visit in visits), *validation]
