"""The learned fusions and their ablations. With fewer than two branches there are none."""

from alzfuse.cli import study
from alzfuse.core.files import write_json
from alzfuse.fusion.settings import SoftDecision, StackSettings
from stages.runner import run_stage


def main() -> None:
    # Imported here, once the runner has fixed the number of threads.
    from alzfuse.fusion.stack import stack
    from alzfuse.scores.aligned import align
    from alzfuse.scores.table import read_predictions, write_predictions

    soft = study.read_settings(SoftDecision, "fusion.soft_decision")
    settings = study.read_settings(StackSettings, "stack")
    tables = {name: read_predictions(study.predictions_file(name)) for name in study.BRANCHES}
    enabled = {name: table for name, table in tables.items() if len(table)}
    if len(enabled) > 1:
        stacked, records = stack(align(enabled), soft, settings)
        table = stacked.table()
    else:
        table, records = tables["tab"].iloc[:0], {}
    write_predictions(study.predictions_file("stack"), table)
    write_json(study.diagnostics_file("stack"), records)


if __name__ == "__main__":
    run_stage(main)
