"""A study's own regions, SUVR images and transforms, as a folder of BIDS derivatives."""

import re
from pathlib import Path

import pandas as pd

from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.parcels import parcels
from alzfuse.core.errors import InputError
from alzfuse.core.files import write_json, write_text
from alzfuse.core.output_folder import OutputFolder
from alzfuse.core.version import __version__
from alzfuse.imaging.derivatives import write_visit
from alzfuse.imaging.own_features import has_anatomy
from alzfuse.study.folder import StudyFolder
from alzfuse.study.freshness import refuse_withdrawn

PATTERNS = ("dataset_description.json", "dseg.tsv", "sessions.tsv", ".bidsignore", "sub-*")


def write_derivatives(study: StudyFolder, folder: Path) -> int:
    """Write each visit of the cohort that has its own regions, and return how many there are."""
    study.require(study.cohort, study.preprocessed)
    refuse_withdrawn(study)
    cohort = Cohort.load(study.cohort)
    visits = bids_names(cohort.visits)
    visits = visits[
        [v in cohort.scans and has_anatomy(study.preprocessed / v) for v in visits["visit"]]
    ]
    if visits.empty:
        raise InputError(
            "nobody has their own regions. Set preprocess.warp: torch and run `dvc repro`. "
            "Pre-aligned volumes are never warped"
        )
    facts = cohort.description
    with OutputFolder(folder, "derivatives", PATTERNS, private=True).writing() as made:
        for participant, session, visit in visits[
            ["participant_id", "session_id", "visit"]
        ].to_numpy():
            pets = {
                _label(facts.tracers[name]): (name, measure)
                for name, measure in facts.measures.items()
                if name in cohort.scans[visit]
            }
            write_visit(study.preprocessed / visit, made / participant / session, pets)
        write_json(made / "dataset_description.json", _description())
        rows = (f"{parcel.number}\t{name}\n" for name, parcel in parcels().items())
        write_text(made / "dseg.tsv", "index\tname\n" + "".join(rows))
        write_text(made / "sessions.tsv", visits.to_csv(sep="\t", index=False))
        write_text(made / ".bidsignore", "sessions.tsv\n*_xfm.nii.gz\n")
    return len(visits)


def bids_names(visits: pd.DataFrame) -> pd.DataFrame:
    """Name each visit as BIDS allows. Sessions are numbered in each person's order."""
    participants = "sub-" + visits["subject"].str.removeprefix("sub-").map(_label)
    owners = visits["subject"].groupby(participants.str.lower()).unique()
    if len(shared := owners[(owners.map(len) > 1) | (owners.index == "sub-")]):
        raise InputError(
            f"BIDS keeps only the letters and digits of {' and '.join(shared.iloc[0])}, "
            "which leaves no name of their own. Give them other ids"
        )
    sessions = (visits.groupby("subject").cumcount() + 1).map("ses-{:02}".format)
    return visits[["subject", "visit"]].assign(participant_id=participants, session_id=sessions)


def _label(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "", name)


def _description() -> dict[str, object]:
    return {
        "Name": "alzfuse: own regions, SUVR and transforms",
        "BIDSVersion": "1.10.0",
        "DatasetType": "derivative",
        "GeneratedBy": [{"Name": "alzfuse", "Version": __version__}],
    }
