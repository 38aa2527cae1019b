"""An ADNI download. A visit is a tau scan, with the T1, diagnosis and plasma nearest in time."""

from collections import Counter
from collections.abc import Collection
from datetime import date

import pandas as pd

from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.pet.tracers import UNNAMED, tracer_name
from alzfuse.cohort.readers.adni import tables as adni_tables
from alzfuse.cohort.readers.adni.choice import choose_pet, choose_t1
from alzfuse.cohort.readers.adni.images import Series, find_series
from alzfuse.cohort.readers.adni.inputs import add_inputs
from alzfuse.cohort.readers.adni.listings import read_listings
from alzfuse.cohort.readers.adni.plasma import read_plasma
from alzfuse.cohort.readers.adni.tables import StudyTables
from alzfuse.cohort.readers.candidates import AGES, Candidates, Dated, anchors
from alzfuse.cohort.readers.download import Download
from alzfuse.cohort.readers.matching import DAYS_PER_YEAR, nearest, within
from alzfuse.tables.findings import Findings, Refusal

FAILED_PET = "failed ADNI's PET quality control"


def read_adni(download: Download) -> Candidates:
    """Read an ADNI download's visits, with their scans, diagnoses and plasma."""
    settings, findings = download.settings, download.findings
    tables = StudyTables(download)
    series = sorted(find_series(download), key=lambda each: (each.day, each.files))
    owners = {each: tables.subject(each.rid, each.ptid) for each in series}
    images = _read_images(download, tables, series)
    diagnoses = people = plasma = None
    with findings.attempt():
        diagnoses = adni_tables.read_diagnoses(tables)
    with findings.attempt():
        people = adni_tables.read_demographics(tables)
    with findings.attempt():
        plasma = read_plasma(tables, settings.plasma) if settings.plasma else None
    if diagnoses is None or people is None:
        raise Refusal("no cohort can be formed until DXSUM and PTDEMOG can be read")

    failed: set[tuple[str, float]] = set()
    if "pet" in images:
        with findings.attempt():
            failed = adni_tables.read_failed_scans(tables)
        if "pet" in settings.optional:
            images["pet"], failed = _passed(images["pet"], failed, download), set()
    anchor = _anchor_title(images, settings.optional)
    rows = anchors(images, _visits_with_plasma(diagnoses, plasma, download), settings)
    found = _visits(rows, anchor, diagnoses, tables.everyone())
    if anchor == "tau PET":
        scanned = {owners[each] for each in series if each.is_pet}
        readable = {owners[each] for each in series if each.is_pet and each.scan()}
        without = found.visits["subject"].where(found.visits["visit"].isna())
        found.unfit = {
            "PET only with another tracer or level": without.isin(readable),
            "PET only in a format that cannot be read": without.isin(scanned),
        } | found.unfit
    if images:
        found.add_scans(images, download, f"no T1 within {settings.windows.t1} days")
    _add_labels(found, diagnoses, download)
    _add_demographics(found, people, download)
    if plasma:
        matched = found.match("plasma", plasma[1], settings.windows.plasma)
        found.inputs = tuple(name for name in matched if name.startswith("plasma."))
        found.visits[list(found.inputs)] = matched[list(found.inputs)]
        found.visits["plasma_censored"] = matched["plasma_censored"].eq(True).astype(int)
        found.notes["plasma_assay"] = plasma[0]
        found.dated.append(
            Dated(plasma[1].drop(columns="plasma_censored"), settings.windows.plasma)
        )
    add_inputs(found, tables)
    if "pet" in images:
        _describe_pet(found, tables, failed)
    return found


def _anchor_title(kinds: Collection[str], optional: Collection[str]) -> str:
    """Name what a person must have to get a visit."""
    if not kinds or "t1" in optional:
        return "diagnosis"
    return "tau PET" if "pet" in kinds and "pet" not in optional else "T1"


