"""The folder trees of the Image and Data Archive: `<PTID>/<description>/<date>/<image id>/`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from posixpath import basename, dirname

from alzfuse.cohort.cohort import Scan
from alzfuse.cohort.pet.tracers import UNNAMED, known_tracer
from alzfuse.cohort.readers.download import IMAGE_SUFFIXES, Download
from alzfuse.cohort.settings import PetLevel
from alzfuse.tables.values import date_readings

PTID = r"[0-9]{3}_S_[0-9]{4,6}"
_FOLDER = re.compile(rf"(?:^|/)({PTID})/([^/]+)/(\d{{4}}-\d\d-\d\d)([^/]*)/([IS])(\d+)$", re.ASCII)
_FILE_IDS = re.compile(r"_S(\d+)_I(\d+)\.", re.ASCII)
# Descriptions are matched in lower case, with one underscore for each run of other characters.
MPRAGE = re.compile(r"mp_?rage|ir_?f?spgr|^mpr(?:_|$)|^mt1(?:_|$)")
_T1 = re.compile(rf"{MPRAGE.pattern}|(?:^|_)t1w?(?:_|$)")
_NOT_T1 = re.compile(
    r"localiz|scout|calibrat|field_?map|flair|(?:^|_)t2|mask|seg|_mpr_(?:cor|tra|sag)|reformat"
    r"|phantom|spine"
)
# What the archive also holds or converts to, by the end of a file's name.
_OTHER_FORMATS = {
    ".v": "ECAT",
    ".i": "Interfile",
    ".i.hdr": "Interfile",
    ".img": "Analyze",
    ".mnc": "MINC",
}
_LEVELS: tuple[tuple[PetLevel, str], ...] = (
    ("uniform_6mm", "uniform_6mm_res"),
    ("uniform_8mm", "uniform_resolution"),
    ("standardized", "standardized_image"),
    ("averaged", "co_registered_averaged"),
    ("dynamic", "co_registered_dynamic"),
)

Ids = tuple[int, int]  # of a series and of an image


def rid_of(ptid: str) -> int:
    """Extract the RID from a PTID: all digits after the site, of which ADNI4 has five."""
    return int(ptid.rpartition("_")[2])


@dataclass(frozen=True)
class Series:
    """The files of one image id. A processed image keeps the `series` id of its original.

    Either id is 0 where neither folder nor file names it. `time` follows the date in the folder.
    """

    ptid: str
    day: int
    time: str
    description: str
    series: int
    image: int
    files: tuple[str, ...]

    @property
    def rid(self) -> int:
        """The person's roster id."""
        return rid_of(self.ptid)

    @property
    def words(self) -> str:
        """The description in lower case, with underscores between its words."""
        return re.sub(r"[^a-z0-9]+", "_", self.description.lower()).strip("_")

    @property
    def level(self) -> PetLevel:
        """The PET processing level that the description names."""
        return next((level for level, words in _LEVELS if words in self.words), "raw")

    @property
    def is_pet(self) -> bool:
        """Whether the file name or the description shows a PET."""
        if modality := re.match(rf"ADNI_{PTID}_(MR|PT|PET)_", basename(self.files[0])):
            return modality[1] != "MR"
        named = known_tracer(self.words) or re.search("(?:^|_)(?:pet|tau)(?:_|$)", self.words)
        return self.level != "raw" or bool(named)

    @property
    def is_t1(self) -> bool:
        """Whether the description shows a T1 of the head."""
        return not self.is_pet and bool(_T1.search(self.words)) and not _NOT_T1.search(self.words)

    @property
    def tracer(self) -> str:
        """The tracer that the description names.

        Processed PET starts with its tracer, except for FDG, which starts with the level.
        """
        if "early" in self.words.split("_"):
            return "early frames"
        unprefixed = self.level != "raw" and self.words.startswith(("coreg", "co_reg"))
        return "FDG" if unprefixed else known_tracer(self.words) or UNNAMED

    @property
    def is_repeat(self) -> bool:
        """Whether the description calls it a repeat."""
        return bool(re.search(r"repeat|(?:^|_)(?:rpt|redo|rescan)|^mpr_r(?:_|$)", self.words))

    @property
    def is_stray(self) -> bool:
        """Whether its files lie in another image's folder, where they may be only a few."""
        folder = basename(dirname(self.files[0]))
        return folder.startswith("I") and int(folder[1:]) != self.image

    @property
    def unreadable_format(self) -> str | None:
        """The name of its format, unless that is NIfTI or DICOM."""
        if self.scan():
            return None
        names = [name.lower() for name in self.files]
        known = (kind for end, kind in _OTHER_FORMATS.items() for n in names if n.endswith(end))
        return next(known, "an unknown format")

    def scan(self) -> Scan | None:
        """Return its NIfTI or DICOM files as a scan, or None if it has neither."""
        for ending in (".nii", ".nii.gz", ".dcm"):
            if names := tuple(name for name in self.files if name.lower().endswith(ending)):
                averaged = None if self.level == "raw" else self.level != "dynamic"
                return Scan(files=names, dicom=ending == ".dcm", averaged=averaged)
        return None


def find_series(download: Download) -> list[Series]:
    """Find every image series in the archive's folder layout."""
    folders: dict[str, list[str]] = {}
    for name in download.files:
        if not name.lower().endswith((".xml", ".json", ".csv", ".txt")):
            folders.setdefault(dirname(name), []).append(name)
    found = []
    for folder, names in folders.items():
        match = _FOLDER.search(folder)
        if match and (dates := date_readings(match[3])):
            day = dates["year-first"].toordinal()
            named = (0, int(match[6])) if match[5] == "I" else (int(match[6]), 0)
            for ids, files in _by_image(names, named):
                found.append(Series(match[1], day, match[4], match[2], *ids, files))
        elif images := [name for name in names if name.lower().endswith(IMAGE_SUFFIXES)]:
            why = "images outside the archive's layout, <PTID>/<description>/<date>/<image id>/"
            download.pass_over(images[:1], why)
            download.account(images)
    return found


def _by_image(names: list[str], folder_ids: Ids) -> Iterator[tuple[Ids, tuple[str, ...]]]:
    """One folder can mix the files of two image ids. Newer files carry none."""
    images: dict[int, list[str]] = {}
    series: dict[int, int] = {}
    for name in names:
        ids = _FILE_IDS.search(basename(name))
        number, image = (int(ids[1]), int(ids[2])) if ids else folder_ids
        images.setdefault(image, []).append(name)
        series[image] = number
    for image, files in images.items():
        yield (series[image], image), tuple(files)
