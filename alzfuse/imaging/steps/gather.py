"""The step that gathers the other steps' files into one folder per visit."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from alzfuse.core.entry import include_parts
from alzfuse.core.files import write_json
from alzfuse.core.keys import Stored
from alzfuse.imaging.steps.record import Record


def gather_step(folder: Path, steps: Mapping[str, Stored], scans: Sequence[str]) -> None:
    """Link the entries of `steps`, and join the QC measures of `scans` in `qc.json`.

    If a scan is unusable, `qc.json` holds its record alone, and the visit fails for that reason.
    """
    include_parts(folder, {name: entry.path for name, entry in steps.items()})
    records = [Record.load(folder, scan) for scan in scans]
    reported = [record for record in records if record.failed][:1] or records
    write_json(folder / "qc.json", {k: v for each in reported for k, v in each.numbers.items()})
