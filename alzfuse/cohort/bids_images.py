"""The T1 and PET files of a BIDS dataset, and what their sidecars say."""

import json
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, ValidationError

from alzfuse.cohort.cohort import LONGEST_STATIC_SECONDS, Scan
from alzfuse.cohort.download import Download
from alzfuse.cohort.findings import Refusal
from alzfuse.cohort.matching import natural_key
from alzfuse.cohort.tracers import UNNAMED, known_tracer, tracer_name

LABEL = "[A-Za-z0-9+]+"
_IMAGE = re.compile(
    rf"(sub-{LABEL})/(?:(ses-{LABEL})/)?(?:anat/[^/]+_(T1w)|pet/[^/]+_pet)\.nii(?:\.gz)?"
)


@dataclass(frozen=True)
class Image:
    subject: str
    session: str
    scan: Scan


class Sidecar(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)

    TracerName: str = ""
    InjectionStart: float = 0
    FrameTimesStart: tuple[float, ...] = ()
    FrameDuration: tuple[NonNegativeFloat, ...] = ()


def find_images(download: Download, top: str) -> dict[str, list[Image]]:
    """For `t1` and `pet`, if the study has them: the usable images, first runs first."""
    found: dict[str, list[Image]] = {"t1": [], "pet": []}
    for name in download.files:
        if name.startswith(top) and (match := _IMAGE.fullmatch(name, len(top))):
            image = Image(match[1], match[2] or "", Scan(files=(name,)))
            entities = _entities(name)
            if f"sub-{entities.get('sub')}" != image.subject:
                what = "a file is named after another person than its folder. Move or rename it"
                download.findings.problem(what, name, image.subject)
            elif "ce" in entities or entities.get("part", "mag") != "mag":
                download.pass_over([name], "a T1 with contrast agent, or a phase image")
            else:
                found["t1" if match[3] else "pet"].append(image)
    for images in found.values():
        images.sort(key=lambda image: natural_key(image.scan.files[0]))
    if not download.wants("t1", any(found.values())):
        return {}
    if not download.wants("pet", bool(found["pet"])):
        return {"t1": found["t1"]}
    return {"t1": found["t1"], "pet": _choose_pet(download, found["pet"])}


def _choose_pet(download: Download, images: list[Image]) -> list[Image]:
    settings, wanted = download.settings, tracer_name(download.settings.tracer)
    sidecars: dict[PurePosixPath, list[str]] = {}
    for name in download.files:
        if name.endswith("pet.json"):
            sidecars.setdefault(PurePosixPath(name).parent, []).append(name)
    chosen, tracers, levels = [], set(), set()
    for image in images:
        (name,) = image.scan.files
        try:
            sidecar = _sidecar(download, name, sidecars)
            tracer = _tracer(name, sidecar)
            tracers.add(tracer)
            level = _entities(name).get("rec", UNNAMED)
            if tracer != wanted:
                download.pass_over([name], f"PET with another tracer ({tracer})")
                continue
            levels.add(level)
            if settings.reconstruction not in (None, level):
                download.pass_over([name], f"PET with another reconstruction ({level})")
                continue
            seconds = frame_seconds(name, sidecar, settings.pet_minutes)
            if seconds is None or any(seconds):
                scan = Scan(files=(name,), frame_seconds=seconds)
                chosen.append(Image(image.subject, image.session, scan))
            else:
                download.pass_over([name], "PET with no frame within data.pet_minutes")
        except Refusal as refusal:
            download.findings.problem(refusal.finding.what, refusal.finding.where, image.subject)
    if wanted not in tracers:
        download.findings.problem(
            f"no PET has the tracer {wanted}; found {', '.join(sorted(tracers)) or 'none'}. "
            "Set data.tracer, or data.images to [t1]"
        )
    elif settings.reconstruction not in levels and (settings.reconstruction or len(levels) > 1):
        download.findings.problem(
            f"PET comes in the reconstructions {', '.join(sorted(levels))}, which cannot be mixed. "
            "Set data.reconstruction to one of them"
        )
    return chosen


def _entities(name: str) -> dict[str, str]:
    return dict(re.findall(rf"([a-z]+)-({LABEL})_", PurePosixPath(name).name))


def _sidecar(download: Download, name: str, sidecars: dict[PurePosixPath, list[str]]) -> Sidecar:
    folders = reversed(PurePosixPath(name).parents)
    nearby = (each for folder in folders for each in sorted(sidecars.get(folder, ()), key=len))
    applying = [each for each in nearby if _entities(each).items() <= _entities(name).items()]
    download.account(applying)
    return read_sidecar(download.root, applying, name)


def read_sidecar(root: Path, files: list[str], name: str) -> Sidecar:
    """What these JSON files say of the image `name`, each overriding those before it."""
    fields: dict[str, Any] = {}
    for each in files:
        try:
            fields |= json.loads((root / each).read_bytes())
        except (OSError, TypeError, ValueError, RecursionError):
            raise Refusal("a sidecar is not a JSON object. Correct it", each) from None
    for key in ("FrameTimesStart", "FrameDuration"):
        if isinstance(fields.get(key), int | float):  # converters write a single frame bare
            fields[key] = [fields[key]]
    try:
        return Sidecar.model_validate({k: v for k, v in fields.items() if v not in (None, "n/a")})
    except ValidationError as error:
        field = error.errors()[0]["loc"][0]
        raise Refusal(f"a sidecar's {field} is not as BIDS defines it. Correct it", name) from None


def _tracer(name: str, sidecar: Sidecar) -> str:
    """The sidecar's `TracerName`, or else the file name's free label."""
    stated, label = tracer_name(sidecar.TracerName), _entities(name).get("trc", "")
    if known_tracer(stated) and known_tracer(label) not in (None, stated):
        raise Refusal("a file's name and its sidecar give different tracers. Correct one", name)
    return known_tracer(label) or (tracer_name(label) if stated == UNNAMED else stated)


def frame_seconds(
    name: str, sidecar: Sidecar, minutes: tuple[float, float] | None
) -> tuple[float, ...] | None:
    """Each frame's seconds within the window, which counts from the injection."""
    durations = sidecar.FrameDuration
    if minutes is None:
        if len(durations) > 1 and sum(durations) > LONGEST_STATIC_SECONDS:
            raise Refusal(
                "PET frames span more than 45 minutes. Set data.pet_minutes to the tracer's "
                "window after injection, such as [75, 105]",
                name,
            )
        return durations if len(durations) > 1 else None
    if not durations:
        return None
    if len(sidecar.FrameTimesStart) != len(durations):
        raise Refusal("FrameTimesStart and FrameDuration differ in length. Correct them", name)
    first, last = (60 * minute + sidecar.InjectionStart for minute in minutes)
    return tuple(
        max(0, min(last, start + duration) - max(first, start))
        for start, duration in zip(sidecar.FrameTimesStart, durations, strict=True)
    )
