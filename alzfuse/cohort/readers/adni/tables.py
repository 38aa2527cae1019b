"""ADNI's study tables. Rows are joined by RID and date, since visit codes change with the phase."""

import re
from datetime import date
from functools import cache

import pandas as pd

from alzfuse.cohort.pet.tracers import known_tracer, tracer_name
from alzfuse.cohort.readers.adni.images import PTID, rid_of
from alzfuse.cohort.readers.candidates import SEXES
from alzfuse.cohort.readers.download import Download
from alzfuse.tables.findings import Refusal
from alzfuse.tables.table import Table
from alzfuse.tables.values import date_readings, number_readings

MISSING_CODES = (-1, -4, -5)
DIAGNOSES = {
    "1": "CN",
    "2": "MCI",
    "3": "AD",
    "CN": "CN",
    "MCI": "MCI",
    "Dementia": "AD",
    "AD": "AD",
}
CHANGES = {
    str(code): label
    for label, codes in (("CN", (1, 7, 9)), ("MCI", (2, 4, 8)), ("AD", (3, 5, 6)))
    for code in codes
}
CODINGS = {"DIAGNOSIS": DIAGNOSES, "DXCURREN": DIAGNOSES, "DXCHANGE": CHANGES}
# The archive's files hold the codes, and the ADNIMERGE2 package the words.
YES_NO = dict.fromkeys(["1", "Yes", "TRUE"], True) | dict.fromkeys(["0", "No", "FALSE"], False)
_DATES = ("EXAMDATE", "VISDATE", "SCANDATE")
# After a table's name come dates, or whatever a browser or a user added.
_NAME = r"(?:All_Subjects_)?{}(?:[_ (-].*)?"


class StudyTables:
    """Opens tables, and gives each RID one subject name: the first PTID seen for it."""

    def __init__(self, download: Download) -> None:
        self.download = download
        self._names: dict[int, str] = {}

    def subject(self, rid: int, ptid: str = "") -> str:
        """Return the subject name of a RID, and remember it if it is new."""
        return self._names.setdefault(rid, ptid or f"RID_{rid:04}")

    def everyone(self) -> set[str]:
        """Return all subjects seen so far."""
        return set(self._names.values())

    def find(self, title: str) -> str | None:
        """Find the file of a table such as `DXSUM`, or None."""
        return self.download.one_table(_NAME.format(re.escape(title)), title)

    def open(self, title: str) -> Table | None:
        """Read a table by its title, or return None if it is absent."""
        name = self.find(title)
        return self.read(name) if name else None

    def require(self, title: str) -> Table:
        """Read a table by its title, and refuse a download that lacks it."""
        if (table := self.open(title)) is None:
            raise Refusal(
                f"the table {title} is missing. Download it from the archive's study files into "
                "the raw data's folder, under its own name"
            )
        return table

    def read(self, name: str, rows: dict[str, str] | None = None) -> Table:
        """Read a file, keeping the `rows` that have these values, and set its `people`."""
        table = self.download.read(name, ("RID", "PTID", "VISCODE", "VISCODE2", *_DATES))
        for column, value in (rows or {}).items():
            table.keep(table.cells(column).map(str.casefold) == value.casefold())
        table.require("RID", "PTID")
        rids = pd.Series(float("nan"), table.rows)
        ptids = pd.Series("", table.rows, dtype=object)
        if table.find("PTID"):
            texts = table.text("PTID", MISSING_CODES).fillna("").map(str.upper)
            ptids = texts.map(lambda text: text if re.fullmatch(PTID, text) else "")
            table.complain(ptids != texts, "PTID should look like 000_S_0000. Correct it", "PTID")
            rids = ptids.map(lambda ptid: rid_of(ptid) if ptid else None).astype(float)
        if table.find("RID"):
            stated = table.numbers("RID", 0, 999_999, MISSING_CODES, whole=True)
            differs = (stated - rids).abs() > 0
            table.complain(differs, "RID and PTID name different people. Correct one", "RID")
            rids = rids.fillna(stated)
        table.complain(rids.isna(), "the row has no RID or PTID. Fill one in, or delete the row")
        table.keep(rids.notna())
        pairs = zip(rids.dropna(), ptids[rids.notna()], strict=True)
        names = [self.subject(int(rid), ptid) for rid, ptid in pairs]
        table.people = pd.Series(names, table.rows, dtype=object)
        return table

    def dated(self, table: Table, *date_columns: str) -> pd.DataFrame:
        """Read each row's `subject` and `day`."""
        column = table.require(*(date_columns or _DATES))
        days = table.days(column, self.download.settings.date_order, MISSING_CODES)
        return pd.DataFrame({"subject": table.people, "day": days}, table.rows)


