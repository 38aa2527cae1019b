"""The order of the steps that take a visit from raw scans to MNI152 (fusion paper 3.3 and 3.4).

A step is keyed by the content of the earlier entries that it reads, so it is redone only if
their files changed.
"""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from alzfuse.cohort.cohort import PREALIGNED
from alzfuse.cohort.pet_measures import PetMeasure
from alzfuse.cohort.sources import in_order, is_pet, title
from alzfuse.core.cache import Task
from alzfuse.core.entry import entry_digests, entry_key
from alzfuse.core.keys import Stored, content_key
from alzfuse.imaging.engines.programs import program_digests
from alzfuse.imaging.settings import PreprocessSettings, WarpEngine
from alzfuse.imaging.steps.anatomy import anatomy_step
from alzfuse.imaging.steps.gather import gather_step
from alzfuse.imaging.steps.inputs import RawScan, StoredT1, T1Input
from alzfuse.imaging.steps.pet import pet_step
from alzfuse.imaging.steps.picture import picture_step
from alzfuse.imaging.steps.record import Record
from alzfuse.imaging.steps.t1 import t1_step

# Takes each visit's task and what to call them. Returns the entries of those that finished.
Runner = Callable[[Mapping[str, Task], str], dict[str, Path]]


def preprocess_visits(
    scans: Mapping[str, Mapping[str, RawScan]],
    settings: PreprocessSettings,
    run: Runner,
    measures: Mapping[str, PetMeasure] = {},
    whole_head: bool = False,
) -> dict[str, Path]:
    """Run every step, and return the folder of each visit whose steps all finished.

    `scans` has each visit's `t1`, and any PET scans, whose `measures` name the reference region to
    draw. No file holds the face, unless `whole_head` asks for all of the T1.
    """
    programs = tuple(program_digests(settings))
    engines = settings.model_copy(update={"warp": None})  # so that another warp redoes no scan
    visits = {
        name: _Visit(own, T1Input(own["t1"], engines, programs, whole_head))
        for name, own in scans.items()
    }
    pets = filter(is_pet, in_order(kind for own in scans.values() for kind in own))
    # In order: each step's name, what its progress line counts, and a visit's task.
    steps: list[tuple[str, str, Callable[[_Visit], Task | None]]] = [
        ("t1", "T1 scans", _Visit.t1_task),
        ("anatomy", "own regions", partial(_Visit.anatomy_task, engine=settings.warp)),
        *((pet, f"{title(pet)} scans", partial(_Visit.pet_task, name=pet)) for pet in pets),
        ("picture", "QC pictures", partial(_Visit.picture_task, measures=measures)),
        ("visit", "visits", _Visit.gather_task),
    ]
    for step, what, task_of in steps:
        tasks = {name: task for name, visit in visits.items() if (task := task_of(visit))}
        entries = run(tasks, what)
        for name in tasks:
            if name in entries:
                visits[name].entries[step] = entries[name]
            else:
                del visits[name]
    return {name: visit.entries["visit"] for name, visit in visits.items()}


class _Visit:
    """A visit's entries so far, and its task for each step: None if it skips that step."""

    def __init__(self, scans: Mapping[str, RawScan], t1: T1Input) -> None:
        self.scans, self.t1 = scans, t1
        self.entries: dict[str, Path] = {}

    def t1_task(self) -> Task:
        return Task(t1_step, self.t1)

    def anatomy_task(self, engine: WarpEngine | None) -> Task | None:
        # A pre-aligned volume has been scaled to an atlas, and may hold only a part of the brain.
        if not engine or self._records()["t1"].failed or self.t1.raw.scan.geometry == PREALIGNED:
            return None
        return Task(anatomy_step, self._stored_t1(), engine)

    def pet_task(self, name: str) -> Task | None:
        if name not in self.scans or self._records()["t1"].failed:
            return None
        return Task(pet_step, self.scans[name], self._stored_t1(), name)

    def picture_task(self, measures: Mapping[str, PetMeasure]) -> Task | None:
        aligned = [name for name, record in self._records().items() if record.matrix is not None]
        if "t1" not in aligned:
            return None
        pets = {
            name: (self.scans[name], self._stored(name))
            for name in aligned
            if name not in ("t1", "anatomy")
        }
        if "anatomy" not in aligned:
            return Task(picture_step, self._stored_t1(), pets, None, {})
        references = {name: measures.get(name, PetMeasure()).reference for name in pets}
        return Task(picture_step, self._stored_t1(), pets, self._stored("anatomy"), references)

    def gather_task(self) -> Task:
        # By key too, since the folder records which entries a pulled clone can take from it.
        steps = {
            step: Stored(entry, content_key(entry_key(entry), entry_digests(entry)))
            for step, entry in self.entries.items()
        }
        return Task(gather_step, steps, list(self._records()))

    def _records(self) -> dict[str, Record]:
        done = (step for step in self.entries if step in (*self.scans, "anatomy"))
        return {scan: Record.load(self.entries[scan], scan) for scan in done}

    def _stored_t1(self) -> StoredT1:
        return StoredT1(self.t1, self._stored("t1"))

    def _stored(self, step: str) -> Stored:
        return Stored(self.entries[step], content_key(entry_digests(self.entries[step])))
