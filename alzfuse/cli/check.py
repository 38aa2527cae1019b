"""`alzfuse check`: every problem with params and raw data, before any heavy work."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Any

import click

from alzfuse.core.errors import InputError
from alzfuse.tables.findings import EXAMPLES, Finding, describe

if TYPE_CHECKING:
    from alzfuse.cohort.cohort import Cohort


@click.command("check")
@click.option("--counts-only", is_flag=True, help="Name no person, file or value: safe to post.")
@click.option("--all", "everything", is_flag=True, help="List every place, not the first five.")
def command(counts_only: bool, everything: bool) -> None:
    """Report every problem with this study's params and raw data, and who is left out."""
    from alzfuse.cohort.flow import summarise
    from alzfuse.study.check import check_study
    from alzfuse.study.folder import StudyFolder

    cohort, findings = check_study(StudyFolder.open())
    examples = 0 if counts_only else None if everything else EXAMPLES
    if cohort is not None:
        summary = summarise(cohort)
        _section("Cohort so far" if findings.problems else "Cohort", _cohort(summary))
        _section("Left out", _left_out(cohort, summary, examples))
    _section("Found and not used", describe(findings.unused, examples))
    _section("Warnings", describe(findings.warnings, examples))
    _section("Problems", describe(findings.problems, examples))
    if count := len(set(findings.problems)):
        raise InputError(f"{_some(count, 'problem')} to mend before `dvc repro`")
    click.echo("No problems.")


def _section(title: str, lines: Iterator[str]) -> None:
    if text := "\n".join(lines):
        click.echo(f"{title}\n{text}\n")


def _abridged(inputs: list[str]) -> Iterator[str]:
    """A wide table's columns are counted, and not listed."""
    for table, group in groupby(inputs, lambda name: name.partition(".")[0]):
        names = list(group)
        yield from [f"{table}.* ({len(names)} columns)"] if len(names) > 10 else names


def _cohort(summary: dict[str, Any]) -> Iterator[str]:
    yield (
        f"- {summary['subjects']} of {summary['subjects_found']} people, with "
        f"{summary['visits']} visits: {_counts(summary['classes'])}; {_counts(summary['sex'])}"
    )
    yield f"- images: {', '.join(summary['images']) or 'none'}"
    yield f"- inputs: {', '.join(_abridged(summary['inputs'])) or 'none'}"
    for kind, classes in summary.get("with_scan", {}).items():
        yield f"- with {kind}: {_counts(classes)}"
    if "complete_plasma" in summary:
        yield f"- complete plasma: {_counts(summary['complete_plasma'])}"
    for course, classes in summary.get("course", {}).items():
        yield f"- diagnosis {course}: {_counts(classes)}"
    for key, value in summary["notes"].items():
        yield f"- {key.replace('_', ' ')}: {value}"


def _left_out(cohort: "Cohort", summary: dict[str, Any], examples: int | None) -> Iterator[str]:
    titles = {}
    for reason, step in summary["excluded"].items():
        people = _some(step["subjects"], "person", "people")
        classes = f" ({_counts(+Counter(step['classes']))})" if step["subjects"] else ""
        titles[reason] = f"{reason}: {_some(step['visits'], 'visit')}, {people}{classes}"
    names = cohort.excluded["visit"].fillna(cohort.excluded["subject"])
    rows = zip(cohort.excluded["reason"], names, strict=True)
    return describe((Finding(titles[why], name) for why, name in rows), examples, counted=False)


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items())


def _some(count: int, one: str, several: str = "") -> str:
    return f"{count} {one if count == 1 else several or one + 's'}"
