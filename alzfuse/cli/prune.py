"""`alzfuse prune`: delete the cached work that no current result needs."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from alzfuse.core.errors import InputError
from alzfuse.study import layout as study

if TYPE_CHECKING:
    from alzfuse.cohort.cohort import Cohort
    from alzfuse.core.cache import Task

# What an entry is, by a file that only such entries hold.
KINDS = {
    "qc.json": "preprocessed visits",
    "t1.json": "preprocessed scans",
    "pet.json": "preprocessed scans",
    "qc.png": "QC pictures",
    "features.json": "regional features",
    "view.npy": "model inputs",
    "diagnostics.json": "fitted models",
    "scores.json": "fitted models",
}


@click.command()
@click.option(
    "--dry-run", "-n", is_flag=True, help="Say what would be deleted, and delete nothing."
)
@click.option("--all", "everything", is_flag=True, help="List every folder.")
def command(dry_run: bool, everything: bool) -> None:
    """Delete the work in data/cache that no current result needs.

    That is the work of earlier settings, code and experiments, and of people who have since been
    left out. The study must be up to date. Raw data, outputs and DVC's cache are not touched.
    """
    from alzfuse.core.cache import Cache
    from alzfuse.core.fingerprint import forget_plain_names
    from alzfuse.core.locks import folder_lock
    from alzfuse.core.pruning import leftovers, remove
    from alzfuse.study.freshness import refuse_stale

    study.all_params()
    study.check_raw_is_apart()
    cache = Cache(study.cache_folder())
    with ExitStack() as held:
        try:
            if cache.root.is_dir():
                held.enter_context(folder_lock(cache.root, wait=False))
        except BlockingIOError:
            raise InputError("a run is at work in this study. Prune once it has ended") from None
        refuse_stale()  # or the finished items of an interrupted run would go
        unneeded = leftovers(cache, {*_needed_keys(), *_shared_networks(cache.root)})
        entries = [path for path in unneeded if path.is_dir()]
        if entries:
            click.echo(f"{'Would delete' if dry_run else 'Deleting'} in {cache.root.resolve()}:")
            click.echo("\n".join(_describe(entries, everything)))
        else:
            click.echo(f"The current results need all work in {cache.root.resolve()}.")
        if not dry_run:
            remove(unneeded)
            forget_plain_names(study.digest_memory())
    click.echo(
        "DVC keeps earlier outputs too, until `dvc gc --workspace` (--cloud for the remote)."
    )


def _needed_keys() -> set[str]:
    """Outs carry their own keys. What is in no out is asked for its task's."""
    from alzfuse.cohort.cohort import Cohort
    from alzfuse.core.entry import entry_key, entry_parts

    unpublished = [
        *_transforms(Cohort.load(study.COHORT)),
        *_simulated(Cohort.load(study.INGESTED)),
    ]
    outs = study.published_entries()
    parts = (key for out in outs for key in entry_parts(out))
    return {*map(entry_key, outs), *parts, *(task.key for task in unpublished)}


def _shared_networks(root: Path) -> Iterator[str]:
    """The keys of the hierarchical branch's networks, known by weights that a current fit has."""
    from alzfuse.core.entry import entry_digests, entry_key
    from alzfuse.models.hierarchical.model import SCORES_FILE

    current = {each for out in study.published_entries() for each in entry_digests(out).values()}
    for entry in (file.parent for file in root.glob(f"*/*/{SCORES_FILE}")):
        weights = {each for name, each in entry_digests(entry).items() if name != SCORES_FILE}
        if weights and weights <= current:
            yield entry_key(entry)


def _transforms(cohort: "Cohort") -> Iterator["Task"]:
    from alzfuse.imaging.features import stored_scans
    from alzfuse.study.models import models_of

    models = [model for group in study.MODEL_GROUPS for model in models_of(group).values()]
    transforms = {transform for model in models for transform in model.transforms()}
    for visit in cohort.scans:
        scans = stored_scans(study.PREPROCESSED / visit)
        yield from (
            transform.task(scans[transform.modality])
            for transform in transforms
            if transform.modality in scans
        )


def _simulated(cohort: "Cohort") -> Iterator["Task"]:
    if cohort.description.synthetic:
        from alzfuse.core.cache import Task
        from alzfuse.simulate.people import make_people
        from alzfuse.simulate.scans import write_scans
        from alzfuse.simulate.settings import SyntheticSettings

        people = make_people(study.read_settings(SyntheticSettings, "synthetic"))
        subjects = set(cohort.visits["subject"])
        yield from (Task(write_scans, each) for each in people if each.ptid in subjects)


def _describe(entries: list[Path], everything: bool) -> Iterator[str]:
    counts: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    seen: set[int] = set()  # a visit's files are links to those of its steps
    for entry in entries:
        kind = next((kind for name, kind in KINDS.items() if (entry / name).exists()), "other")
        counts[kind] += 1
        files = [file.lstat() for file in entry.rglob("*") if file.is_file()]
        sizes[kind] += sum(file.st_size for file in files if file.st_ino not in seen)
        seen.update(file.st_ino for file in files)
        if everything:
            yield f"  {entry.parent.name}/{entry.name} ({kind})"
    yield from (f"- {kind}: {counts[kind]}, {sizes[kind] / 1e6:,.1f} MB" for kind in sorted(counts))
