"""Raw data to a table of visits and their scans."""

from alzfuse.cohort.exclusions import without_names
from alzfuse.cohort.read import read_cohort, with_digests
from alzfuse.cohort.settings import DataSettings
from alzfuse.simulate.settings import NOTICE
from alzfuse.study.folder import StudyFolder
from alzfuse.study.raw import exclusions_file
from alzfuse.tables.findings import describe


def main(study: StudyFolder) -> None:
    root = study.raw
    settings = study.settings(DataSettings, "data")
    cohort, findings = read_cohort(root, settings, exclusions_file(study), study.target)
    findings.raise_problems()
    assert cohort is not None
    cohort = with_digests(cohort, root, study.digest_memory)
    synthetic = study.is_synthetic or (root / NOTICE).is_file()  # linked as if it were real
    without_names(cohort.with_description(synthetic=synthetic)).save(study.ingested)
    for line in describe(findings.warnings, examples=0):
        print(line)
    print(
        f"{len(cohort.subjects())} people with {len(cohort.visits)} visits. "
        "`alzfuse check` lists what was left out, and why."
    )
