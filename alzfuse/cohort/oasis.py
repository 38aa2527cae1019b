"""OASIS-1 and OASIS-2: one T1 per session, labelled by that session's CDR."""

import re
from posixpath import basename

import pandas as pd

from alzfuse.cohort.candidates import AGES, SEXES, Candidates
from alzfuse.cohort.cohort import Scan
from alzfuse.cohort.download import Download
from alzfuse.cohort.findings import Refusal
from alzfuse.cohort.sheets import Row
from alzfuse.cohort.tables import Table, stack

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
INPUTS = ("educ", "ses", "etiv", "nwbv", "asf")
ID_COLUMNS = ("MRI ID", "ID", "SESSION ID")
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
    session = rf"OAS{download.settings.format[-1]}_\d{{4}}_MR\d"
    kind, scans = _find_scans(download, session)
    rows = _read_sessions(download, session)
    unlisted = pd.DataFrame({"visit": sorted(scans.keys() - set(rows["visit"]))}, dtype=object)
    visits = pd.concat([rows, unlisted], ignore_index=True)
    visits["subject"] = visits["visit"].map(lambda name: name[:9])
    visits["day"] = visits["visit"].map(lambda name: int(name[-1]))
    visits["label"] = visits["cdr"].map(CDR_CLASSES)
    unfit = {"not in the table": visits["visit"].isin(unlisted["visit"])}
    history = visits
    if download.settings.format == "oasis1":
        unfit = {"rescan of the same person": visits["day"] > 1} | unfit
        history = visits[visits["day"] == 1]
    unfit["no CDR"] = visits["cdr"].isna()
    if not download.wants("t1", bool(scans)):
        return Candidates(visits, history, unfit, inputs=INPUTS)
    unfit["no T1"] = ~visits["visit"].isin(scans)
    by_visit = {visit: {"t1": scan} for visit, scan in scans.items()}
    return Candidates(visits, history, unfit, by_visit, INPUTS, {"image_kind": kind})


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
                download.findings.problem(what, name, visit[:9])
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
    """Every table and per-session record. They must agree, and each may fill another's blanks."""
    title, pattern = TABLES[download.settings.format]
    names = [download.settings.table] if download.settings.table else download.tables(pattern)
    tables = [download.read(name, (*ID_COLUMNS, "M/F", "Age", "CDR")) for name in names]
    if records := {name: _read_record(download, name) for name in download.tables(session)}:
        tables.append(stack("the session records", records, download.findings))
    if not tables:
        raise Refusal(
            f"there is no {title} table. Download it from the OASIS site into the raw data's "
            "folder, or give its name as data.table"
        )
    rows = pd.concat([_sessions(table, session, download) for table in tables], ignore_index=True)
    places = rows.pop("place")
    for column in rows.columns.drop("visit"):
        values = rows[column].groupby(rows["visit"])
        if column in ("etiv", "nwbv", "asf"):  # sources round these differently
            differs = values.transform("max") > values.transform("min") * 1.005
        else:
            differs = values.transform("nunique") > 1
        for visit, where in places[differs].groupby(rows["visit"][differs]):
            download.findings.problem(
                f"sources disagree about a session's {column}. Remove or correct the wrong one",
                " and ".join(where),
                str(visit)[:9],
            )
    return rows.groupby("visit", as_index=False).first()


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
    table.people = visits.map(lambda name: name[:9])
    table.complain(visits.duplicated(keep=False), "a session has several rows. Keep one", column)
    return pd.DataFrame(
        {
            "visit": visits,
            "place": [table.place(row) for row in table.rows],
            "sex": table.choice("M/F", SEXES),
            "cdr": table.choice("CDR", {str(cdr): cdr for cdr in CDR_CLASSES}).astype(float),
        }
        | {name: table.numbers(name, *limits) for name, limits in RANGES.items()}
    )


def _read_record(download: Download, name: str) -> list[Row]:
    """A session's `KEY: value` lines, as a table of one row."""
    download.account([name])
    cells = dict.fromkeys(["M/F", "CDR", *map(str.upper, RANGES)], "")
    with (download.root / name).open(encoding="utf-8-sig", errors="replace") as file:
        for line in file.read(2**16).splitlines():
            key, _, value = line.partition(":")
            if cells.get(key.strip().upper()) == "":
                cells[key.strip().upper()] = value
    cells["ID"] = basename(name).rpartition(".")[0]
    return [(0, list(cells)), (0, list(cells.values()))]