def _passed(pets: pd.DataFrame, failed: set[tuple[str, float]], download: Download) -> pd.DataFrame:
    gone = pd.MultiIndex.from_frame(pets[["subject", "day"]]).isin(failed)
    for scan in pets["scan"][gone]:
        download.pass_over(scan.files, f"a scan that {FAILED_PET}")
    return pets[~gone]


def _describe_pet(found: Candidates, tables: StudyTables, failed: set[tuple[str, float]]) -> None:
    settings = tables.download.settings
    found.notes |= {"tracer": tracer_name(settings.tracer), "pet_level": settings.pet_level}
    with tables.download.findings.attempt():
        if (rows := adni_tables.read_berkeley(tables)) is not None:
            found.visits["berkeley_suvr"] = within(nearest(found.visits, rows), 0)["value"]
    days = pd.MultiIndex.from_frame(found.visits[["subject", "day"]])
    found.unfit[FAILED_PET] = pd.Series(days.isin(failed))


def warn_of_advisories(cohort: Cohort, findings: Findings) -> None:
    """Warn of people from a site about which ADNI is reported to have an advisory."""
    for subject in cohort.visits["subject"][cohort.visits["site"] == "381"].unique():
        findings.warn(
            "someone is from site 381, about which users report an ADNI advisory. Read ADNI's "
            "notices, and exclude anyone affected",
            subject,
        )


def _read_images(
    download: Download, tables: StudyTables, series: list[Series]
) -> dict[str, pd.DataFrame]:
    """For each of the study's scans: `subject, day, scan`, one per person and day."""
    chosen = {"t1": [each for each in series if each.is_t1]}
    pets = [each for each in series if each.is_pet]
    if names := download.wanted_pets(bool(pets)):
        listed = read_listings(download, series)
        chosen |= {n: choose_pet(_wanted_pet(download.for_pet(n), pets, listed)) for n in names}
    if not download.wants("t1", bool(series)):
        chosen = {}
    elif not chosen["t1"]:
        download.findings.problem(
            "no T1 was found. Download the MPRAGE and IR-FSPGR series, or set data.images to []"
        )
    else:
        chosen["t1"] = choose_t1(tables, chosen["t1"])
    images = {kind: _acquisitions(download, tables, found) for kind, found in chosen.items()}
    wanted = {each for found in chosen.values() for each in found}
    for each in series:
        if each not in wanted:
            usable = each.is_pet or each.is_t1
            why = "a kind of image that data.images omits" if usable else "MRI that is not a T1"
            download.pass_over(each.files, why)
    return images


def pet_kinds(pets: list[Series], listed: dict[int, str]) -> dict[Series, tuple[str, str]]:
    """Give each PET series its tracer and processing level. `listed` has tracers by image id."""
    return {
        each: (
            listed.get(each.image, UNNAMED) if each.tracer == UNNAMED else each.tracer,
            each.level,
        )
        for each in pets
    }


def _wanted_pet(download: Download, pets: list[Series], listed: dict[int, str]) -> list[Series]:
    wanted = tracer_name(download.settings.tracer), download.settings.pet_level
    kinds = pet_kinds(pets, listed)
    chosen = [each for each in pets if kinds[each] == wanted]
    days = {(each.ptid, each.day) for each in chosen}
    for each, (tracer, level) in kinds.items():
        if tracer != wanted[0]:
            download.pass_over_tracer(each.files, tracer)
        elif level != wanted[1]:
            download.pass_over(each.files, f"PET at another processing level ({level})")
            if chosen and (each.ptid, each.day) not in days:
                download.findings.warn(
                    f"a PET is not used, as it was not downloaded at the level {wanted[1]}",
                    f"{each.ptid}, {date.fromordinal(each.day)}",
                )
    if not chosen and pets and not any(each.scan() for each in pets):
        for each in pets:  # no other tracer or level would help
            download.findings.problem(_unreadable(each), each.files[0])
    elif not chosen:
        counts = Counter(
            f"{tracer} at {level}"
            if each.scan()
            else f"{each.unreadable_format}, which is not read"
            for each, (tracer, level) in kinds.items()
        )
        seen = ", ".join(f"{count} of {kind}" for kind, count in counts.most_common())
        download.findings.problem(
            f"no PET has the tracer {wanted[0]} and the level {wanted[1]}; found "
            f"{seen or 'none'}. {download.no_pet_remedy('tracer', 'pet_level')}"
        )
    return chosen


