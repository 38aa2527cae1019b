"""OASIS-1 and OASIS-2: one T1 per session, labelled by that session's CDR."""

import math
import re
from collections.abc import Iterator
from posixpath import basename

import pandas as pd

from alzfuse.cohort.cohort import Scan
from alzfuse.cohort.names import names_input
from alzfuse.cohort.readers.candidates import AGES, SEXES, Candidates
from alzfuse.cohort.readers.download import Download
from alzfuse.cohort.readers.matching import FAR_APART
from alzfuse.core.errors import did_you_mean
from alzfuse.tables.findings import Findings, Refusal
from alzfuse.tables.sheets import Row
from alzfuse.tables.table import Table, stack
from alzfuse.tables.unfetched import refuse_unfetched

CDR_CLASSES = {0: "CN", 0.5: "VMD", 1: "AD", 2: "AD", 3: "AD"}
# Wide enough for any adult, yet a lost decimal point or a shifted column falls outside.
RANGES = {
    "age": AGES,
    "educ": (0, 30),
    "ses": (1, 5),
    "etiv": (700, 2600),
    "nwbv": (0.4, 1),
    "asf": (0.6, 2.6),
    "mmse": (0, 30),
}
# How far two sources may differ by rounding alone: a record has two decimals of ASF, a table three.
ROUNDING = {"etiv": 1, "nwbv": 0.005, "asf": 0.01}
INPUTS = ("educ", "ses", "etiv", "nwbv", "asf")
ID_COLUMNS = ("MRI ID", "ID", "SESSION ID")
RECORD_KEYS = ("M/F", "CDR", *map(str.upper, RANGES))
TABLES = {
    "oasis1": ("oasis_cross-sectional", r"(?!.*reliability)oasis.?cross.?sectional.*"),
    "oasis2": ("oasis_longitudinal", r"oasis.?longitudinal.*"),
}
# Each kind of image, the most processed first. A study uses one kind for everyone.
IMAGE_KINDS = (
    ("brain-masked T88", "oasis-t88-masked", r"_mpr_n\d+_anon_111_t88_masked_gfc"),
    ("T88", "oasis-t88", r"_mpr_n\d+_anon_111_t88_gfc"),
    ("SUBJ_111", "oasis-subj", r"_mpr_n\d+_anon_sbj_111"),
    ("RAW", "oasis-raw", r"(?:_mpr-\d+_anon|/(?:RAW/)?mpr-\d+\.nifti)"),
)


def read_oasis(download: Download) -> Candidates:
    """Read the sessions and T1 scans of an OASIS-1 or OASIS-2 download."""
    session = rf"OAS{download.settings.format[-1]}_\d{{4}}_MR\d"
    kind, scans = _find_scans(download, session)
    rows = _read_sessions(download, session)
    unlisted = pd.DataFrame({"visit": sorted(scans.keys() - set(rows["visit"]))}, dtype=object)
    visits = pd.concat([rows, unlisted], ignore_index=True)
    visits["subject"] = visits["visit"].map(_subject)
    visits["label"] = visits["cdr"].map(CDR_CLASSES)
    number, delay = visits["visit"].map(lambda name: int(name[-1])), visits.pop("delay")
    timed = delay.notna().groupby(visits["subject"]).transform("all").astype(bool)
    visits["day"] = delay.where(timed, number * FAR_APART).astype(float)
    unfit = {"not in the table": visits["visit"].isin(unlisted["visit"])}
    history, inputs = visits, tuple(dict.fromkeys([*INPUTS, *_scores_asked(download)]))
    if download.settings.format == "oasis1":
        unfit = {"rescan of the same person": number > 1} | unfit
        history = visits[number == 1]
    unfit["no CDR"] = visits["cdr"].isna()
    if not download.wants("t1", bool(scans)):
        return Candidates(visits, history, unfit, inputs=inputs)
    if "t1" not in download.settings.optional:
        unfit["no T1"] = ~visits["visit"].isin(scans)
    by_visit = {visit: {"t1": scan} for visit, scan in scans.items()}
    return Candidates(visits, history, unfit, by_visit, inputs, {"image_kind": kind})


def _subject(session: str) -> str:
    """`OAS1_0001` of `OAS1_0001_MR1`."""
    return session.rpartition("_")[0]


def _scores_asked(download: Download) -> Iterator[str]:
    known = (*INPUTS, "mmse", "cdr")
    for pattern in download.settings.inputs:
        if not (names := [name for name in known if names_input(pattern, name)]):
            download.findings.problem(
                f"data.inputs: OASIS has no {pattern!r}: {did_you_mean(pattern, known)}. For "
                "other columns, use data.tables"
            )
        yield from names


def _find_scans(download: Download, session: str) -> tuple[str, dict[str, Scan]]:
    files = set(download.files)
    chosen: tuple[str, dict[str, Scan]] | None = None
    for kind, geometry, ending in IMAGE_KINDS:
        pattern = re.compile(rf"({session}){ending}(\.img|\.hdr|\.nii|\.nii\.gz)$")
        scans: dict[str, Scan] = {}
        for name in download.files:
            if not (match := pattern.search(name)):
                continue
            visit, stem, names = match[1], name.removesuffix(match[2]), [name]
            if match[2] in (".img", ".hdr"):
                names = [f"{stem}.hdr", f"{stem}.img"]
            if chosen:
                download.pass_over(names, f"another kind of image than {chosen[0]}")
            elif not files.issuperset(names):
                what = "an image needs both its .hdr and its .img file. Unpack the disc again"
                download.findings.problem(what, name, _subject(visit))
            elif visit not in scans:
                # Whoever converted an image to NIfTI has settled its orientation in the header.
                how = geometry if len(names) == 2 else "header"
                scans[visit] = Scan.model_validate({"files": names, "geometry": how})
            elif name not in scans[visit].files:
                download.pass_over(names, "a further scan or copy of the same session")
        if scans:
            chosen = kind, scans
    return chosen or ("", {})


