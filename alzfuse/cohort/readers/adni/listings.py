"""The archive's optional lists of images: a collection's CSV, a search's, or the key PET table."""

import re

from alzfuse.cohort.pet.tracers import known_tracer
from alzfuse.cohort.readers.adni.images import Series
from alzfuse.cohort.readers.download import Download

ID_COLUMNS = ("Image Data ID", "Image ID")
TRACER_COLUMNS = ("radiopharmaceutical", "Imaging Protocol")
# A collection's list is named after the collection and the day of download.
COLLECTION = r".+_\d{1,2}_\d\d_\d{4}(?: ?\(\d+\))?"


def read_listings(download: Download, series: list[Series]) -> dict[int, str]:
    """Read the tracers by image id, and warn of images that a collection lists but lacks."""
    tracers: dict[int, str] = {}
    on_disk = {each.image for each in series}
    for name in download.tables(rf"idaSearch.*|.*Key_PET.*|{COLLECTION}"):
        if (table := download.read_if(name, ID_COLUMNS)) is None:
            continue
        cells = table.cells(table.require(*ID_COLUMNS))
        images = {
            row: int(found[1])
            for row, cell in cells.items()
            if (found := re.fullmatch(r"[ID]?([0-9]{1,12})(?:\.0)?", cell.upper()))
        }
        for row in cells.index.difference(list(images)):
            download.findings.warn("a row has no image id, so it is not used", table.place(row))
        if column := table.find(*TRACER_COLUMNS):
            for row, text in table.cells(column).items():
                named = re.search(r"(?i)radiopharmaceutical=([^;]*)|^([^=]*)$", text)
                if row in images and named and (tracer := known_tracer(named[1] or named[2] or "")):
                    tracers[images[row]] = tracer
        if table.find("Image Data ID") and 0 not in on_disk:
            for row, image in images.items():
                if image not in on_disk:
                    download.findings.warn(
                        "an image is in the collection's list but not on disk. Download it again",
                        f"{name}, row {row}: I{image}",
                    )
    return tracers
