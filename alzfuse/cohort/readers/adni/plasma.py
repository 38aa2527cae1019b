"""One assay's plasma markers. Assays differ in scale, so one never fills another's gaps."""

from collections.abc import Collection

import pandas as pd

from alzfuse.cohort.readers.adni.tables import MISSING_CODES, StudyTables, usable
from alzfuse.cohort.readers.inputs import read_input
from alzfuse.cohort.settings import ASSAYS, DataSettings, PlasmaSettings
from alzfuse.core.errors import did_you_mean
from alzfuse.tables.findings import Refusal
from alzfuse.tables.table import Table

RATIOS = {"ab42_ab40": ("ab42", "ab40"), "ptau217_ab42": ("ptau217", "ab42")}
# UPenn measures these on Quanterix for some samples, and on Fujirebio for others.
OTHER_PLATFORM = {"nfl": "nfl_fujirebio", "gfap": "gfap_fujirebio"}
OTHER_PLATFORM |= {other: marker for marker, other in OTHER_PLATFORM.items()}


def read_plasma(tables: StudyTables, settings: PlasmaSettings) -> tuple[str, pd.DataFrame] | None:
    """Read the assay's name and its rows: `subject, day, plasma.<marker>..., plasma_censored`."""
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
    data = tables.download.settings
    for marker in markers:
        _check_platform(table, marker, columns, markers)
    values = {f"plasma.{marker}": _marker(table, marker, columns, data) for marker in markers}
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
    rows = usable(table, rows, list(values))
    return assay, _one_per_day(table, rows, list(values), may_mix_tests=bool(settings.table))


def _one_per_day(
    table: Table, rows: pd.DataFrame, markers: list[str], may_mix_tests: bool
) -> pd.DataFrame:
    """A sample can be measured twice, so each marker is the mean of that day's values."""
    # Sorted, so that sums do not depend on the rows' order.
    days = rows.sort_values(markers).groupby(["subject", "day"])
    low, high = (days[markers].transform(how).sort_index() for how in ("min", "max"))
    if may_mix_tests and (high > 2 * low).any(axis=1).mean() > 0.25:
        raise Refusal(
            "many people have rows of one day with very different values, as in a table with a "
            "row per test. Choose one test with data.plasma.rows: {COLUMN: value}",
            table.name,
        )
    table.warn(
        (high > low).any(axis=1), "plasma rows of one person and day differ, and are averaged"
    )
    return days.agg(dict.fromkeys(markers, "mean") | {"plasma_censored": "max"}).reset_index()


def _check_platform(
    table: Table, marker: str, columns: dict[str, str], chosen: Collection[str]
) -> None:
    """Point out the samples that have this marker only from the other platform."""
    other = OTHER_PLATFORM.get(marker, "")
    if other in chosen or other not in columns:
        return

    def measured(column: str) -> pd.Series:
        if not table.find(column):
            return pd.Series(False, table.rows)
        return table.text(column, MISSING_CODES).notna()

    here, elsewhere = measured(columns[marker]), measured(columns[other])
    remedy = f"Their scales differ, so it is a marker of its own: {other} in data.plasma.markers"
    what = f"{marker} is {columns[marker]}, and there is only {columns[other]}. {remedy}"
    if elsewhere.any() and not here.any():
        raise Refusal(what, table.name)
    table.warn(elsewhere & ~here, f"in some rows, {what}")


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


def _marker(table: Table, marker: str, columns: dict[str, str], data: DataSettings) -> pd.Series:
    """From its own column, or else, for a ratio, from those of its parts."""

    def concentration(name: str) -> pd.Series:
        return read_input(table, columns[name], f"plasma.{name}", data, MISSING_CODES)

    parts = [part for part in RATIOS.get(marker, ()) if part in columns]
    if table.find(columns[marker]) or sum(bool(table.find(columns[p])) for p in parts) < 2:
        return concentration(marker)
    above, below = map(concentration, parts)
    return above / below.where(below > 0)
