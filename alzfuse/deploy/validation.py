"""Labelled new people as an external validation, scored and reported as a study is."""

from pathlib import Path

import numpy as np

from alzfuse.core.files import write_json
from alzfuse.deploy.contents import ExportedModel
from alzfuse.deploy.outcomes import Outcomes
from alzfuse.evaluation.diagnostics import Records
from alzfuse.evaluation.out_of_fold import OutOfFold
from alzfuse.evaluation.outputs import STATISTICS_FILES, write_statistics
from alzfuse.evaluation.predictions import KEY_COLUMNS
from alzfuse.evaluation.roles import Role, baseline_role
from alzfuse.evaluation.settings import EvaluateSettings, unique_name
from alzfuse.evaluation.statistics import Context, evaluate
from alzfuse.fusion.settings import FUSION
from alzfuse.report.files import REPORT_FILES
from alzfuse.uncertainty.calibration import Assessment
from alzfuse.uncertainty.quality import quality

FIGURES = "uncertainty.json"
VALIDATION_FILES = (FIGURES, *STATISTICS_FILES, *REPORT_FILES)


def validated(predictions: Outcomes) -> list[str]:
    """Each person's earliest labelled visit with a prediction, if two classes occur among those."""
    visits = predictions.visits.reindex(columns=["subject", "label", "day", "age"])
    visits = visits[visits.index.isin(predictions.outcomes) & visits["label"].notna()]
    earliest = visits.sort_values(["subject", "age", "day"]).drop_duplicates("subject")
    return list(earliest.index) if earliest["label"].nunique() > 1 else []


def write_validation(folder: Path, predictions: Outcomes, visits: list[str]) -> None:
    from alzfuse.report.page import write_report
    from alzfuse.report.results import Results

    model, people = predictions.model, predictions.visits.loc[visits]
    outcomes = [predictions.outcomes[visit] for visit in visits]
    assessed = Assessment.join([(np.array([n]), each.assessed) for n, each in enumerate(outcomes)])
    blank = np.full(len(model.classes), np.nan)
    votes = {
        name: [each.votes.get(name) for each in outcomes]
        for name in model.branches
        if any(name in each.votes for each in outcomes)
    }
    roles: dict[str, Role] = {**dict.fromkeys(votes, "branch"), FUSION: "fusion"}
    records = {name: _records(model.branches[name]) for name in votes}
    for baseline, by_visit in predictions.baselines.items():
        if any(visit in by_visit for visit in visits):
            name = unique_name("baselines", baseline, roles)
            votes[name], records[name] = (
                [*map(by_visit.get, visits)],
                _records(model.baselines[baseline]),
            )
            roles[name] = baseline_role(records[name])
    probabilities = {
        n: [v.probabilities if v else blank for v in each] for n, each in votes.items()
    }
    decisions = {name: [v.decision if v else -1 for v in each] for name, each in votes.items()}
    predicted = OutOfFold(
        model.classes,
        people.assign(repeat=0, fold=0).reset_index()[KEY_COLUMNS],
        {name: np.array([p]) for name, p in probabilities.items()} | {FUSION: assessed.fused[None]},
        {name: np.array([d]) for name, d in decisions.items()} | {FUSION: assessed.decisions[None]},
        model.ordered,
    )
    facts, inputs = people.set_index("subject"), model.written_inputs
    context = Context(roles, facts, inputs, records, model.origin.synthetic, external=True)
    statistics = evaluate(predicted, context, EvaluateSettings())

    mmse = people.reindex(columns=["mmse"])["mmse"].to_numpy(float)
    own = np.array([each.pattern.name for each in outcomes])
    groups = {pattern.name: own == pattern.name for pattern in model.patterns}
    figures = {
        "synthetic": model.origin.synthetic,
        "settings": predictions.settings.model_dump(),
        "refused_visits": len(predictions.visits) - len(predictions.outcomes),
        "overall": quality(assessed, predicted.labels, model.classes, mmse, 1, model.ordered),
        "patterns": {
            name: quality(
                assessed.take(rows),
                predicted.labels[rows],
                model.classes,
                mmse[rows],
                1,
                model.ordered,
            )
            for name, rows in groups.items()
            if rows.any()
        },
    }
    write_statistics(folder, statistics)
    write_json(folder / FIGURES, figures)
    write_report(
        folder,
        Results(
            statistics, uncertainty=figures, external=True, differences=predictions.differences
        ),
    )


def _records(model: ExportedModel) -> Records:
    return [{"reads": list(model.reads), "voxels": model.voxels}]
