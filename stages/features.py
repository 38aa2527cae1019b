"""The cohort that passed QC, labelled by the target, and a row of inputs per person."""

from collections import Counter
from dataclasses import replace

import pandas as pd

from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.flow import summarise
from alzfuse.cohort.target import with_target
from alzfuse.cohort.visits import without_failed
from alzfuse.core.entry import publish
from alzfuse.core.files import read_csv, write_json, write_text
from alzfuse.imaging.features import cohort_scans, feature_table, input_table, measure_visits
from alzfuse.imaging.qc.review import dropped_scans, partial_coverage
from alzfuse.imaging.settings import FeatureSettings
from alzfuse.study.feature_file import save_features
from alzfuse.study.folder import PER_VISIT, StudyFolder

# Kept with the cohort too, since the report and the audit read no features.
# Of each list, the first that the study has.
DESCRIBING = {
    "meta_temporal_suvr": ("pet.meta_temporal.suvr_native", "pet.macro_meta_temporal.suvr"),
    "head_size": ("mri.head_size",),
}


def main(study: StudyFolder) -> None:
    settings = study.settings(FeatureSettings, "features")
    qc = read_csv(study.qc / "qc.csv", text=("visit", "reason")).set_index("visit")
    cohort = without_failed(Cohort.load(study.ingested), qc["reason"].dropna().to_dict())
    cohort = _without_failed_scans(cohort, dropped_scans(qc, cohort))
    scans = cohort_scans(cohort, study.preprocessed)
    entries = measure_visits(scans, settings, cohort.description.measures, study.cache)
    # An out, so that a pulled clone measures only the visits that it adds.
    write_text(study.regions / "README.txt", PER_VISIT)
    for visit, entry in zip(scans, entries, strict=True):
        publish(entry, study.regions / visit)
    by_visit = feature_table(scans, entries, settings)
    first = cohort.subjects().set_index("subject")["visit"]
    cohort = with_target(cohort, study.target, by_visit.reindex(first).set_axis(first.index))
    table = input_table(cohort, by_visit)
    save_features(study, table[cohort.description.allowed(table.columns)])

    found = ((name, by_visit.filter(choices)) for name, choices in DESCRIBING.items())
    describing = pd.DataFrame(
        {name: own.iloc[:, 0] for name, own in found if own.shape[1]}, by_visit.index
    )
    cohort = replace(cohort, visits=cohort.visits.join(describing, on="visit"))
    cohort.save(study.cohort)
    summary = summarise(cohort)
    if coverage := partial_coverage(qc.get("aligned_coverage", pd.Series()).dropna().tolist()):
        summary["partial_brain_coverage"] = round(coverage, 3)
    write_json(study.metrics / "cohort.json", summary)


def _without_failed_scans(cohort: Cohort, dropped: dict[str, list[str]]) -> Cohort:
    counts = Counter(f"{kind}_failed_qc" for kinds in dropped.values() for kind in kinds)
    return cohort.without_scans(dropped).with_description(notes=cohort.description.notes | counts)
