"""What ADNI's tables offer to `data.inputs`: APOE4, education, cognitive scores and FreeSurfer."""

import re
from dataclasses import dataclass
from functools import cache

import pandas as pd

from alzfuse.cohort.names import is_pattern, names_input
from alzfuse.cohort.readers.adni.tables import MISSING_CODES, StudyTables, usable
from alzfuse.cohort.readers.candidates import Candidates
from alzfuse.core.errors import did_you_mean
from alzfuse.tables.findings import Refusal
from alzfuse.tables.table import Table


@dataclass(frozen=True)
class Measure:
    """The sum of `columns` in one of ADNI's tables. Each runs from 0 to `maximum`."""

    table: str
    columns: tuple[str, ...]
    maximum: float
    description: str


MEASURES = {
    "education": Measure("PTDEMOG", ("PTEDUCAT",), 30, "Years of education"),
    "apoe4": Measure("APOERES", ("GENOTYPE",), 2, "Number of APOE ε4 alleles"),
    "mmse": Measure("MMSE", ("MMSCORE",), 30, "Mini-Mental State Examination"),
    "cdr": Measure("CDR", ("CDGLOBAL",), 3, "Clinical Dementia Rating, global"),
    "cdrsb": Measure("CDR", ("CDRSB",), 18, "Clinical Dementia Rating, sum of boxes"),
    "adas11": Measure("ADAS", ("TOTSCORE",), 70, "ADAS-Cog, 11 items"),
    "adas13": Measure("ADAS", ("TOTAL13",), 85, "ADAS-Cog, 13 items"),
    "moca": Measure("MOCA", ("MOCA",), 31, "Montreal Cognitive Assessment"),
    "faq": Measure("FAQ", ("FAQTOTAL",), 30, "Functional Activities Questionnaire"),
    "gds": Measure("GDSCALE", ("GDTOTAL",), 15, "Geriatric Depression Scale"),
    "limmtotal": Measure("NEUROBAT", ("LIMMTOTAL",), 25, "Logical Memory, immediate recall"),
    "ldeltotal": Measure("NEUROBAT", ("LDELTOTAL",), 25, "Logical Memory, delayed recall"),
    "trabscor": Measure("NEUROBAT", ("TRABSCOR",), 1000, "Trail Making Test B, in seconds"),
    "ravlt_immediate": Measure(
        "NEUROBAT", tuple(f"AVTOT{trial}" for trial in range(1, 6)), 15, "RAVLT, trials 1 to 5"
    ),
}
DESCRIBING = ("cdr", "mmse")  # read whenever their tables are there
# Cross-sectional only: the longitudinal tables draw on each person's later scans.
UCSF, UCSF_TABLES = "ucsf.", ("UCSFFSX7", "UCSFFSX6", "UCSFFSX51", "UCSFFSX")


def add_inputs(found: Candidates, tables: StudyTables) -> None:
    """Add the measures that `data.inputs` names to the visits, and CDR and MMSE to describe."""
    download = tables.download
    patterns = [each for each in download.settings.inputs if not each.lower().startswith(UCSF)]
    asked: dict[str, Measure] = {}
    for pattern in patterns:
        with download.findings.attempt():
            asked |= _choose(pattern, tables)
    read_once = cache(tables.require)
    for name, measure in ({each: MEASURES[each] for each in DESCRIBING} | asked).items():
        with download.findings.attempt():
            if name in asked or tables.find(measure.table):
                _add(found, name, measure, read_once(measure.table), tables)
            if name in asked:
                found.inputs += (name,)
    if regions := [each for each in download.settings.inputs if each not in patterns]:
        with download.findings.attempt():
            _add_freesurfer(found, regions, tables)


def _choose(pattern: str, tables: StudyTables) -> dict[str, Measure]:
    """A measure can also be asked for by ADNI's name for its column, and then has that name."""
    name = pattern.lower()
    if is_pattern(pattern):
        chosen = {
            n: m for n, m in MEASURES.items() if names_input(name, n) and tables.find(m.table)
        }
    else:
        by_column = {m.columns[0].lower(): m for m in MEASURES.values() if len(m.columns) == 1}
        chosen = {n: m for n, m in (by_column | MEASURES).items() if n == name}
    if not chosen:
        raise Refusal(
            f"data.inputs: none of ADNI's downloaded tables has {pattern!r}: "
            f"{did_you_mean(name, [*MEASURES, f'{UCSF}*'])}. For other columns, use data.tables"
        )
    return chosen


