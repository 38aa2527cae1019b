"""The step that gathers the other steps' files into one folder per visit."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from alzfuse.core.entry import include_parts
from alzfuse.core.files import write_json
from alzfuse.core.keys import Stored
from alzfuse.imaging.steps.record import Record


def gather_step(folder: Path, steps: Mapping[str, Stored], scans: Sequence[str]) -> None:
    """Link the entries of `steps`, and join the QC measures of `scans` in `qc.json`.

    A further PET's measures start with its name and a dot. `error_in` names a PET whose `error` it
    is, where the T1 has none.
    """
    include_parts(folder, {name: entry.path for name, entry in steps.items()})
    numbers: dict[str, Any] = {}
    for scan in scans:
        record = Record.load(folder, scan)
        prefix = "" if scan in ("t1", "anatomy", "pet") else f"{scan}."
        numbers |= {prefix + name: value for name, value in record.numbers.items()}
        if scan == "pet" and record.failed:
            numbers["error_in"] = scan
    write_json(folder / "qc.json", numbers)
