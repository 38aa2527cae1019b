"""Deleting the cached work that no current result needs."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from alzfuse.cohort.cohort import Cohort
from alzfuse.core.cache import Task
from alzfuse.core.entry import entry_digests, entry_key, entry_parts
from alzfuse.core.errors import InputError
from alzfuse.core.fingerprint import forget_plain_names
from alzfuse.core.locks import folder_lock
from alzfuse.core.pruning import leftovers, remove
from alzfuse.imaging.features import cohort_scans
from alzfuse.models.hierarchical.model import SCORES_FILE
from alzfuse.simulate.people import make_people
from alzfuse.simulate.scans import write_scans
from alzfuse.simulate.settings import SyntheticSettings
from alzfuse.study.folder import MODEL_GROUPS, StudyFolder
from alzfuse.study.freshness import refuse_stale
from alzfuse.study.models import models_of
from alzfuse.study.pin import check_alzfuse
from alzfuse.study.raw import check_raw_is_apart


@contextmanager
def pruning(study: StudyFolder, dry_run: bool) -> Iterator[list[Path]]:
    """Yield the unneeded entries, and delete them after the block. No run can start meanwhile."""
    check_alzfuse(study.pin)
    check_raw_is_apart(study)
    cache = study.cache
    with ExitStack() as held:
        try:
            if cache.root.is_dir():
                held.enter_context(folder_lock(cache.root, wait=False))
        except BlockingIOError:
            raise InputError("a run is at work in this study. Prune once it has ended") from None
        refuse_stale(study)  # or the finished items of an interrupted run would go
        unneeded = leftovers(cache, {*_needed_keys(study), *_shared_networks(study)})
        yield [path for path in unneeded if path.is_dir()]
        if not dry_run:
            remove(unneeded)
            forget_plain_names(study.digest_memory)


def _needed_keys(study: StudyFolder) -> set[str]:
    """The keys recorded in the outs, and those of cached tasks whose results are in no out."""
    unpublished = [
        *_transforms(study, Cohort.load(study.cohort)),
        *_simulated(study, Cohort.load(study.ingested)),
    ]
    outs = study.published_entries()
    parts = (key for out in outs for key in entry_parts(out))
    return {*map(entry_key, outs), *parts, *(task.key for task in unpublished)}


def _shared_networks(study: StudyFolder) -> Iterator[str]:
    """The keys of the hierarchical branch's networks, known by weights that a current fit has."""
    current = {each for out in study.published_entries() for each in entry_digests(out).values()}
    for entry in (file.parent for file in study.cache.root.glob(f"*/*/{SCORES_FILE}")):
        weights = {each for name, each in entry_digests(entry).items() if name != SCORES_FILE}
        if weights and weights <= current:
            yield entry_key(entry)


def _transforms(study: StudyFolder, cohort: Cohort) -> Iterator[Task]:
    models = [model for group in MODEL_GROUPS for model in models_of(study, group).values()]
    transforms = {transform for model in models for transform in model.transforms()}
    for scans in cohort_scans(cohort, study.preprocessed).values():
        yield from (
            transform.task(scans[transform.modality])
            for transform in transforms
            if transform.modality in scans
        )


def _simulated(study: StudyFolder, cohort: Cohort) -> Iterator[Task]:
    if study.is_synthetic:
        people = make_people(study.settings(SyntheticSettings, "synthetic"))
        subjects = set(cohort.visits["subject"])
        yield from (Task(write_scans, each) for each in people if each.ptid in subjects)
