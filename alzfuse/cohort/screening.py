"""Values of an input that are no measurement in its unit: missing-value codes and mixed units.

Only the values' distribution can show them, so each test asks for far more than skew gives.
"""

import numpy as np
import pandas as pd

from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.names import names_input
from alzfuse.cohort.settings import ASSAYS, DataSettings
from alzfuse.core.robust import SD_PER_MAD
from alzfuse.tables.findings import Findings

# Codes such as 99 and 999.9, with which surveys and NACC write "unknown", "not done" and "refused".
CODES = frozenset(
    [int(digit * length) for digit in "6789" for length in range(2, 9)]
    + [int("9" * length + digit) for digit in "5678" for length in range(1, 5)]
    + [float(f"{'9' * length}.{tail}") for length in range(2, 6) for tail in ("9", "99")]
)
MIN_VALUES = 10  # distinct ones, to tell a distribution's shape
MIN_SITE_PEOPLE = 5
# Units differ by ten at least. This leaves room for the spread of small groups.
MIN_UNIT_FACTOR = 6
MIN_NINES_PAST_A_SCALE = 9  # times the levels skipped: three after 1 to 5, nine after 1 to 7
FEW = 2  # so many values may be outliers; more are a group


def screen_inputs(cohort: Cohort, settings: DataSettings, findings: Findings) -> None:
    """Report input values that look like missing-value codes, or like another unit."""
    visits = cohort.visits.set_index("visit")
    facts = cohort.description
    _check_declared((*facts.inputs, *facts.levels), settings, findings)
    for name in facts.inputs:
        # ADNI's own measures, and CDR and MMSE, were read within their known ranges.
        of_adni = settings.format == "adni" and name.partition(".")[0] not in (
            "plasma",
            *settings.tables,
        )
        vetted = of_adni or name in ("cdr", "mmse") or facts.written_as(name) != name
        if not vetted and not any(names_input(pattern, name) for pattern in settings.real_values):
            _screen(
                name, visits.loc[visits[name].notna(), [name, "subject", "label", "site"]], findings
            )


def _screen(name: str, visits: pd.DataFrame, findings: Findings) -> None:
    values = visits[name].astype(float)
    coded = values.index[values.isin(missing_value_codes(values))]
    rest = values.drop(coded)
    # A signed measure has no scale to compare by.
    logs = np.log(rest[(rest > 0) & (rest.min() >= 0)])
    apart = other_unit(logs)
    if apart.empty and name.startswith("plasma."):  # other measures can differ so by site
        apart = other_unit_at_a_site(logs, visits.loc[logs.index])
    table = name.partition(".")[0] if "." in name.removeprefix("plasma.") else ""
    limits = f", or give data.tables.{table}.range" if table else ""
    real = f"If they are true, set data.real_values: [{name}]"
    code = (
        f"{name} has values that look like a code for missing data. If they are, list the code, "
        f"as in data.missing_codes: {{{name}: [999]}}. {real}"
    )
    unit = (
        f"{name} has values that are many times larger or smaller than the rest, as in another "
        f"unit. Convert or empty them{limits}. {real}"
    )
    for rows, what in ((coded, code), (apart, unit)):
        found, others = values[rows], values.drop(rows)
        usual = others.median()
        # Real tables have a failed measurement or two near zero, and they move a model little.
        floor = usual / 300 if others.min() > usual / 20 else 0
        slight = len(rows) <= FEW and (found.eq(0) | found.between(floor, usual)).all()
        report, where = findings.warn if slight else findings.problem, ""
        if slight and table:  # one warning, since a failed scan spoils its whole row
            where = f"{name} of "
            what = (
                f"data.tables.{table} has values near zero, as from a failed measurement. Empty "
                "them or give the table a range. If they are true, list them in data.real_values"
            )
        for visit, value in found.items():
            report(what, f"{where}{visit}: {value:g}, against a median of {usual:.3g}")


def _check_declared(inputs: tuple[str, ...], settings: DataSettings, findings: Findings) -> None:
    known = set(inputs)
    if settings.format == "adni":  # a ratio may be computed from markers that are no input
        known |= {f"plasma.{marker}" for _, markers in ASSAYS.values() for marker in markers}
    declared = {
        "missing_codes": settings.missing_codes.keys() - {"age", "cdr", "mmse"},
        "real_values": settings.real_values,
    }
    for key, patterns in declared.items():
        for pattern in sorted(patterns):
            if not any(names_input(pattern, name) for name in known):
                findings.problem(
                    f"data.{key}: {pattern!r} names no input. Correct it; the study has "
                    f"{', '.join(inputs) or 'none'}"
                )


