"""What the JSON files beside a PET say of it: tracer, frame times and corrections."""

import json
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, NonNegativeFloat, ValidationError, model_validator

from alzfuse.cohort.cohort import FrameTimes, Scan
from alzfuse.cohort.pet.timing import MAX_SCAN_SECONDS, ROUNDING_SECONDS, durations_between
from alzfuse.cohort.pet.tracers import names_no_correction
from alzfuse.cohort.scan_settings import TimingSettings
from alzfuse.tables.findings import Refusal
from alzfuse.tables.unfetched import refuse_unfetched

_SECONDS_PER_UNIT = {"ms": 0.001, "s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60}
_NO_CORRECTION = re.compile(
    r"(?i)\W*(?:none|no|false|off|nac|uncorrected|not? (?:applied|performed|corrected)"
    r"|no attenuation correction.*)\W*"
)


class Sidecar(BaseModel):
    """The fields of a PET's JSON sidecar that are used, under their BIDS names."""

    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)

    Modality: Any = ""
    SeriesDescription: Any = ""
    TracerName: str = ""
    AttenuationCorrection: Any = ""
    AttenuationCorrectionMethod: Any = ""  # as dcm2niix calls it
    InjectionStart: float | None = None
    ScanStart: float | None = None
    FrameTimesStart: tuple[float, ...] = ()
    FrameDuration: tuple[NonNegativeFloat, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _as_bids_has_them(cls, given: dict[str, Any]) -> dict[str, Any]:
        fields = {key: value for key, value in given.items() if value not in (None, "n/a", "")}
        for key in ("FrameTimesStart", "FrameDuration"):
            if isinstance(fields.get(key), int | float):  # converters write a single frame bare
                fields[key] = [fields[key]]
        if not isinstance(fields.get("ScanStart"), int | float):  # it is only a hint
            fields["ScanStart"] = None
        return fields


@dataclass(frozen=True)
class Pet:
    """An image file's name, or a DICOM file's, and what its sidecars say."""

    name: str
    sidecar: Sidecar

    @property
    def is_uncorrected(self) -> bool:
        """Whether the name or the sidecar says that attenuation was not corrected."""
        stated = self.sidecar.AttenuationCorrection
        stated = str(self.sidecar.AttenuationCorrectionMethod if stated == "" else stated)
        named = f"{entities(self.name).get('rec', '')} {self.sidecar.SeriesDescription}"
        return bool(_NO_CORRECTION.fullmatch(stated) or names_no_correction(named))

    def timed(self, scan: Scan, settings: TimingSettings) -> Scan:
        """Add the frame times and the window to a scan. An MRI or uncorrected PET is refused."""
        is_mri = re.search(r"_(?:T1w|T2w|FLAIR)\.nii", self.name)
        if is_mri or str(self.sidecar.Modality).upper() in ("MR", "MRI", "CT"):
            what = "the PET is an MRI or CT, by its name or sidecar. Give the PET in its place"
            raise Refusal(what, self.name)
        if self.is_uncorrected:
            what = "the PET has no attenuation correction. Use the corrected reconstruction"
            raise Refusal(what, self.name)
        window = settings.model_dump(include={"pet_minutes", "pet_start_minutes"})
        return scan.model_copy(update=window | {"times": self._times(settings.pet_milliseconds)})

    def _times(self, milliseconds: bool) -> FrameTimes:
        said = self.sidecar
        starts, durations = np.array(said.FrameTimesStart), np.array(said.FrameDuration)
        if not durations.any():  # converters write 0 for what DICOM lacks
            durations = durations[:0]
        injection, scan_start = said.InjectionStart, said.ScanStart
        if _in_milliseconds(starts, durations):
            if not milliseconds:
                raise Refusal(
                    "a sidecar's frame timing is in milliseconds, where BIDS has seconds. Correct "
                    "it, or set data.pet_milliseconds (--pet-milliseconds) to have it converted",
                    self.name,
                )
            # Real sidecars mix the units: some have their starts in seconds.
            throughout = np.abs(starts).max(initial=0) > MAX_SCAN_SECONDS
            starts, durations = starts / (1000 if throughout else 1), durations / 1000
            injection, scan_start = (
                time / 1000 if time and (throughout or abs(time) > MAX_SCAN_SECONDS) else time
                for time in (injection, scan_start)
            )
        if starts.size > 1 and not durations.size:
            durations = durations_between(starts)
        if scan_start is not None and starts.size == durations.size > 0:
            middles = scan_start + np.cumsum(durations) - durations / 2
            if np.allclose(starts, middles, atol=ROUNDING_SECONDS):  # DICOM's reference times
                starts = middles - durations / 2
        return FrameTimes(
            starts=tuple(starts.tolist()), durations=tuple(durations.tolist()), injection=injection
        )


def _in_milliseconds(starts: np.ndarray, durations: np.ndarray) -> bool:
    """Whether, read as seconds, one frame is too long, or both the last start and the sum are."""
    together = min(durations.sum(), starts.max(initial=0))
    return bool(max(durations.max(initial=0), together) > MAX_SCAN_SECONDS)


def entities(name: str) -> dict[str, str]:
    """Parse a BIDS file name into entities, such as `{"sub": "01", "trc": "AV1451"}`."""
    return dict(re.findall(r"([a-z]+)-([^_]+)_", PurePosixPath(name).name))


def sidecar_name(image: str) -> str:
    """Name the JSON file that goes with an image."""
    return re.sub(r"(?i)\.[^./]+(?:\.gz)?$", "", image) + ".json"


def read_pet(root: Path, name: str, sidecars: list[str]) -> Pet:
    """Read the `sidecars` of the image `name`. Each overrides those before it."""
    fields: dict[str, Any] = {}
    for each in sidecars:
        refuse_unfetched(root / each, each)
        try:
            fields |= json.loads((root / each).read_bytes())
        except OSError as error:
            raise Refusal(f"a sidecar cannot be read: {error.strerror}", each) from None
        except (TypeError, ValueError, RecursionError):
            raise Refusal("a sidecar is not a JSON object. Correct it", each) from None
    try:
        return Pet(name, Sidecar.model_validate(fields | _from_draft(fields)))
    except ValidationError as error:
        field = error.errors()[0]["loc"][0]
        raise Refusal(f"a sidecar's {field} is not as BIDS defines it. Correct it", name) from None
    except (AttributeError, IndexError, KeyError, TypeError, ValueError):
        raise Refusal(
            "a sidecar's Time.FrameTimes should hold Values with a start and an end or duration "
            "for each frame, and their Units. Correct it",
            name,
        ) from None


def _from_draft(fields: dict[str, Any]) -> dict[str, Any]:
    """OASIS-3 follows a draft of BIDS that had a table of frames under `Time.FrameTimes`."""
    time = fields.get("Time")
    if not isinstance(time, dict) or "FrameTimes" not in time or "FrameTimesStart" in fields:
        return {}
    table = time["FrameTimes"]
    columns = np.array(table["Values"], float, ndmin=2).T
    units = np.broadcast_to(table.get("Units", "s"), len(columns))
    labels = [label.lower() for label in table.get("Labels", ())]

    def column(word: str, default: int) -> np.ndarray:
        at = next((at for at, label in enumerate(labels) if word in label), default)
        unit = re.sub(r"(?<=\w\w)s$", "", str(units[at]).lower())
        return np.asarray(columns[at] * _SECONDS_PER_UNIT[unit])

    starts, ends = column("start", 0), column("end", 1)
    if any("duration" in label for label in labels):
        durations = column("duration", 1)
    elif any("end" in label for label in labels) or (ends > starts).all():
        durations = ends - starts
    else:
        durations = ends
    found = {"FrameTimesStart": starts.tolist(), "FrameDuration": durations.tolist()}
    for key in ("InjectionStart", "ScanStart"):  # a time of day says nothing of the frames' zero
        stated = time.get(key, fields.get(key))
        found[key] = stated if isinstance(stated, int | float) else None
    return found
