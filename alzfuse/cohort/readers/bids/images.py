"""The T1 and PET files of a BIDS dataset, and the choice among those of one session."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from alzfuse.cohort.cohort import Scan
from alzfuse.cohort.pet.scans import Sidecars
from alzfuse.cohort.pet.sidecars import Pet, entities
from alzfuse.cohort.pet.timing import OtherMinutes, frame_weights, minutes_after_injection
from alzfuse.cohort.pet.tracers import EARLY, UNNAMED, known_tracer, tracer_name
from alzfuse.cohort.readers.download import Download
from alzfuse.cohort.readers.matching import natural_key
from alzfuse.tables.findings import Refusal

LABEL = "[A-Za-z0-9+]+"
_IMAGE = re.compile(
    rf"(sub-{LABEL})/(?:(ses-{LABEL})/)?(?:anat/[^/]+_(T1w)|pet/[^/]+_pet)\.nii(?:\.gz)?"
)
_NOT_A_BRAIN = re.compile(r"(?i)spine(?!cho)|spinal|localiz|scout|survey")
# Files that differ only in these are repeats or parts of one acquisition.
_NO_VARIANT = ("sub", "ses", "run", "echo", "part", "trc")
FURTHER_RUN = "a further run of the same session or day"
_OTHER_MINUTES = "PET from other minutes after injection"


@dataclass(frozen=True)
class Image:
    """One image file of a session."""

    subject: str
    session: str
    scan: Scan

    @property
    def name(self) -> str:
        """The file's path in the download."""
        return self.scan.files[0]

    @property
    def variant(self) -> str:
        """What sets it apart from other acquisitions, such as `acq-mprage_rec-norm`."""
        parts = [f"{k}-{v}" for k, v in entities(self.name).items() if k not in _NO_VARIANT]
        return "_".join(parts) or UNNAMED

    @property
    def variant_and_run(self) -> str:
        """The variant, followed by the run if it has one."""
        run = entities(self.name).get("run")
        return f"{self.variant}_run-{run}".removeprefix(f"{UNNAMED}_") if run else self.variant

    def is_named(self, *names: str) -> bool:
        """Tell whether any of these names is its variant, with or without the run."""
        return self.variant in names or self.variant_and_run in names


def find_images(download: Download, top: str) -> dict[str, list[Image]]:
    """Choose each session's scans, by kind. `top` is the dataset's folder, as a prefix."""
    found: dict[str, list[Image]] = {"t1": [], "pet": []}
    for name in download.files:
        if name.startswith(top) and (match := _IMAGE.fullmatch(name, len(top))):
            image = Image(match[1], match[2] or "", Scan(files=(name,)))
            parts = entities(name)
            if f"sub-{parts.get('sub')}" != image.subject:
                what = "a file is named after another person than its folder. Move or rename it"
                download.findings.problem(what, name, image.subject)
            elif "ce" in parts or parts.get("part", "mag") != "mag":
                download.pass_over([name], "a T1 with contrast agent, or a phase image")
            elif match[3] and _is_not_a_brain(image, download):
                download.pass_over([name], "a T1 of the spine, or a localizer")
            else:
                found["t1" if match[3] else "pet"].append(image)
    for images in found.values():
        images.sort(key=lambda image: natural_key(image.name))
    if not download.wants("t1", any(found.values())):
        return {}
    t1 = _one_per_session(download, found["t1"], "t1", lambda runs: runs[0])
    pets = download.wanted_pets(bool(found["pet"]))
    return {"t1": t1} | {name: _choose_pet(download.for_pet(name), found["pet"]) for name in pets}


def find_tracers(download: Download, top: str) -> set[str]:
    """Find the tracers of the dataset's PET. A scan with a faulty sidecar is passed over."""
    sidecars, tracers = Sidecars(download), set()
    for name in download.files:
        if name.startswith(top) and (match := _IMAGE.fullmatch(name, len(top))) and not match[3]:
            with suppress(Refusal):
                tracers.add(_tracer(sidecars.read(Scan(files=(name,)))))
    return tracers


def _is_not_a_brain(image: Image, download: Download) -> bool:
    chosen = image.is_named(*download.settings.t1_variants)
    return not chosen and bool(_NOT_A_BRAIN.search(image.variant))


def _one_per_session(
    download: Download,
    images: list[Image],
    kind: str,
    best_run: Callable[[list[Image]], Image | None],
) -> list[Image]:
    """Choose each session's image. Between different acquisitions, params must decide."""
    key, title = f"{kind}_variants", kind.upper()
    section = download.pet_section
    preferred: tuple[str, ...] = getattr(download.settings, key)
    for name in preferred:
        if images and not any(image.is_named(name) for image in images):
            present = ", ".join(sorted({image.variant_and_run for image in images}))
            what = f"no usable {title} is named {name}; found {present}. Correct {section}.{key}"
            download.findings.problem(what)
    sessions: dict[tuple[str, str], list[Image]] = {}
    for image in images:
        sessions.setdefault((image.subject, image.session), []).append(image)
    chosen = []
    for session in sessions.values():
        named = ([image for image in session if image.is_named(name)] for name in preferred)
        runs = next(filter(None, named), [] if preferred else session)
        variants = sorted({image.variant for image in runs})
        best = best_run(runs) if len(variants) == 1 else None
        if runs and best is None:
            names = variants if len(variants) > 1 else [image.variant_and_run for image in runs]
            download.findings.problem(
                f"a session has {title} scans that need not be repeats: {', '.join(names)}. List "
                f"those to use in {section}.{key}, the preferred one first",
                runs[0].name,
                runs[0].subject,
            )
            best = runs[0]
        for image in session:
            if image is best:
                chosen.append(image)
            elif best and image.variant == best.variant:
                download.pass_over([image.name], FURTHER_RUN)
            else:
                download.pass_over([image.name], f"another kind of {title} ({image.variant})")
    return chosen


