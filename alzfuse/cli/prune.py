"""`alzfuse prune`: delete the cached work that no current result needs."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

# What an entry is, by a file that only such entries hold.
KINDS = {
    "qc.json": "preprocessed visits",
    "t1.json": "preprocessed scans",
    "pet.json": "preprocessed scans",
    "qc.png": "QC pictures",
    "features.json": "regional features",
    "input.npy": "model inputs",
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
    from alzfuse.study.folder import StudyFolder
    from alzfuse.study.prune import pruning

    study = StudyFolder.open()
    cache = study.cache.root.resolve()
    with pruning(study, dry_run) as entries:
        if entries:
            click.echo(f"{'Would delete' if dry_run else 'Deleting'} in {cache}:")
            click.echo("\n".join(_describe(entries, everything)))
        else:
            click.echo(f"The current results need all work in {cache}.")
    click.echo(
        "DVC keeps earlier outputs too, until `dvc gc --workspace` (--cloud for the remote)."
    )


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
