"""Raw data to a table of visits and their scans."""

from dataclasses import replace

from alzfuse.cohort.exclusions import without_names
from alzfuse.cohort.read import read_cohort, with_digests
from alzfuse.cohort.settings import DataSettings
from alzfuse.study import layout as study
from alzfuse.tables.findings import describe
from stages.runner import run_stage


def main() -> None:
    root = study.raw_folder()
    settings = study.read_settings(DataSettings, "data")
    cohort, findings = read_cohort(root, settings, study.exclusions_file())
    findings.raise_problems()
    assert cohort is not None
    cohort = with_digests(cohort, root, study.digest_memory())
    synthetic = study.param("synthetic") is not None
    description = cohort.description.model_copy(update={"synthetic": synthetic})
    without_names(replace(cohort, description=description)).save(study.INGESTED)
    for line in describe(findings.warnings, examples=0):
        print(line)
    print(
        f"{len(cohort.subjects())} people with {len(cohort.visits)} visits. "
        "`alzfuse check` lists what was left out, and why."
    )


if __name__ == "__main__":
    run_stage(main)
