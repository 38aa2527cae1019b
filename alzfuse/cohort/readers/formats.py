"""The files by which each format is known, so that a download read as another one is told so."""

import re

from alzfuse.cohort.readers.adni.images import PTID
from alzfuse.cohort.readers.download import Download
from alzfuse.tables.findings import Refusal

# Matched against a path from any of its folders on.
SIGNS = {
    "bids": r"participants\.tsv$|dataset_description\.json$|sub-\w+/(?:ses-\w+/)?(?:anat|pet)/",
    "manifest": r"manifest\.(?:csv|tsv|txt|xlsx)$",
    "adni": rf"(?:All_Subjects_)?(?:DXSUM|PTDEMOG)[^/]*$|{PTID}/",
    "oasis1": r"oasis.?cross.?sectional[^/]*$|OAS1_\d{4}_MR\d",
    "oasis2": r"oasis.?longitudinal[^/]*$|OAS2_\d{4}_MR\d",
}


def refuse_another_format(download: Download) -> None:
    settings = download.settings
    if settings.table or _sign(download, settings.format):
        return
    for other in SIGNS:
        if name := _sign(download, other):
            raise Refusal(
                f"the raw data has no file of the format {settings.format}, and looks like the "
                f"format {other}. Set data.format to {other} in params.yaml",
                name,
            )


def _sign(download: Download, format: str) -> str | None:
    return next(filter(re.compile(rf"(?i)(?:^|/)(?:{SIGNS[format]})").search, download.files), None)
