"""`alzfuse evaluate`: statistics and a report for anyone's prediction tables."""

from pathlib import Path
from typing import get_args

import click

from alzfuse.evaluation.settings import Metric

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
@click.option("--unordered", is_flag=True, help="The classes have no order of severity.")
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
    unordered: bool,
    metric: Metric,
    primary: tuple[str, str] | None,
    baselines: tuple[str, ...],
    covariates: Path | None,
) -> None:
    """Score and compare prediction TABLES, and write a report.

    A table needs the columns subject, label and p_<class> for each class. It may also have model
    (or else the file names it), repeat, fold and decision. Verdicts between models need folds.
    """
    from alzfuse.report.evaluation import evaluate

    result = evaluate(
        tables,
        classes=[name.strip() for name in classes.split(",") if name.strip()],
        ordered=not unordered,
        metric=metric,
        primary=primary,
        baselines=baselines,
        covariates=covariates,
        out=out,
        on_note=_tell,
    )
    click.echo(result.summary)
    click.echo(f"The report is {result.report}")


def _tell(note: str) -> None:
    click.echo(f"Note: {note}.", err=True)
