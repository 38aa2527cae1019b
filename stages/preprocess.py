"""Every visit's scans to MNI152, and the verdict on each."""

from alzfuse.cohort.cohort import Cohort
from alzfuse.core.entry import publish
from alzfuse.core.errors import InputError
from alzfuse.core.files import read_json, write_csv, write_text
from alzfuse.imaging.batch import preprocess_cohort
from alzfuse.imaging.qc.losses import Losses
from alzfuse.imaging.qc.review import Review
from alzfuse.imaging.qc.verdict import QcSettings
from alzfuse.imaging.settings import PreprocessSettings
from alzfuse.study.folder import PER_VISIT, StudyFolder


def main(study: StudyFolder) -> None:
    settings = study.settings(PreprocessSettings, "preprocess")
    qc = study.settings(QcSettings, "qc")
    cohort = Cohort.load(study.ingested)
    entries = preprocess_cohort(cohort, study.raw, settings, study.cache)
    if unfinished := [visit for visit in cohort.scans if visit not in entries]:
        # Not an exclusion: DVC would keep it, and the cohort would depend on the machine.
        raise InputError(
            f"{', '.join(unfinished)} ran out of memory or was killed, even with no other scan "
            f"at work. The other {len(entries)} visits are finished and kept. Run again with more "
            "memory, or list what failed in data/exclude.csv"
        )
    write_text(study.preprocessed / "README.txt", PER_VISIT)
    for visit, entry in entries.items():
        publish(entry, study.preprocessed / visit)

    review = Review.of(
        {visit: read_json(entry / "qc.json") for visit, entry in entries.items()},
        qc,
        cohort.description.optional,
    )
    page = study.qc / "index.html"
    write_csv(study.qc / "qc.csv", review.table(), float_format="%.6g")
    losses = Losses.of(cohort, review.failed)
    sites = cohort.visits.set_index("visit")["site"].dropna().astype(str).to_dict()
    pictures, synthetic = f"../{study.preprocessed.name}", cohort.description.synthetic
    review.write_page(page, pictures, synthetic, losses, sites)
    if losses.warning:
        print(f"Warning: {losses.warning}")
    if retimed := sum(n.endswith("pet_retimed") for own in review.numbers.values() for n in own):
        print(
            f"Warning: pet_start_minutes re-timed {retimed} PET scans that may be early ones. "
            f"They are flagged in {page}"
        )
    if review.partial_coverage is not None:
        print(
            f"This cohort is partial: its volumes cover {review.partial_coverage:.0%} of the brain."
        )
    if settings.warp and (
        unwarped := sum("aligned_coverage" in n for n in review.numbers.values())
    ):
        print(f"{unwarped} pre-aligned T1 volumes were not warped, so they have no own regions.")
    outcome = f"{len(review.failed)} of {len(entries)} visits failed QC; see {page}"
    if len(review.failed) > qc.most_failed * len(entries):
        raise InputError(
            f"{outcome}. That is more than qc.most_failed, {qc.most_failed:.0%}, allows"
        )
    print(outcome)
