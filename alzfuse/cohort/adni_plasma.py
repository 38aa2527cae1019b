"""One assay's plasma markers. Assays differ in scale, so one never fills another's gaps."""

import pandas as pd

from alzfuse.cohort.adni_tables import MISSING_CODES, StudyTables, settled
from alzfuse.cohort.findings import Refusal
from alzfuse.cohort.settings import ASSAYS, PlasmaSettings
from alzfuse.cohort.tables import Table
from alzfuse.core.errors import did_you_mean

RATIOS = {"ab42_ab40": ("ab42", "ab40"), "ptau217_ab42": ("ptau217", "ab42")}


def read_plasma(tables: StudyTables, settings: PlasmaSettings) -> tuple[str, pd.DataFrame] | None:
    """The assay, and `subject, day, plasma.<marker>..., plasma_censored`."""
    if (source := _choose(tables, settings)) is None:
        tables.download.findings.warn("no plasma table was found, so the study has no plasma")
        return None
    assay, name, columns = source
    markers = settings.markers or list(columns if settings.table else list(columns)[:3])
    for marker in markers:
        if marker not in columns:
            hint = did_you_mean(marker, columns)
            raise Refusal(f"data.plasma.markers: the assay {assay} has no {marker!r}: {hint}")
    table = tables.read(name, settings.rows)
    rows = tables.dated(table, settings.date)
    values = {f"plasma.{marker}": _marker(table, marker, columns) for marker in markers}
    if empty := [marker for marker, numbers in values.items() if numbers.isna().all()]:
        raise Refusal(f"no row has a value for {empty[0]}. Check data.plasma", name)
    if table.find("UNITS") and table.text("UNITS").dropna().map(str.casefold).nunique() > 1:
        raise Refusal("the rows mix units. Choose one with data.plasma.rows: {UNITS: ...}", name)
    limits = [
        table.cells(columns[marker]).str.startswith(tuple("<>≤≥"))
        for marker in markers
        if table.find(columns[marker])
    ]
    rows = rows.assign(**values, plasma_censored=pd.DataFrame(limits, columns=table.rows).any())
    return assay, settled(table, rows, list(values), "plasma values")


def _choose(
    tables: StudyTables, settings: PlasmaSettings
) -> tuple[str, str, dict[str, str]] | None:
    sources = {"other": (settings.table, settings.columns)} if settings.table else ASSAYS
    found = [
        (assay, name, columns)
        for assay, (title, columns) in sources.items()
        if settings.assay in (None, assay)
        and (name := title if title in tables.download.files else tables.find(title))
    ]
    if len(found) > 1:
        raise Refusal(
            "there are tables of two plasma assays, whose values cannot be mixed. "
            f"Set data.plasma.assay to {' or '.join(ASSAYS)}"
        )
    if not found and (settings.table or settings.assay or settings.markers):
        title = settings.table or ASSAYS[settings.assay or "upenn"][0]
        raise Refusal(f"the plasma table {title} is missing. Download it, or set data.plasma: null")
    return found[0] if found else None


def _marker(table: Table, marker: str, columns: dict[str, str]) -> pd.Series:
    parts = [columns.get(part, "") for part in RATIOS.get(marker, ())]
    if (
        parts
        and not table.find(columns[marker])
        and all(part and table.find(part) for part in parts)
    ):
        above, below = (_concentration(table, part) for part in parts)
        return above / below.where(below > 0)
    return _concentration(table, columns[marker])


def _concentration(table: Table, column: str) -> pd.Series:
    return table.numbers(column, 0, codes=MISSING_CODES, censored=True)
