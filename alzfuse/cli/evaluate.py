"""`alzfuse evaluate`: statistics and a report for anyone's prediction tables."""

from pathlib import Path
from typing import get_args

import click

from alzfuse.core.errors import InputError, did_you_mean
from alzfuse.core.settings import parse_settings
from alzfuse.evaluation.settings import EvaluateSettings, Metric

TABLE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("tables", nargs=-1, required=True, type=TABLE)
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write to.",
)
@click.option("--classes", default="", metavar="A,B,C", help="The classes, mildest first.")
@click.option(
    "--metric", type=click.Choice(get_args(Metric)), default="macro_f1", show_default=True
)
@click.option(
    "--primary", nargs=2, metavar="MODEL OTHER", help="The comparison planned in advance."
)
@click.option(
    "--baseline",
    "baselines",
    multiple=True,
    metavar="MODEL",
    help="A model that the others should beat. May be repeated.",
)
@click.option("--covariates", type=TABLE, help="A table of subject and any of age, sex and site.")
def command(
    tables: tuple[Path, ...],
    out: Path,
    classes: str,
    metric: str,
    primary: tuple[str, str] | None,
    baselines: tuple[str, ...],
    covariates: Path | None,
) -> None:
    """Score and compare prediction TABLES, and write a report.

    A table needs the columns subject, label and p_<class> for each class. It may also have model
    (or else the file names it), repeat, fold and decision. Verdicts between models need folds.
    """
    import pandas as pd

    from alzfuse.core.output_folder import OutputFolder
    from alzfuse.evaluation.external_tables import read_covariates, read_external_tables
    from alzfuse.evaluation.outputs import STATISTICS_FILES, write_statistics
    from alzfuse.evaluation.roles import Role
    from alzfuse.evaluation.statistics import Context, evaluate
    from alzfuse.report.answer import findings, headline
    from alzfuse.report.files import ALL_METRICS, PAGE, REPORT_FILES
    from alzfuse.report.page import write_report
    from alzfuse.report.results import Results

    settings = parse_settings(EvaluateSettings, {"metric": metric, "primary": primary})
    inputs = dict.fromkeys(filter(None, [*tables, covariates]), "a table that was given")
    folder = OutputFolder(out, "evaluate", [*STATISTICS_FILES, *REPORT_FILES], inputs)
    folder.check([*STATISTICS_FILES, PAGE, ALL_METRICS])  # the other files depend on the results
    order = [name.strip() for name in classes.split(",") if name.strip()]
    aligned = read_external_tables(tables, order, _tell)
    for name in set(baselines) - set(aligned.models):
        raise InputError(f"--baseline {name!r} is no model: {did_you_mean(name, aligned.models)}")
    roles: dict[str, Role] = {
        name: "baseline" if name in baselines else "outside" for name in aligned.models
    }
    subjects = aligned.people["subject"]
    people = read_covariates(covariates, subjects, _tell) if covariates else pd.DataFrame()
    results = Results(evaluate(aligned, Context(roles, people), settings))
    with folder.writing() as made:
        write_statistics(made, results.statistics)
        write_report(made, results)

    click.echo(f"{len(subjects)} people. Classes, mildest first: {', '.join(aligned.classes)}.")
    click.echo(results.best + headline(results))
    for finding in findings(results):
        click.echo(f"{finding.question} {finding.answer}. {finding.reason}")
    click.echo(f"The report is {out / PAGE}")


def _tell(note: str) -> None:
    click.echo(f"Note: {note}.", err=True)
