"""The synthetic cohort as an ADNI download, so that it goes through the real reader."""

import shutil
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from alzfuse.core.errors import InputError
from alzfuse.core.files import link, write_csv, write_text
from alzfuse.core.revisions import step_versions
from alzfuse.simulate.settings import NOTICE, SyntheticSettings

if TYPE_CHECKING:
    from alzfuse.simulate.people import Person

NOTICE_TEXT = "alzfuse made up everyone and everything in this folder, and may replace it.\n"
TABLE_DATE = "01Jan2026"


def ensure_download(folder: Path, settings: SyntheticSettings, cache_folder: Path) -> None:
    """Write the cohort unless it is there. Only a folder of our own making is ever replaced."""
    notice = f"{NOTICE_TEXT}{settings}\n{step_versions(['synthetic_download'])}\n"
    found = (folder / NOTICE).read_text() if (folder / NOTICE).is_file() else ""
    if found == notice:
        return
    strangers = [path for path in folder.glob("*") if not path.name.startswith(NOTICE)]
    if folder.is_symlink() or (strangers and NOTICE_TEXT not in found):
        raise InputError(f"{folder} is not a synthetic cohort of alzfuse's making: move it away")
    # The notice comes first, so that a killed run leaves a folder that is known as ours.
    write_text(folder / NOTICE, NOTICE_TEXT)
    for made in ("ADNI", ".truth"):
        shutil.rmtree(folder / made, ignore_errors=True)
    _write(folder, settings, cache_folder)
    write_text(folder / NOTICE, notice)


def _write(folder: Path, settings: SyntheticSettings, cache_folder: Path) -> None:
    import pandas as pd

    from alzfuse.core.cache import Cache, Task
    from alzfuse.core.entry import entry_digests
    from alzfuse.simulate.people import make_people
    from alzfuse.simulate.scans import write_scans

    people = make_people(settings)
    for entry in Cache(cache_folder).map([Task(write_scans, each) for each in people], "people"):
        for name in entry_digests(entry):
            link(entry / name, folder / name)

    tables: dict[str, list[dict[str, Any]]] = {}
    for person in people:
        who = {"PHASE": "ADNI3", "PTID": person.ptid, "RID": person.number}
        for name, row in _rows(person):
            tables.setdefault(name, []).append(who | row)
    for name, rows in tables.items():
        write_csv(folder / f"{name}_{TABLE_DATE}.csv", pd.DataFrame(rows))


def _rows(person: "Person") -> Iterator[tuple[str, dict[str, Any]]]:
    """A person's rows, each with the name of its table."""
    first, clinical = date.fromisoformat(person.visits[0]), person.clinical
    days = [date.fromisoformat(day) - timedelta(days=20) for day in person.visits]
    history = [(day, person.stage) for day in days]
    history += [(first + timedelta(days=after), stage) for after, stage in clinical.follow_up]
    for day, stage in history:
        yield "DXSUM", {"EXAMDATE": day, "DIAGNOSIS": stage + 1}
        yield "CDR", {"VISDATE": day, "CDGLOBAL": stage / 2}
        yield "MMSE", {"VISDATE": day, "MMSCORE": clinical.mmse - 4 * (stage - person.stage)}
    born = f"{date.fromisoformat(person.born):%m/%Y}"
    facts = {"PTGENDER": 1 + person.female, "PTDOB": born, "PTEDUCAT": clinical.education}
    yield "PTDEMOG", {"VISDATE": days[0], **facts}
    yield "APOERES", {"GENOTYPE": ("3/3", "3/4", "4/4")[clinical.apoe4]}
    ptau, ratio = person.plasma or (-4, -4)
    markers = {"pT217_F": ptau, "AB42_AB40_F": ratio}
    markers["pT217_AB42_F"] = round(ptau / (300 * ratio), 5) if person.plasma else -4
    yield "UPENN_PLASMA_FUJIREBIO_QUANTERIX", {"EXAMDATE": days[0], **markers}