def missing_value_codes(values: pd.Series) -> list[float]:
    """Find the usual missing-value codes that do not fit in with the other values."""
    counts = values.value_counts().sort_index()
    negative = _negative_codes(counts.index)
    counts = counts.drop(negative)
    usual = counts.index.map(abs).isin(CODES) | ((counts.index == 9) & (counts > 1))
    if len(counts) > MIN_VALUES:
        usual |= counts.index == 0
    rest = counts[~usual]
    if len(rest) < 2:
        return negative
    low, high = rest.index[[0, -1]]
    return negative + [
        code
        for code, count in counts[usual].items()
        if max(code - high, low - code) > (high - low) / (1 if code else 2)
        or _is_spike(code, count, rest)
        or (code == 9 and _is_past_a_scale(count, rest.index))
    ]


def _negative_codes(distinct: pd.Index) -> list[float]:
    """Find codes such as -4 in a measure that is otherwise never negative, unlike a signed one."""
    negative = [value for value in distinct if value < 0]
    coded = all(value in range(-9, 0) or -value in CODES for value in negative)
    signed = {-2, -1, 0} <= set(distinct) or distinct.min() == -distinct.max()
    return negative if coded and not signed and len(negative) <= 3 <= len(distinct) else []


def _is_spike(code: float, count: int, rest: pd.Series) -> bool:
    """Whether a code such as 99 is far more frequent than its neighbours, as in GFAP's range."""
    at = rest.index.searchsorted(code)
    nearby = rest.iloc[max(0, at - 10) : at + 10]
    nines = abs(code) > 9 and set(f"{abs(code):.10g}") <= set("9.")
    beyond = at in (0, len(rest))
    return nines and len(rest) >= MIN_VALUES and count > (2 if beyond else 4) * nearby.max()


def _is_past_a_scale(nines: int, levels: pd.Index) -> bool:
    """Whether 9 is too frequent to be a true value past a gap, as after a scale of 1 to 5."""
    skipped = (9 - levels[-1]) / np.diff(levels).max() - 1
    return bool((levels % 1 == 0).all() and nines * skipped >= MIN_NINES_PAST_A_SCALE)


def other_unit(logs: pd.Series) -> pd.Index:
    """Find the smaller of two groups of log values that lie a unit's factor apart, if any."""
    distinct = np.unique(logs)
    if len(distinct) < MIN_VALUES:
        return logs.index[:0]
    valley = _otsu_split(distinct)
    for at in (np.diff(distinct).argmax() + 1, valley):
        below, above = distinct[:at], distinct[at:]
        distance, gap = np.median(above) - np.median(below), above[0] - below[-1]
        spread = _spread(np.r_[below - np.median(below), above - np.median(above)])
        fewer = min(len(below), len(above))
        # Values near zero lie far apart on a log scale, and a small sample hides its spread.
        spreads = (3 if len(below) > FEW else 4.5) + 60 / len(distinct)
        across_a_gap = gap > max(np.log(3 if fewer > FEW else 5), spreads * spread)
        # The tails of two large groups meet, even a thousandfold apart.
        far = distance > max(np.log(50), (4.2 + 30 / len(distinct)) * spread)
        two_humps = at == valley and fewer >= 5 and far
        if distance > np.log(MIN_UNIT_FACTOR) and (across_a_gap or two_humps):
            higher = logs >= above[0]
            return logs.index[higher if higher.mean() <= 0.5 else ~higher]
    return logs.index[:0]


def other_unit_at_a_site(logs: pd.Series, visits: pd.DataFrame) -> pd.Index:
    """Find a site whose log values lie a unit's factor from its classes' at other sites."""
    sites, labels, shifted = visits["site"], visits["label"], {}
    spread = _spread(logs - logs.groupby([sites, labels]).transform("median"))
    # A first sieve: even a site that is half of the cohort stands out from the whole.
    offsets = (logs - logs.groupby(labels).transform("median")).groupby(sites).median()
    for site in offsets.index[offsets.abs() > np.log(MIN_UNIT_FACTOR) / 3]:
        own = logs[sites == site]
        others = logs[sites != site].groupby(labels).agg(["median", "size"])
        expected = labels[own.index].map(others["median"][others["size"] >= MIN_SITE_PEOPLE])
        shifts = (own - expected).dropna().groupby(visits["subject"]).first()
        if len(shifts) >= MIN_SITE_PEOPLE:
            standard_error = 1.25 * spread * np.sqrt(1 / len(shifts) + 1 / (len(logs) - len(own)))
            if abs(shifts.median()) > max(np.log(MIN_UNIT_FACTOR), 5 * standard_error):
                shifted[site] = len(own)
    return logs.index[sites == min(shifted, key=shifted.__getitem__)] if shifted else logs.index[:0]


def _otsu_split(ordered: np.ndarray) -> int:
    """Where to cut sorted values for the most variance between the two parts."""
    sizes = np.arange(1, len(ordered))
    sums = np.cumsum(ordered - ordered.mean())[:-1]
    return int(np.argmax(sums**2 / (sizes * sizes[::-1]))) + 1


def _spread(deviations: np.ndarray | pd.Series) -> float:
    """A standard deviation that outliers do not inflate."""
    return SD_PER_MAD * float(pd.Series(deviations).abs().median())
