"""PET tracers and reconstructions, under the many ways of writing them."""

import re

UNNAMED = "unnamed"
EARLY = "EARLY"
TAU_TRACERS = ("AV1451", "MK6240", "PI2620")
# What each tracer's uptake shows.
PATHOLOGY = {
    **dict.fromkeys(TAU_TRACERS, "tau"),
    **dict.fromkeys(("AV45", "FBB", "PIB", "NAV4694"), "amyloid"),
    "FDG": "metabolism",
}
_SPELLINGS = {
    "AV1451": "AV1451|FLORTAUCIPIR|TAUVID|T807|^(?:18F)?FTP$",
    "MK6240": "MK6240|FLORQUINITAU",
    "PI2620": "PI2620",
    "AV45": "AV45|FLORBETAPIR|AMYVID|^(?:18F)?FBP$",
    "FBB": "FBB|FLORBETABEN",
    "PIB": "^(?:11C)?PIB",
    "NAV4694": "NAV4694",
    "FDG": "FDG|FLUORODEOXYGLUCOSE",
}


def known_tracer(text: str) -> str | None:
    """Find the known tracer that a text mentions. The word "tau" names none.

    Early frames show blood flow and not binding, so `AV45-Early` is a tracer of its own.
    """
    letters, early = re.subn(EARLY, "", _letters(text))
    name = next((name for name, ways in _SPELLINGS.items() if re.search(ways, letters)), None)
    return f"{name}{EARLY}" if name and early else name


def tracer_name(label: str) -> str:
    """Normalise the spelling of any tracer's name, known or not."""
    if _letters(label) in ("", UNNAMED.upper()):
        return UNNAMED
    return known_tracer(label) or re.sub("^(?:18F|11C)(?=.)", "", _letters(label))


def names_no_correction(text: str) -> bool:
    """Tell whether a description says that attenuation was not corrected.

    BIDS reserves `nacstat` and `nacdyn`; scanners put NAC or NoAC in a series' description.
    """
    text = re.sub(r"(?i)(?:motion|decay|scatter)[ _-]?uncorrected", "", text)
    return _has_word("nac(?:stat|dyn)?|non?[ _-]?ac|uncorrected", text)


def names_an_average(text: str) -> bool:
    """Tell whether a description says that the frames were averaged.

    As in ADNI's "Coreg, Avg" and "Co-registered, Averaged", or a scanner's "Summed".
    """
    return _has_word("avg|averaged?|sum(?:med|mation)?", text)


def _has_word(words: str, text: str) -> bool:
    return bool(re.search(rf"(?i)(?<![a-z])(?:{words})(?![a-z])", text))


def _letters(text: str) -> str:
    return re.sub(r"[^A-Z0-9]", "", text.upper())
