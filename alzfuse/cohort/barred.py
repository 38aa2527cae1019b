"""What may not be an input, since it would give the target away. It is judged by names."""

import re
from collections.abc import Mapping

from alzfuse.cohort.names import names_input, slug
from alzfuse.cohort.pet.tracers import PATHOLOGY
from alzfuse.cohort.sources import is_scan, source_of, title
from alzfuse.cohort.target_settings import TargetSettings

_QUALIFIER = (
    r"(?:research|study|subject|patient|clinical|cognitive|disease|ad|bl|baseline|true|\d+)"
)
_DIAGNOSIS = re.compile(
    r"diagnos|dementia|(?:^|_)(?:dx|diag(?:_|\d|$))|dx(?:_|$)"
    # `group` is a label, and `age_group` or `social_class` is not.
    rf"|^(?:{_QUALIFIER}_?)*(?:label|group|class|stage)(?:_?(?:{_QUALIFIER}|code|id|name))*$"
    r"|(?:^|_)label(?:_|\d|$)"
)
# ADNI's criteria use MMSE, CDR and Logical Memory's delayed recall; PACC and ADNI-MEM hold those.
_SCORE = re.compile(
    r"mmse|mmscore|minimental|cdglobal|cdsob|sumbox|(?:^|_)cdr|cdr(?:_|$)"
    r"|ldel|logicalmem|memunits|(?:^|_)m?pacc|adnimem"
)
_LATER = re.compile(r"conver[ts]|progress|followup|(?:^|_)(?:later|last|final|(?:time|months)_to)_")
_FLUID = re.compile(r"plasma|csf|serum|blood|(?:^|_)[pt]_?tau")
_PET_MEASURE = re.compile(r"suvr|centiloid|centaur|braak|status|positiv|(?:^|_)pet(?:_|$)")
_PATHOLOGIES = {
    "tau": re.compile(
        r"tau|av1451|mk6240|pi2620|braak|(?:^|_)ftp|berkeley_suvr|meta_temporal_suvr"
    ),
    "amyloid": re.compile(
        r"(?:^|_)amy(?!g)|amyloid|abeta|centiloid|av45|florbeta|(?:^|_)(?:fbb|pib)"
    ),
    "metabolism": re.compile(r"fdg"),
}
DEFINES_THE_LABEL = "diagnoses, CDR, MMSE and Logical Memory define the label"


def _has(pattern: re.Pattern[str], name: str) -> bool:
    words = slug(name)
    return bool(pattern.search(words) or pattern.search(words.replace("_", "")))


def is_label_like(name: str) -> bool:
    """Tell whether a column's name suggests a diagnosis, or a score that defines one."""
    own = name.rpartition(".")[2]
    return _has(_DIAGNOSIS, own) or _has(_SCORE, own) or _has(_SCORE, name)


def why_barred(name: str, target: TargetSettings, tracers: Mapping[str, str]) -> str:
    """Say why an input, or a scan such as `pet`, may not be read. It is empty if it may.

    `tracers` has the tracer of each PET.
    """
    source = name if name in ("t1", *tracers) else source_of(name)
    if target.column and (reason := _defines_the_column(name, source, target, tracers)):
        return reason
    if is_scan(source):
        return ""
    if target.converts_to:
        own = name.rpartition(".")[2]
        may_be_later = _has(_DIAGNOSIS, own) or _has(_LATER, own)
        return "it may tell of a later diagnosis" if may_be_later else ""
    about_diagnosis = not target.column or is_label_like(target.column)
    return DEFINES_THE_LABEL if about_diagnosis and is_label_like(name) else ""


def refusal(name: str, reason: str) -> str:
    """Word the error for a barred input that params name."""
    return f"{name!r} cannot be an input: {reason}. Remove it"


def _defines_the_column(
    name: str, source: str, target: TargetSettings, tracers: Mapping[str, str]
) -> str:
    column = target.input
    if name == column:
        return "it is the target"
    if is_scan(source) and source == source_of(column):
        return f"the target is measured on the same {title(source)}"
    if target.defined_by is not None:
        named = any(each == source or names_input(each, name) for each in target.defined_by)
        return "target.defined_by names it" if named else ""
    pathology = "" if is_scan(source_of(column)) else _pathology(column)
    if source in tracers:
        shows_it = pathology and PATHOLOGY.get(tracers[source]) == pathology
    else:
        same_table = "." in name and name.partition(".")[0] == column.partition(".")[0]
        about_it = same_table or _pathology(name) == pathology
        shows_it = pathology and source == "table" and about_it and _has(_PET_MEASURE, name)
    if not shows_it:
        return ""
    return (
        f"the target {column} seems to be read from the same {pathology} PET (if it is not, list "
        "what it is made from in target.defined_by)"
    )


def _pathology(name: str) -> str:
    """What a column that seems to come from PET shows."""
    found = (each for each, pattern in _PATHOLOGIES.items() if _has(pattern, name))
    return "" if _has(_FLUID, name) else next(found, "")
