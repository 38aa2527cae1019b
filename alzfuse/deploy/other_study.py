"""Another study's cohort as new people, and how its measures differ from the model's."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.indicators import add_indicators
from alzfuse.cohort.sources import is_pet, is_scan, source_of, title
from alzfuse.core.errors import InputError
from alzfuse.deploy.contents import Contents, tracer_key
from alzfuse.deploy.people import NewPeople
from alzfuse.imaging.settings import PreprocessSettings
from alzfuse.report.words import describe_target, listed

FACTS = ["subject", "visit", "label", "age", "sex", "site", "mmse"]
PUBLIC = {"adni": "ADNI", "oasis1": "OASIS", "oasis2": "OASIS"}


def people_of(cohort: Cohort, root: Path, model: Contents) -> NewPeople:
    """Each person's first visit, with the scans under `root` and the inputs that the model reads.

    Their sites count as new, since two studies can give one name to different scanners.
    """
    if unknown := [name for name in cohort.description.classes if name not in model.classes]:
        raise InputError(
            f"the model's classes are {', '.join(model.classes)}, and this study also has "
            f"{', '.join(unknown)}. Rename, merge or drop those in its target (classes and labels)"
        )
    why_barred = cohort.description.why_barred
    for name in (*filter(is_scan, model.sources), *model.written_inputs):
        if reason := why_barred(name):
            raise InputError(f"the model reads {name}, which this study's target bars: {reason}")
    names = list(dict.fromkeys([*FACTS, *map(model.written_as, model.all_inputs)]))
    barred = [name for name in map(model.written_as, model.baseline_inputs) if why_barred(name)]
    visits = cohort.subjects().drop(columns=barred, errors="ignore").reindex(columns=names)
    for name, levels in model.levels.items():
        if strange := sorted(map(str, set(visits[name].dropna()) - levels.keys())):
            raise InputError(
                f"{name} is {strange[0]!r} for someone, and the model knows only "
                f"{', '.join(levels)}. Spell it as the model's study did, or empty those cells"
            )
    scans = {
        visit: {
            kind: scan.model_copy(update={"files": tuple(str(root / each) for each in scan.files)})
            for kind, scan in cohort.scans.get(visit, {}).items()
            if kind in model.sources
        }
        for visit in visits["visit"]
    }
    return NewPeople(add_indicators(visits, model.levels).set_index("visit"), scans, [])


def conflicts(model: Contents, cohort: Cohort, acquisition: Mapping[str, str]) -> list[str]:
    """Name each tracer or assay that differs: its values would be another quantity altogether."""
    ours = model.origin.acquisition
    return [
        f"The {words} is {acquisition[key]} here, and was {ours[key]} in the model's study."
        for key, words in _decisive(model, cohort).items()
        if key in ours and key in acquisition and ours[key] != acquisition[key]
    ]


def differences(
    model: Contents, cohort: Cohort, acquisition: Mapping[str, str], settings: PreprocessSettings
) -> Iterator[str]:
    """Word all else that differs between the studies, or that cannot be checked."""
    ours, facts = model.origin.acquisition, cohort.description
    for key, words in _decisive(model, cohort).items():
        if key not in ours or key not in acquisition:
            yield f"The {words} is not recorded in both studies, so check that it is the same."
    pets = [name for name in _shared_scans(model, cohort) if is_pet(name)]
    lesser = {"image_kind": "kind of OASIS image"} if _shared_scans(model, cohort) else {}
    lesser |= {"pet_level": "PET's level of processing"} if pets else {}
    lesser |= {f"{name}_minutes": f"{title(name)}'s window, in minutes," for name in pets}
    for key, words in lesser.items():
        if (here := acquisition.get(key, "not stated")) != (there := ours.get(key, "not stated")):
            yield f"The {words} is {here} here, and was {there} in the model's study."
    for name in (name for name in pets if name in model.pet_measures):
        own, used = facts.measures[name].fwhm, model.pet_measures[name].fwhm
        if used and own != used:
            stated = f"{own:g} mm" if own else "not stated"
            yield f"The {title(name)}'s resolution is {stated} here, and was taken as {used:g} mm."
    if _shared_scans(model, cohort) and settings != model.preprocess:
        yield "Scans were preprocessed with the model's settings, which are not this study's."
    given = {*cohort.scan_kinds(), *facts.inputs}
    absent = [title(name) for name in model.sources if name not in ("plasma", "table", *given)]
    absent += [name for name in model.written_inputs if name not in map(facts.written_as, given)]
    if absent:
        yield f"This study has no {listed(absent)}, which the model can use."
    if describe_target(facts.target.model_dump(), facts.classes) != model.question:
        yield "The two studies make their classes in different ways: compare their targets."
    if model.harmonised_sites:
        yield "The model harmonises its own sites. These are new to it, and were left as they are."
    source = PUBLIC.get(facts.format)
    if source and source == PUBLIC.get(model.origin.format) and not facts.synthetic:
        yield f"Both studies are from {source}: list anyone who is in both in data/exclude.csv."


def _shared_scans(model: Contents, cohort: Cohort) -> list[str]:
    return [kind for kind in cohort.scan_kinds() if kind in model.sources]


def _decisive(model: Contents, cohort: Cohort) -> dict[str, str]:
    """The keys of the acquisition that must agree, for the data that both studies have."""
    keys = {
        tracer_key(name): f"{title(name)} tracer"
        for name in filter(is_pet, _shared_scans(model, cohort))
    }
    shared = set(model.all_inputs) & set(cohort.description.inputs)
    shares_plasma = "plasma" in map(source_of, shared)
    return keys | ({"plasma_assay": "plasma assay"} if shares_plasma else {})
