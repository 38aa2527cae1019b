"""The user's own files in folders that DVC deletes whenever it runs their stage."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from alzfuse.cli import study
from alzfuse.core.entry import MANIFEST, entry_digests
from alzfuse.core.errors import InputError
from alzfuse.report.files import REPORT_FILES

COHORT_FILES = ("description.json", "visits.csv", "excluded.csv", "scans.json")
WRITTEN = {
    study.INGESTED: COHORT_FILES,
    study.COHORT: COHORT_FILES,
    study.QC: ("qc.csv", "index.html"),
    study.EXPLAINED: ("README.txt", "*.png", "*.occlusion.csv"),
    study.METRICS / "tables": [name.removeprefix("tables/") for name in REPORT_FILES],
    study.METRICS / "figures": [name.removeprefix("figures/") for name in REPORT_FILES],
}
# What file managers, editors and a killed run leave behind.
LITTER = (".*", "~$*", "*~", "Thumbs.db", "desktop.ini", "*.partial")


def refuse_strays(damaged_entries: Iterable[Path]) -> None:
    """An entry with an added file counts as damaged, so the others need no look."""
    written = dict(WRITTEN)
    for entry in damaged_entries:
        if names := entry_digests(entry):
            written[entry] = [MANIFEST, *names]
    found = [file for folder, names in written.items() for file in _others(folder, names)]
    for out in (study.PREPROCESSED, study.REGIONS, study.MODELS):
        found += [file for file in out.glob("*") if _is_foreign(file, file.name, ["README.txt"])]
    if found:
        raise InputError(
            "DVC deletes a stage's folders before it runs, and would take these files with them:\n"
            + "".join(f"  {file}\n" for file in sorted(found))
            + "Move them elsewhere, such as to data/notes/, which stays out of git. "
            "If a stage writes them, list them in alzfuse/cli/strays.py"
        )


def _others(folder: Path, names: Iterable[str]) -> Iterator[Path]:
    for file in folder.rglob("*"):
        if _is_foreign(file, file.relative_to(folder).as_posix(), names):
            yield file


def _is_foreign(file: Path, name: str, ours: Iterable[str]) -> bool:
    known = any(fnmatchcase(name, each) for each in ours)
    return file.is_file() and not known and not any(fnmatchcase(file.name, e) for e in LITTER)