def _add(found: Candidates, name: str, measure: Measure, table: Table, tables: StudyTables) -> None:
    settings = tables.download.settings
    if measure.table == "APOERES":
        found.visits[name] = found.visits["subject"].map(_read_apoe4(table))
        return
    declared = (
        settings.missing_codes.get(name, ()) if name in DESCRIBING else settings.codes_for(name)
    )
    codes = MISSING_CODES + declared
    parts = [table.numbers(column, 0, measure.maximum, codes) for column in measure.columns]
    values = pd.concat(parts, axis=1).sum(axis=1, skipna=False)
    if measure.table == "PTDEMOG":  # as with sex and birth, the earliest value counts
        rows = (
            tables.dated(table) if table.find("VISDATE") else pd.DataFrame({"day": 0}, table.rows)
        )
        rows = rows.assign(subject=table.people, value=values).sort_values(["day", "value"])
        found.visits[name] = found.visits["subject"].map(rows.groupby("subject")["value"].first())
    else:
        rows = usable(table, tables.dated(table).assign(**{name: values}), [name])
        found.add_dated(rows.sort_values(name), settings.windows.diagnosis)


def _read_apoe4(table: Table) -> pd.Series:
    """From `GENOTYPE`, such as 3/4, or from the two alleles of older files."""
    if table.require("GENOTYPE", "APGEN1") == "GENOTYPE":
        texts = table.text("GENOTYPE", MISSING_CODES).dropna()
        sound = texts.map(lambda text: bool(re.fullmatch(r"[eEε]?[234][/_ ]?[eEε]?[234]", text)))
        what = "GENOTYPE should look like 3/4. A spreadsheet makes that a date: download it again"
        table.complain(~sound.astype(bool), what, "GENOTYPE")
        counts = texts[sound.astype(bool)].map(lambda text: text.count("4")).astype(float)
    else:
        first, second = (table.numbers(f"APGEN{n}", 2, 4, MISSING_CODES) for n in (1, 2))
        counts = (first // 4 + second // 4).dropna()
    people = counts.groupby(table.people)
    table.complain(people.transform("nunique") > 1, "a person's APOE genotypes differ. Keep one")
    return people.first()


def _add_freesurfer(found: Candidates, patterns: list[str], tables: StudyTables) -> None:
    """From the newest version that was downloaded, since versions do not measure alike."""
    title = next(filter(tables.find, UCSF_TABLES), UCSF_TABLES[0])
    table = tables.require(title)
    if table.find("OVERALLQC"):
        failed = table.cells("OVERALLQC").map(str.casefold).isin(["fail", "hippocampus only"])
        table.pass_over(failed, "a FreeSurfer run that failed UCSF's quality control")
        table.keep(~failed)
    codes = {
        f"{UCSF}{h.lower()}": h for h in table.headers if re.fullmatch(r"(?i)ST\d+[A-Z]{2}", h)
    }
    values: dict[str, pd.Series] = {}
    for pattern in patterns:
        if not (names := [name for name in codes if names_input(pattern, name)]):
            raise Refusal(
                f"data.inputs: {title} has no {pattern!r}: {did_you_mean(pattern, codes)}"
            )
        values |= {name: table.numbers(codes[name], 0, codes=MISSING_CODES) for name in names}
    columns = pd.DataFrame(values, table.rows).dropna(axis=1, how="all")
    rows = usable(table, tables.dated(table, "EXAMDATE").join(columns), list(columns))
    # A day can have several runs. The order must not decide among them.
    rows = rows.assign(gaps=rows.isna().sum(axis=1)).sort_values(["gaps", *columns])
    found.add_dated(rows.drop(columns="gaps"), tables.download.settings.windows.t1)
    found.inputs += tuple(columns)
    found.notes["freesurfer_table"] = title
