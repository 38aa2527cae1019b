"""The files by which each format is known."""

import re

from alzfuse.cohort.readers.adni.images import PTID
from alzfuse.cohort.readers.download import ARCHIVE_SUFFIXES, Download
from alzfuse.tables.findings import Refusal

# Matched against a path from any of its folders on.
TABLE_SIGNS = {
    "bids": r"participants\.tsv$",
    "manifest": r"manifest\.(?:csv|tsv|txt|xlsx)$",
    "adni": r"(?:All_Subjects_)?(?:DXSUM|PTDEMOG)[^/]*$",
    "oasis1": r"oasis.?cross.?sectional[^/]*$",
    "oasis2": r"oasis.?longitudinal[^/]*$",
}
LAYOUT_SIGNS = {
    "bids": r"dataset_description\.json$|sub-\w+/(?:ses-\w+/)?(?:anat|pet)/",
    "adni": rf"{PTID}/",
    "oasis1": r"OAS1_\d{4}_MR\d",
    "oasis2": r"OAS2_\d{4}_MR\d",
}


def detect_format(download: Download) -> str:
    """Tell a download's format by its files, and refuse one that has none or several.

    Tables count before folders, since a manifest may list images in any format's layout.
    """
    for signs in (TABLE_SIGNS, LAYOUT_SIGNS):
        found = [format for format, pattern in signs.items() if _first(download, pattern)]
        if len(found) == 1:
            return found[0]
        if found:
            raise Refusal(
                f"the download has files of several formats: {', '.join(found)}. Give a folder "
                "that holds one, or start from a preset and set data.format",
                str(download.root),
            )
    packed = any(name.lower().endswith(ARCHIVE_SUFFIXES) for name in download.files)
    raise Refusal(
        "the download is in no known format: it has no manifest.csv, BIDS participants.tsv, ADNI "
        f"DXSUM or OASIS table. {'Unpack its archives, or add' if packed else 'Add'} a "
        "manifest.csv with the columns subject, label, age, sex and, for scans, t1 and pet",
        str(download.root),
    )


def refuse_another_format(download: Download) -> None:
    """Refuse a download that has no file of its declared format, but some of another."""
    settings = download.settings
    if settings.table or _sign(download, settings.format):
        return
    for other in TABLE_SIGNS:
        if name := _sign(download, other):
            raise Refusal(
                f"the raw data has no file of the format {settings.format}, and looks like the "
                f"format {other}. Set data.format to {other} in params.yaml",
                name,
            )


def _sign(download: Download, format: str) -> str | None:
    patterns = filter(None, (TABLE_SIGNS[format], LAYOUT_SIGNS.get(format)))
    return _first(download, "|".join(patterns))


def _first(download: Download, pattern: str) -> str | None:
    return next(filter(re.compile(rf"(?i)(?:^|/)(?:{pattern})").search, download.files), None)
