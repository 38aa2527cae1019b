"""A manuscript's Table 1."""

from collections.abc import Mapping, Sequence
from decimal import Decimal

from alzfuse.cohort.sources import title
from alzfuse.evaluation.rounding import MIN_PEOPLE
from alzfuse.report.results import Results
from alzfuse.report.table import ReportTable
from alzfuse.report.words import MISSING, capital, spread

# By input, its name and unit.
EVERYWHERE = {
    "age": ("Age", "years"),
    "sex": ("Sex", ""),
    "cdr": ("CDR", ""),
    "mmse": ("MMSE", "points of 30"),
    "meta_temporal_suvr": ("Meta-temporal SUVR", "ratio"),
}
OASIS = {
    "educ": ("Education", ""),
    "ses": ("Socioeconomic status", ""),
    "etiv": ("Intracranial volume (eTIV)", "ml"),
    "nwbv": ("Whole-brain volume (nWBV)", "share of eTIV"),
    "asf": ("Atlas scaling factor", "ratio"),
}
ADNI = {
    "education": ("Education", "years"),
    "apoe4": ("APOE ε4 alleles", ""),
    "cdrsb": ("CDR sum of boxes", "points of 18"),
    "adas11": ("ADAS-Cog 11", "points of 70"),
    "adas13": ("ADAS-Cog 13", "points of 85"),
    "moca": ("MoCA", "points of 30"),
    "faq": ("FAQ", "points of 30"),
    "gds": ("GDS", "points of 15"),
    "trabscor": ("Trail Making Test B", "s"),
}
MARKERS = {
    "ptau217": ("p-tau217", "pg/mL"),
    "ab42": ("Aβ42", "pg/mL"),
    "ab40": ("Aβ40", "pg/mL"),
    "nfl": ("NfL", "pg/mL"),
    "gfap": ("GFAP", "pg/mL"),
    "ab42_ab40": ("Aβ42/Aβ40", "ratio"),
    "ptau217_ab42": ("p-tau217/Aβ42", "ratio"),
}
ASSAYS_IN_PG_PER_ML = ("upenn", "c2n", "janssen")


def cohort(results: Results) -> ReportTable:
    """Tabulate the cohort's demographics and measures by class."""
    found, columns = results["cohort"], [*results["classes"], "All people"]
    sizes, blank, rows = found["counts"]["people"], [""] * len(columns), []

    def add(label: str, cells: Sequence[str], tested: str = "", missing: int | None = None) -> None:
        last = {"Missing": "" if missing is None else str(missing)}
        last["p"] = _p_value(found["p"][tested]) if tested in found["p"] else ""
        rows.append({"Variable": label, **dict(zip(columns, cells, strict=True)), **last})

    def shares(counts: Sequence[int], of: Sequence[int] = sizes) -> list[str]:
        return [f"{n} ({n / max(total, 1):.0%})" for n, total in zip(counts, of, strict=True)]

    add("People", list(map(str, sizes)))
    for name, counts in list(found["counts"].items())[1:]:
        add(capital(name), shares(counts), name)
    for kind, classes in results.cohort.get("with_scan", {}).items():
        add(f"With {title(kind)}", shares([*classes.values(), sum(classes.values())]))
    for name, spreads in found["measures"].items():
        missing = results["people"] - spreads[-1]["people"]
        add(", ".join(filter(None, _name(results, name))), [*map(_spread, spreads)], name, missing)
    for name, levels in found["categories"].items():
        known = [sum(each) for each in zip(*levels.values(), strict=True)]
        add(_name(results, name)[0], blank, name, results["people"] - known[-1])
        for level, counts in levels.items():
            add(f"{_name(results, name)[0]}: {level}", shares(counts, known))
    if results["sites"]:
        add("Sites", [*blank[1:], str(results["sites"]["count"])], "site")
    shown = {*found["measures"], *found["categories"]} if results.cohort else set()
    unread = [
        n.upper() for n in ("cdr", "mmse") if n in shown and n not in results.cohort["inputs"]
    ]
    return ReportTable(
        "cohort",
        "The cohort (Table 1)",
        f"People (percent of those with a value), or mean ± SD. A mean needs {MIN_PEOPLE} people, "
        "and is rounded to hide any one of them. p asks whether the classes differ, by the "
        "Kruskal-Wallis or chi-squared test, with no correction for multiple comparisons."
        + f" No model reads {' or '.join(unread)}."
        * bool(unread),
        rows,
    )


def _name(results: Results, name: str) -> tuple[str, str]:
    """An input's name and unit. A marker's unit is known only for ADNI's usual assays."""
    source, marker = results.cohort.get("format", ""), name.removeprefix("plasma.")
    known = EVERYWHERE | (OASIS if "oasis" in source else ADNI if source == "adni" else {})
    label, unit = known.get(name, (name, ""))
    if marker != name:
        label, unit = MARKERS.get(marker, (marker, ""))
        assay = results.cohort.get("notes", {}).get("plasma_assay")
        label, unit = f"Plasma {label}", unit * (unit == "ratio" or assay in ASSAYS_IN_PG_PER_ML)
    return label, results["settings"]["units"].get(name, unit)


def _spread(figures: Mapping[str, float | None]) -> str:
    """With the digits that rounding has left, and no more."""
    step = Decimal(f"{figures['step'] or figures['mean'] or 1:g}")
    return spread(figures["mean"], figures["sd"], max(0, -int(step.as_tuple().exponent)))


def _p_value(p: float | None) -> str:
    return MISSING if p is None else "<0.001" if p < 0.001 else f"{p:.{2 + (p < 0.01)}f}"
