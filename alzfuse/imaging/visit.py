"""The order of the steps that take a visit from raw scans to MNI152 (fusion paper 3.3 and 3.4).

A step is keyed by the content of the earlier entries that it reads, so it is redone only if
their files changed.
"""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from alzfuse.cohort.sources import in_order, is_pet, title
from alzfuse.core.cache import Task
from alzfuse.core.entry import entry_digests, entry_key
from alzfuse.core.keys import Stored, content_key
from alzfuse.imaging.engines.programs import program_digests
from alzfuse.imaging.settings import PreprocessSettings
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
    whole_head: bool = False,
) -> dict[str, Path]:
    """Run every step, and return the folder of each visit whose steps all finished.

    `scans` has each visit's `t1`, and any PET scans. No file holds the face, unless
    `whole_head` asks for all of the T1.
    """
    programs = tuple(program_digests(settings))
    visits = {
        name: _Visit(own, T1Input(own["t1"], settings, programs, whole_head))
        for name, own in scans.items()
    }
    pets = filter(is_pet, in_order(kind for own in scans.values() for kind in own))
    # In order: each step's name, what its progress line counts, and a visit's task.
    steps: list[tuple[str, str, Callable[[_Visit], Task | None]]] = [
        ("t1", "T1 scans", _Visit.t1_task),
        *((pet, f"{title(pet)} scans", partial(_Visit.pet_task, name=pet)) for pet in pets),
        ("picture", "QC pictures", _Visit.picture_task),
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

    def pet_task(self, name: str) -> Task | None:
        if name not in self.scans or self._records()["t1"].failed:
            return None
        return Task(pet_step, self.scans[name], self._stored_t1(), name)

    def picture_task(self) -> Task | None:
        aligned = [name for name, record in self._records().items() if record.matrix is not None]
        if "t1" not in aligned:
            return None
        pets = {name: (self.scans[name], self._stored(name)) for name in aligned if name != "t1"}
        return Task(picture_step, self._stored_t1(), pets)

    def gather_task(self) -> Task:
        # By key too, since the folder records which entries a pulled clone can take from it.
        steps = {
            step: Stored(entry, content_key(entry_key(entry), entry_digests(entry)))
            for step, entry in self.entries.items()
        }
        return Task(gather_step, steps, list(self._records()))

    def _records(self) -> dict[str, Record]:
        done = (step for step in self.entries if step in self.scans)
        return {scan: Record.load(self.entries[scan], scan) for scan in done}

    def _stored_t1(self) -> StoredT1:
        return StoredT1(self.t1, self._stored("t1"))

    def _stored(self, step: str) -> Stored:
        return Stored(self.entries[step], content_key(entry_digests(self.entries[step])))