def _unreadable(series: Series) -> str:
    return (
        f"a scan is in {series.unreadable_format}, and only DICOM and NIfTI give a reliable "
        "orientation. Download its processed series in one of those, or exclude the person"
    )


def _acquisitions(download: Download, tables: StudyTables, series: list[Series]) -> pd.DataFrame:
    """Keep the first readable series of each person and day, as `subject, day, scan`."""
    scans = {}
    for each in sorted(series, key=lambda each: each.scan() is None):
        key = tables.subject(each.rid), each.day
        if key in scans:
            download.pass_over(each.files, "a further scan or copy of the same day")
        elif scan := each.scan():
            scans[key] = scan
            download.pass_over(sorted({*each.files} - {*scan.files}), "another format of a scan")
        else:
            download.account(each.files)
            download.findings.problem(_unreadable(each), each.files[0], key[0])
    rows = [(*key, scan) for key, scan in scans.items()]
    return pd.DataFrame(rows, columns=["subject", "day", "scan"])


def _visits_with_plasma(
    diagnoses: pd.DataFrame, plasma: tuple[str, pd.DataFrame] | None, download: Download
) -> pd.DataFrame:
    """Without images, a visit is a person's first diagnosis with plasma, or else their first."""
    gaps = nearest(diagnoses, plasma[1] if plasma else diagnoses)["gap"].abs()
    ranked = diagnoses.assign(without=~(gaps <= download.settings.windows.plasma))
    return ranked.sort_values(["without", "day"]).drop_duplicates("subject")


def _visits(
    anchors: pd.DataFrame, anchor: str, diagnoses: pd.DataFrame, everyone: set[str]
) -> Candidates:
    """A row per anchor, and one for each other person, under their first diagnosis."""
    dated = anchors[["subject", "day"]].astype({"day": float})
    dated["visit"] = [f"{name}_{date.fromordinal(int(day))}" for name, day in dated.to_numpy()]
    rest = pd.DataFrame({"subject": sorted(everyone - set(dated["subject"]))})
    rest["label"] = rest["subject"].map(diagnoses.groupby("subject")["label"].first())
    visits = pd.concat([dated, rest], ignore_index=True).astype(
        {"subject": object, "visit": object, "label": object}
    )
    visits["site"] = visits["subject"].map(lambda name: name[:3] if name[0].isdigit() else None)
    return Candidates(visits, diagnoses, {f"no {anchor}": visits["visit"].isna()})


def _add_labels(found: Candidates, diagnoses: pd.DataFrame, download: Download) -> None:
    window = download.settings.windows.diagnosis
    matched = found.match("diagnosis", diagnoses, window)
    found.visits["label"] = found.visits["label"].fillna(matched["label"])
    found.unfit[f"no diagnosis within {window} days"] = matched["label"].isna()
    if download.settings.other_dementia == "exclude":
        found.unfit["dementia of another cause"] = matched["other_cause"].eq(True)
        found.history = diagnoses[~diagnoses["other_cause"].astype(bool)]


def _add_demographics(found: Candidates, people: pd.DataFrame, download: Download) -> None:
    visits = found.visits
    visits["sex"] = visits["subject"].map(people["sex"])
    born = visits["subject"].map(people["born"])
    visits["age"] = ((visits["day"] - born) / DAYS_PER_YEAR).round(2)
    impossible = visits[(visits["age"] < AGES[0]) | (visits["age"] > AGES[1])]
    for subject, visit, age in impossible[["subject", "visit", "age"]].to_numpy():
        download.findings.problem(
            f"the age at a visit should be between {AGES[0]} and {AGES[1]}. Correct the date of "
            "birth in PTDEMOG, or exclude the person",
            f"{visit}: {age:.0f} years",
            subject,
        )