def usable(table: Table, rows: pd.DataFrame, values: list[str], hint: str = "") -> pd.DataFrame:
    """Keep the rows with a date and a value, and report the others."""
    empty, undated = rows[values].isna().all(axis=1), rows["day"].isna()
    table.pass_over(empty, "a row without a value that the study reads")
    table.warn(undated & ~empty, f"a row has no date, so it is not used{hint}")
    return rows[~empty & ~undated]


def read_diagnoses(tables: StudyTables) -> pd.DataFrame:
    """Read DXSUM as `subject, day, label, other_cause`. Old files have a column per phase."""
    table = tables.require("DXSUM")
    table.require(*CODINGS)
    rows = tables.dated(table)
    coded = pd.DataFrame(
        {
            column: table.choice(column, coding, MISSING_CODES)
            for column, coding in CODINGS.items()
            if table.find(column)
        }
    )
    rows["label"] = coded.bfill(axis=1).iloc[:, 0]
    table.complain(
        coded.where(coded.notna(), rows["label"], axis=0).ne(rows["label"], axis=0).any(axis=1)
        & rows["label"].notna(),
        "the row's diagnosis columns disagree. Correct one",
    )
    rows["other_cause"] = _other_cause(table) & (rows["label"] == "AD")
    if rows["day"].isna().any():
        rows["day"] = rows["day"].fillna(_registry_days(tables, table))
    rows = usable(table, rows, ["label"], ". The REGISTRY table can supply a diagnosis's date")
    days = rows.groupby(["subject", "day"])
    table.complain(
        days["label"].transform("nunique") > 1,
        "one person has different diagnoses on one day. Delete a row, or exclude the person",
    )
    return days.agg({"label": "first", "other_cause": "max"}).reset_index()


def _other_cause(table: Table) -> pd.Series:
    """Dementia that is not Alzheimer's: by DXDDUE, or in ADNI1 by DXOTHDEM without DXAD."""

    def says(column: str, pattern: str) -> pd.Series:
        if not table.find(column):
            return pd.Series(False, table.rows)
        return table.cells(column).str.match(pattern, case=False).astype(bool)

    yes = r"1\b|yes|true"
    alzheimers = says("DXAD", yes) | says("DXDDUE", r"1\b|.*due to alzheimer")
    return says("DXDDUE", r"2\b|.*other") | (says("DXOTHDEM", yes) & ~alzheimers)


def _registry_days(tables: StudyTables, table: Table) -> pd.Series:
    registry = tables.open("REGISTRY") if table.find("VISCODE") else None
    if registry is None:
        return pd.Series(dtype=float)
    visits = tables.dated(registry).assign(code=registry.text("VISCODE").str.lower()).dropna()
    # A code that two phases share does not say which visit is meant.
    visits = visits.drop_duplicates().drop_duplicates(["subject", "code"], keep=False)
    wanted = pd.DataFrame({"subject": table.people, "code": table.cells("VISCODE").str.lower()})
    return wanted.join(visits.set_index(["subject", "code"]), on=["subject", "code"])["day"]


def read_demographics(tables: StudyTables) -> pd.DataFrame:
    """Read `sex` and the day `born` by subject: each person's earliest valid value."""
    table = tables.require("PTDEMOG")
    table.require("PTDOB", "PTDOBYY")
    rows = pd.DataFrame({"subject": table.people}, table.rows)
    rows["sex"] = table.choice("PTGENDER", {"1": "M", "2": "F"} | SEXES, MISSING_CODES)
    blank = pd.Series(None, table.rows, dtype=object)
    month, year = (
        table.text(column, MISSING_CODES) if table.find(column) else blank
        for column in ("PTDOB", "PTDOBYY")
    )
    born = [_birthday(*pair) for pair in zip(month.fillna(""), year.fillna(""), strict=True)]
    rows["born"] = pd.Series(born, table.rows, dtype=float)
    table.complain(
        rows["born"].isna() & (month.notna() | year.notna()),
        "the date of birth cannot be read. Write PTDOB as MM/YYYY, or PTDOBYY as YYYY",
        table.find("PTDOB", "PTDOBYY"),
    )
    # Sorting by value last makes the choice among undated rows independent of their order.
    rows["day"] = tables.dated(table)["day"] if table.find(*_DATES) else 0
    people = rows.sort_values(["day", "born", "sex"]).groupby("subject")
    spread = people["born"].max() - people["born"].min()
    for subject in spread.index[(people["sex"].nunique() > 1) | (spread > 200)]:
        tables.download.findings.warn(
            "a person's rows disagree on sex or date of birth; the earliest is used",
            f"{table.name}, {subject}",
        )
    return people[["sex", "born"]].first()