def _choose_pet(download: Download, images: list[Image]) -> list[Image]:
    pets, scans = _of_the_tracer(download, images), {}
    for image, pet in pets.items():
        with suppress(Refusal):  # it is reported if the scan is chosen
            scans[image] = pet.timed(image.scan, download.settings)
    uncorrected = {image for image, pet in pets.items() if pet.is_uncorrected}
    images = _without(list(pets), uncorrected, "PET without attenuation correction", download)
    images = _of_one_reconstruction(download, images)
    mistimed = {image for image, scan in scans.items() if _is_from_other_minutes(scan)}
    images = _without(images, mistimed, _OTHER_MINUTES, download)
    return _one_per_session(download, images, "pet", lambda runs: _best_pet_run(runs, scans))


def _of_the_tracer(download: Download, images: list[Image]) -> dict[Image, Pet]:
    sidecars, wanted = Sidecars(download), tracer_name(download.settings.tracer)
    pets, tracers = {}, set()
    for image in images:
        try:
            pet = sidecars.read(image.scan)
            tracer = _tracer(pet)
        except Refusal as refusal:
            download.findings.problem(refusal.finding.what, refusal.finding.where, image.subject)
            continue
        tracers.add(tracer)
        if tracer != wanted:
            download.pass_over_tracer([image.name], tracer)
        elif EARLY in image.variant.upper() and not (
            EARLY in wanted or image.is_named(*download.settings.pet_variants)
        ):
            download.pass_over([image.name], _OTHER_MINUTES)
        else:
            pets[image] = pet
    if wanted not in tracers:
        download.findings.problem(
            f"no PET has the tracer {wanted}; found {', '.join(sorted(tracers)) or 'none'}. "
            + download.no_pet_remedy("tracer")
        )
    return pets


def _tracer(pet: Pet) -> str:
    """The sidecar's `TracerName`, or else the file name's label, which OASIS-3 puts in `acq-`."""
    parts = entities(pet.name)
    stated, label = tracer_name(pet.sidecar.TracerName), parts.get("trc", "")
    named = known_tracer(label or parts.get("acq", ""))
    if named and known_tracer(stated) and stated.removesuffix(EARLY) != named.removesuffix(EARLY):
        raise Refusal("a file's name and its sidecar give different tracers. Correct one", pet.name)
    return named or (tracer_name(label) if stated == UNNAMED else stated)


def _without(images: list[Image], unfit: set[Image], why: str, download: Download) -> list[Image]:
    """Drop unfit scans, unless a person has no other: those are refused later, with the cause."""
    served = {image.subject for image in images if image not in unfit}
    dropped = {image for image in images if image in unfit and image.subject in served}
    for image in filter(dropped.__contains__, images):
        download.pass_over([image.name], why)
    return [image for image in images if image not in dropped]


def _is_from_other_minutes(scan: Scan) -> bool:
    try:
        frame_weights(scan)
    except Refusal as refusal:
        return isinstance(refusal, OtherMinutes)
    return False


def _of_one_reconstruction(download: Download, images: list[Image]) -> list[Image]:
    wanted = download.settings.reconstruction
    levels = {image: entities(image.name).get("rec", UNNAMED) for image in images}
    present = sorted(set(levels.values()))
    if images and wanted not in present and (wanted or len(present) > 1):
        download.findings.problem(
            f"PET comes in the reconstructions {', '.join(present)}, which cannot be mixed. "
            f"Set {download.pet_section}.reconstruction to one of them"
        )
        return list({(image.subject, image.session): image for image in images}.values())
    for image, level in levels.items():
        if wanted not in (None, level):
            download.pass_over([image.name], f"PET with another reconstruction ({level})")
    return [image for image, level in levels.items() if wanted in (None, level)]


def _best_pet_run(runs: list[Image], scans: dict[Image, Scan]) -> Image | None:
    """The one with most of the window, or the first of repeats. None if times do not settle it."""
    if len(runs) == 1:
        return runs[0]
    spans = [minutes_after_injection(scans[run]) if run in scans else None for run in runs]
    known = [span for span in spans if span]
    if len(known) < len(runs) or scans[runs[0]].pet_start_minutes is not None:
        return None
    if window := scans[runs[0]].pet_minutes:
        inside = [min(end, window[1]) - max(start, window[0]) for start, end in known]
        return runs[inside.index(max(inside))]
    overlap = min(end for _, end in known) > max(start for start, _ in known)
    return runs[0] if overlap else None
