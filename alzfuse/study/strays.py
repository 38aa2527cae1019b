"""The user's own files in folders that DVC deletes whenever it runs their stage."""

import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from alzfuse.cohort.cohort import PROSPECTIVE_FILE
from alzfuse.core.entry import MANIFEST, entry_digests
from alzfuse.core.errors import InputError
from alzfuse.core.files import file_digest, read_json
from alzfuse.explain.files import CONTENTS_FILE, listed_files
from alzfuse.report.files import REPORT_FILES
from alzfuse.study.folder import MODEL_GROUPS, NESTED, StudyFolder

COHORT_FILES = ("description.json", "visits.csv", "excluded.csv", "scans.json", PROSPECTIVE_FILE)
# What file managers, editors and a killed run leave behind.
LITTER = (".*", "~$*", "*~", "Thumbs.db", "desktop.ini", "*.partial")


def refuse_strays(study: StudyFolder, damaged_entries: Iterable[Path]) -> None:
    """Refuse to run while any is there. Of the entries, only a damaged one can hold any."""
    written = _written(study)
    for entry in damaged_entries:
        if names := entry_digests(entry):
            written[entry] = [MANIFEST, *names]
    found = [file for folder, names in written.items() for file in _others(folder, names)]
    found += _not_in_cache(study, list(_outside_entries(study)))
    if found:
        raise InputError(
            "DVC deletes a stage's folders before it runs, and would take these files with them:\n"
            + "".join(f"  {file}\n" for file in sorted(found))
            + "Move them elsewhere, such as to data/notes/, which stays out of git"
        )


def _written(study: StudyFolder) -> dict[Path, Sequence[str]]:
    """By folder, the patterns of the files that its stage writes."""
    return {
        study.ingested: COHORT_FILES,
        study.cohort: COHORT_FILES,
        study.qc: ("qc.csv", "index.html"),
        study.explained: [CONTENTS_FILE, *listed_files(study.explained)],
        **{
            study.metrics / folder: [name.removeprefix(f"{folder}/") for name in REPORT_FILES]
            for folder in ("tables", "figures")
        },
    }


def _outside_entries(study: StudyFolder) -> Iterator[Path]:
    """A killed stage leaves an entry without its manifest, so its folder's name counts too."""
    scans = study.ingested / "scans.json"
    visits = set(read_json(scans)) if scans.exists() else set()
    for out in (study.preprocessed, study.regions):
        for path in out.glob("*"):
            if path.name != "README.txt" and path.name not in visits:
                yield from _unless_entry(path)
    for out in (study.models / group for group in (*MODEL_GROUPS, NESTED)):
        yield from (
            file for file in out.glob("*") if _is_foreign(file, file.name, ["recipes.json"])
        )
        for path in out.glob("*/*"):
            if not re.fullmatch(r"repeat\d+-fold\d+", path.name):
                yield from _others(path, []) if path.is_dir() else _unless_entry(path)


def _unless_entry(path: Path) -> Iterator[Path]:
    if _is_foreign(path, path.name, []):
        yield path
    elif not (path / MANIFEST).exists():
        yield from _others(path, [])


def _not_in_cache(study: StudyFolder, files: list[Path]) -> list[Path]:
    """Without those that a stage published, for a visit that the cohort no longer lists."""
    manifests = study.cache.root.glob(f"*/*/{MANIFEST}") if files else ()
    cached = {each for file in manifests for each in entry_digests(file.parent).items()}
    names = {name for name, _ in cached}
    return [
        file
        for file in files
        if file.name not in names or (file.name, file_digest(file)) not in cached
    ]


def _others(folder: Path, names: Iterable[str]) -> Iterator[Path]:
    for file in folder.rglob("*"):
        if _is_foreign(file, file.relative_to(folder).as_posix(), names):
            yield file


def _is_foreign(file: Path, name: str, ours: Iterable[str]) -> bool:
    known = any(fnmatchcase(name, each) for each in ours)
    return file.is_file() and not known and not any(fnmatchcase(file.name, e) for e in LITTER)