def _read_sessions(download: Download, session: str) -> pd.DataFrame:
    """A row per session: from the tables, or else from its own record."""
    title, pattern = TABLES[download.settings.format]
    names = [download.settings.table] if download.settings.table else download.tables(pattern)
    if not names and not download.tables(session):
        raise Refusal(
            f"there is no {title} table. Download it from the OASIS site into the raw data's "
            "folder, or give its name as data.table"
        )
    findings = download.findings
    if not names:
        return _read_records(download, session, findings).reset_index().drop(columns="place")
    listed = _read_tables(download, session, names)
    faults = Findings()
    recorded = _read_records(download, session, faults)
    for fault in faults.problems:
        findings.warn(f"in a session's record: {fault.what}", fault.where)
    for what, where, _ in _disagreements(listed, recorded, blanks_agree=False):
        findings.warn(f"a session's record gives another {what} than the table, which wins", where)
    unlisted = recorded.drop(listed.index, errors="ignore")
    for place in unlisted["place"]:
        findings.warn("a session is not in the table, so its record is used", place)
    return pd.concat([listed, unlisted]).reset_index().drop(columns="place")


def _read_tables(download: Download, session: str, names: list[str]) -> pd.DataFrame:
    """Neither of two tables outranks the other, so they must agree. Each may fill a blank."""
    expected = (*ID_COLUMNS, "M/F", "Age", "CDR")
    rows, *others = (_sessions(download.read(name, expected), session, download) for name in names)
    for other in others:
        for what, where, subject in _disagreements(rows, other, blanks_agree=True):
            remedy = "Remove or correct the wrong one"
            download.findings.problem(
                f"tables disagree on a session's {what}. {remedy}", where, subject
            )
        rows = pd.concat([rows, other]).groupby("visit").first()
    return rows


def _disagreements(
    first: pd.DataFrame, second: pd.DataFrame, blanks_agree: bool
) -> Iterator[tuple[str, str, str]]:
    """The column, both places and the person, wherever a session's two rows truly differ."""
    first, second = first.align(second, join="inner", axis=0)
    for column in first.columns.drop("place"):
        if column in ROUNDING:
            agree = (first[column] - second[column]).abs().round(6) <= ROUNDING[column]
        else:
            agree = first[column] == second[column]
        agree |= second[column].isna() | (first[column].isna() & blanks_agree)
        for visit in first.index[~agree]:
            yield column, f"{first['place'][visit]} and {second['place'][visit]}", _subject(visit)


def _sessions(table: Table, session: str, download: Download) -> pd.DataFrame:
    table.require_each([ID_COLUMNS, *([name] for name in ("M/F", "CDR", *RANGES))])
    column = table.require(*ID_COLUMNS)
    visits = table.cells(column).map(str.upper)
    sound = visits.map(lambda name: bool(re.fullmatch(session, name))).astype(bool)
    example = f"OAS{download.settings.format[-1]}_0000_MR1"
    table.complain(
        ~sound, f"{column} should look like {example}. Correct or delete the row", column
    )
    table.keep(sound)
    visits = visits[sound]
    table.people = visits.map(_subject)
    table.complain(visits.duplicated(keep=False), "a session has several rows. Keep one", column)
    codes = download.settings.missing_codes
    rows = pd.DataFrame(
        {
            "visit": visits,
            "place": [table.place(row) for row in table.rows],
            "sex": table.choice("M/F", SEXES),
            "cdr": table.choice("CDR", {str(c): c for c in CDR_CLASSES}, codes.get("cdr", ())),
        }
    ).astype({"visit": object, "cdr": float})
    for name, limits in RANGES.items():
        missing = download.settings.codes_for(name) if name in INPUTS else codes.get(name, ())
        rows[name] = table.numbers(name, *limits, missing)
    rows["delay"] = table.numbers("MR Delay", 0, 36_500) if table.find("MR Delay") else math.nan
    return rows.groupby("visit").first()


def _read_records(download: Download, session: str, findings: Findings) -> pd.DataFrame:
    """A disc that was unpacked twice holds each record twice."""
    records = {"": [(0, ["ID", *RECORD_KEYS])]}
    for name in {basename(name): name for name in download.tables(session)}.values():
        with findings.attempt():
            records[name] = _read_record(download, name)
    return _sessions(stack("the session records", records, findings), session, download)


def _read_record(download: Download, name: str) -> list[Row]:
    """A session's `KEY: value` lines, as a table of one row."""
    download.account([name])
    refuse_unfetched(download.root / name, name)
    cells = dict.fromkeys(RECORD_KEYS, "")
    with (download.root / name).open(encoding="utf-8-sig", errors="replace") as file:
        for line in file.read(2**16).splitlines():
            key, _, value = line.partition(":")
            if cells.get(key.strip().upper()) == "":
                cells[key.strip().upper()] = value
    cells["ID"] = basename(name).rpartition(".")[0]
    return [(0, list(cells)), (0, list(cells.values()))]