@cache  # a few hundred months of birth serve all rows
def _birthday(month_text: str, year_text: str) -> int | None:
    """The middle of the month of birth, or else of the year."""
    year = _birth_year(year_text)
    if day := _birth_month(month_text):
        return date(year or _in_past_century(day.year), day.month, 15).toordinal()
    return date(year, 7, 1).toordinal() if year else None


def _birth_month(text: str) -> date | None:
    """A day in the month that is written as `03/1945`, `Mar-45`, `1945-03` or a full date."""
    if day := date_readings(f"15/{text}").get("day-first"):
        return day
    for full in (f"{text}-15", text):
        days = set(date_readings(full).values())
        # ADNI gives no day of birth, so a spreadsheet's full date is the first of the month.
        if len(days) > 1:
            days = {day for day in days if day.day == 1}
        if len(days) == 1:
            return days.pop()
    return None


def _birth_year(text: str) -> int | None:
    if years := [value for value in number_readings(text).values() if 1800 <= value <= 2200]:
        return int(years[0])
    days = [day for day in date_readings(text).values() if (day.month, day.day) == (1, 1)]
    return _in_past_century(days[0].year) if days else None


def _in_past_century(year: int) -> int:
    """Nobody in ADNI was born after 1999: such a year is a two-digit one."""
    return year - 100 if 2000 <= year < 2069 else year


def read_berkeley(tables: StudyTables) -> pd.DataFrame | None:
    """Read UC Berkeley's meta-temporal SUVR for the study's tracer, as `subject, day, value`."""
    if (table := tables.open("UCBERKELEY_TAU_6MM")) is None:
        return None
    if table.find("TRACER"):
        tracers = table.cells("TRACER").map(tracer_name)
        unknown = tracers.map(known_tracer).isna()
        wanted = tracers == tracer_name(tables.download.settings.tracer)
        table.warn(unknown, "a row of UC Berkeley's table names no known tracer")
        table.pass_over(~wanted & ~unknown, "UC Berkeley's SUVR with another tracer")
        table.keep(wanted)
    if table.find("qc_flag"):
        # 2 is a pass, 1 a partial pass, 0 a failure, -1 not assessed and -2 not processable.
        failed = table.numbers("qc_flag", -2, 2, (-4,)).isin([0, -2])
        table.pass_over(failed, "an SUVR that failed UC Berkeley's own quality control")
        table.keep(~failed)
    rows = tables.dated(table, "SCANDATE")
    rows["value"] = table.numbers("META_TEMPORAL_SUVR", 0, 50, MISSING_CODES)
    rows["processed"] = tables.dated(table, table.find("PROCESSDATE") or "SCANDATE")["day"]
    newest = usable(table, rows, ["value"]).sort_values(["processed", "value"], ascending=False)
    return newest.drop(columns="processed")


def read_failed_scans(tables: StudyTables) -> set[tuple[str, float]]:
    """List the person and day of each tau scan that failed ADNI's QC and never passed.

    Older downloads have ADNI3's verdicts in a table of their own.
    """
    days: dict[bool, set[tuple[str, float]]] = {True: set(), False: set()}
    for title in ("TAUQC", "TAUQC3"):
        if (table := tables.open(title)) is not None:
            rows = tables.dated(table, "SCANDATE")
            verdicts = YES_NO | {"Pass": True, "Fail": False}
            rows["passed"] = table.choice("SCANQLTY", verdicts, MISSING_CODES)
            for subject, day, passed in usable(table, rows, ["passed"]).itertuples(index=False):
                days[passed].add((subject, day))
    return days[False] - days[True]
