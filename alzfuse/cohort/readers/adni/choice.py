"""Which of a person's scans of one day to use.

ADNI1's protocol has a T1 and its repeat for everyone. Later ones have each acquisition once, so a
site repeats one only to replace it. ADNI GO and 2 have an accelerated and an unaccelerated T1,
ADNI3 only the accelerated one, and ADNI4 adds an ultrafast one.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from enum import IntEnum

import pandas as pd

from alzfuse.cohort.pet.tracers import names_no_correction
from alzfuse.cohort.readers.adni.images import MPRAGE, Series
from alzfuse.cohort.readers.adni.tables import YES_NO, StudyTables
from alzfuse.cohort.readers.download import Download
from alzfuse.tables.table import Table

ADNI1_ENDS = date(2010, 1, 1).toordinal()
MRIQC_KINDS = ("Accelerated", "Unaccelerated", "Ultrafast")
UNUSABLE = 4  # Mayo rates a series from 1, the best
_UNCORRECTED = re.compile(r"(?:^|_)nd(?=_|$)")  # Siemens's copy without distortion correction


class Acquisition(IntEnum):
    """Kinds of T1, the most wanted first."""

    ACCELERATED = 0
    UNACCELERATED = 1
    ULTRAFAST = 2
    OTHER = 3


@dataclass(frozen=True)
class Rating:
    """The Mayo Clinic's quality rating of a T1, from 1, the best, to 4."""

    selected: bool = False
    quality: float = UNUSABLE - 0.5  # unrated


def choose_t1(tables: StudyTables, series: list[Series]) -> list[Series]:
    """Keep the usable T1 series, with the best of each day first."""
    download = tables.download
    ratings, kinds = _read_ratings(tables, series), _read_acquisitions(tables, series)
    corrected = {(each.rid, each.day, each.words) for each in series if each.scan()}
    usable = []
    for each in series:
        twin = _UNCORRECTED.sub("", each.words).strip("_")
        if ratings[each].quality == UNUSABLE:
            download.pass_over(each.files, "a T1 that ADNI's MRI quality control rates unusable")
        elif twin != each.words and (each.rid, each.day, twin) in corrected:
            download.pass_over(each.files, "a T1's copy without distortion correction")
        else:
            usable.append(each)

    def rank(each: Series) -> tuple[bool, Acquisition, bool, float, bool]:
        rating, uncorrected = ratings[each], bool(_UNCORRECTED.search(each.words))
        processed = bool(re.search("gradwarp|n3|scaled", each.words))
        return uncorrected, kinds[each], not rating.selected, rating.quality, processed

    return sorted(_replacements_first(list(_standard_if_any(download, usable, kinds))), key=rank)


def choose_pet(series: list[Series]) -> list[Series]:
    """Order PET series with the best of each day first.

    A scan is reconstructed again when the first is faulty, so later ones are preferred.
    """
    latest = _replacements_first(series)
    return sorted(latest, key=lambda each: names_no_correction(each.words))


def _replacements_first(series: list[Series]) -> list[Series]:
    """The latest first, except in ADNI1, whose repeats are routine."""

    def taken(each: Series) -> tuple[bool, str, int]:
        return each.is_repeat, each.time, each.image or each.series

    routine = sorted((each for each in series if each.day < ADNI1_ENDS), key=taken)
    later = sorted((each for each in series if each.day >= ADNI1_ENDS), key=taken, reverse=True)
    return sorted(routine + later, key=lambda each: each.is_stray)


def _standard_if_any(
    download: Download, series: list[Series], kinds: dict[Series, Acquisition]
) -> Iterator[Series]:
    """Keep an ultrafast or other T1 only if the person has no standard one within the window."""
    standard: dict[int, list[int]] = {}
    for each in series:
        if kinds[each] < Acquisition.ULTRAFAST:
            standard.setdefault(each.rid, []).append(each.day)
    for each in series:
        gaps = (abs(day - each.day) for day in standard.get(each.rid, ()))
        if kinds[each] < Acquisition.ULTRAFAST:
            yield each
        elif any(gap <= download.settings.windows.t1 for gap in gaps):
            download.pass_over(each.files, "an ultrafast or other T1, beside the standard one")
        else:
            download.findings.warn(
                "an ultrafast or other T1 has no standard one near it, and may be used instead. "
                "Download the standard MPRAGE or IR-FSPGR, or exclude the visit",
                each.files[0],
            )
            yield each


def _read_acquisitions(tables: StudyTables, series: list[Series]) -> dict[Series, Acquisition]:
    """From the description, unless the optional table MRIQC says."""
    stated: dict[float, Acquisition] = {}
    with tables.download.findings.attempt():
        if name := tables.find("MRIQC"):
            table = tables.download.read(name, ("LONIImage", "Acceleration"))
            meanings = {kind: Acquisition[kind.upper()] for kind in MRIQC_KINDS}
            kinds = table.choice("Acceleration", {**meanings, "Undetermined": None}).dropna()
            stated |= zip(_ids(table, "LONIImage")[kinds.index], kinds, strict=True)
    named = {each: _acquisition(each.words) for each in series}
    return {
        each: kind if kind == Acquisition.OTHER else Acquisition(stated.get(each.image, kind))
        for each, kind in named.items()
    }


def _acquisition(words: str) -> Acquisition:
    if re.search(r"(?:^|_)(?:cs|hs|wave)(?:_|x?\d|$)|compressed|hyper_?sense|ultra_?fast", words):
        return Acquisition.ULTRAFAST
    if not MPRAGE.search(words):
        return Acquisition.OTHER
    accelerated = re.search(r"(?:^|_)acc|grappa|sense|asset", words)
    return Acquisition.ACCELERATED if accelerated else Acquisition.UNACCELERATED


def _read_ratings(tables: StudyTables, series: list[Series]) -> dict[Series, Rating]:
    """From the Mayo Clinic's optional tables, of ADNI GO and 2 and of ADNI3."""
    rated: dict[str, dict[float, Rating]] = {"LONI_IMAGE": {}, "LONI_SERIES": {}}
    for title in ("MAYOADIRL_MRI_IMAGEQC", "MAYOADIRL_MRI_QUALITY_ADNI3"):
        with tables.download.findings.attempt():
            if (table := tables.open(title)) is None:
                continue
            table.require("LONI_IMAGE")
            quality = table.numbers("SERIES_QUALITY", 1, UNUSABLE, (-1, -4, 0))
            selected = table.choice("SERIES_SELECTED", YES_NO, (-1, -4)).eq(True)
            ratings = list(map(Rating, selected, quality.fillna(Rating().quality)))
            for column in filter(table.find, rated):
                rated[column] |= zip(_ids(table, column), ratings, strict=True)
    by_image, by_series = rated.values()
    return {e: by_image.get(e.image, by_series.get(e.series, Rating())) for e in series}


def _ids(table: Table, column: str) -> pd.Series:
    """Older tables write `I123` and `S123`, and R writes 100000 as `1e+05`."""
    ids = pd.to_numeric(table.cells(column).str.lstrip("ISis"), errors="coerce")
    table.warn(
        ids.isna() & table.text(column).notna(), f"{column} is not an id, so a row is not used"
    )
    return ids.where(ids > 0)
