"""The report, with its tables and figures."""

from alzfuse.core.files import read_json
from alzfuse.report.page import write_report
from alzfuse.report.results import Results
from alzfuse.study import layout as study
from stages.runner import run_stage

DESCRIBED = ("preprocess", "folds", "branches", "baselines", "benchmark", "fusion", "stack")


def main() -> None:
    params = study.all_params()
    results = Results(
        read_json(study.METRICS / "statistics.json"),
        read_json(study.METRICS / "cohort.json"),
        read_json(study.METRICS / "fusion.json")["weights"],
        {key: params[key] for key in DESCRIBED},
        read_json(study.METRICS / "uncertainty.json"),
    )
    write_report(study.METRICS, results)


if __name__ == "__main__":
    run_stage(main)
