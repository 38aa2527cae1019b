"""`alzfuse check`: every problem with params and raw data, before any heavy work."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from alzfuse.core.errors import InputError
from alzfuse.study import layout as study
from alzfuse.tables.findings import EXAMPLES, Finding, Findings, describe

if TYPE_CHECKING:
    from alzfuse.cohort.cohort import Cohort


@click.command("check")
@click.option("--counts-only", is_flag=True, help="Name no person, file or value: safe to post.")
@click.option("--all", "everything", is_flag=True, help="List every place, not the first five.")
def command(counts_only: bool, everything: bool) -> None:
    """Report every problem with this study's params and raw data, and who is left out."""
    from alzfuse.cohort.flow import summarise
    from alzfuse.study.params import problems

    study.all_params()
    faults = problems()
    cohort, findings = _read_cohort()
    findings.problems[:0] = map(Finding, faults)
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


def _read_cohort() -> "tuple[Cohort | None, Findings]":
    from alzfuse.cohort.folds import FoldSettings, make_folds
    from alzfuse.cohort.read import read_cohort
    from alzfuse.cohort.settings import DataSettings
    from alzfuse.study.preflight import missing_inputs, networks_without_gpu, unread_inputs

    try:
        settings, root = study.read_settings(DataSettings, "data"), study.raw_folder()
    except InputError:  # it is among the problems with params
        return None, Findings()
    if study.param("synthetic") is not None and not root.is_dir():
        findings = Findings()
        findings.warn("the synthetic cohort is not checked, as `dvc repro` has yet to generate it")
        return None, findings
    cohort, findings = read_cohort(root, settings, study.exclusions_file())
    if cohort is None or cohort.visits.empty:
        return cohort, findings
    _check_headers(root, cohort, findings)
    findings.problems += map(Finding, missing_inputs(cohort))
    for name in unread_inputs(cohort):
        findings.warn(
            f"no model reads the input {name}. Name it in a model's features, covariates or "
            "plasma in params.yaml"
        )
    if cohort.scans and study.param("synthetic") is None and (networks := networks_without_gpu()):
        findings.warn(
            f"there is no GPU here for {', '.join(networks)}. At the papers' size they take "
            "hundreds of CPU hours. Run `dvc repro folds` here and the rest on a GPU, or shrink "
            "them, or switch them off with null"
        )
    with suppress(InputError):  # bad fold params, too, are reported already
        folds = study.read_settings(FoldSettings, "folds")
        try:
            make_folds(cohort.subjects(), folds)
        except InputError as error:
            findings.problem(str(error))
    return cohort, findings


def _check_headers(root: Path, cohort: "Cohort", findings: Findings) -> None:
    from alzfuse.imaging.io.reader import check_header
    from alzfuse.imaging.volume import ScanError

    remedy = "Replace the file, or list the visit in data/exclude.csv"
    faulty = {problem.where for problem in findings.problems}
    for visit, scans in cohort.scans.items():
        for modality, scan in scans.items():
            if not faulty.isdisjoint(scan.files):
                continue
            where = f"{visit}, {scan.files[0]}"
            try:
                check_header(root, scan, modality)
            except ScanError as error:
                what = f"{modality.upper()}: {error.reason}. {remedy}"
                findings.problem(what, f"{where} ({error.detail})")
            except (InputError, OSError) as error:
                what = f"{modality.upper()}: the file cannot be read. {remedy}"
                findings.problem(what, f"{where} ({error})")


def _section(title: str, lines: Iterator[str]) -> None:
    if text := "\n".join(lines):
        click.echo(f"{title}\n{text}\n")


def _cohort(summary: dict[str, Any]) -> Iterator[str]:
    yield (
        f"- {summary['subjects']} of {summary['subjects_found']} people, with "
        f"{summary['visits']} visits: {_counts(summary['classes'])}; {_counts(summary['sex'])}"
    )
    for key in ("images", "inputs"):
        yield f"- {key}: {', '.join(summary[key]) or 'none'}"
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
