"""Names under which a list of people to leave out gets saved."""

import re
from difflib import get_close_matches
from pathlib import Path

READABLE = re.compile(r"exclude(\.(csv|tsv|txt|xlsx))+", re.IGNORECASE)
TABLE_ENDINGS = re.compile(r"(\.(csv|tsv|txt|xlsx?|xlsm|ods|numbers|rtf))+$")
WORDS = ("exclude", "excluded", "exclusions", "withdrawn", "withdrawals")
FILLERS = re.compile(r"copy|of|to|new|final|v|list|ids?|people|(subject|participant|visit)s?")


def is_exclusion_list(file: Path) -> bool:
    """`exclude.csv` in any case, and with the ending that an editor or a spreadsheet gave it."""
    return bool(READABLE.fullmatch(file.name))


def resembles_exclusion_list(file: Path) -> bool:
    """Such as `excluded.csv`, `exlude.xls` or `Exclude list (2).xlsx`, and no editor's own file."""
    stem, is_table = TABLE_ENDINGS.subn("", file.name.casefold())
    if (file.suffix and not is_table) or stem.startswith(("~", ".")):
        return False
    name = "".join(word for word in re.findall(r"[a-z]+", stem) if not FILLERS.fullmatch(word))
    mistyped = name[:1] != "i" and get_close_matches(name, WORDS, cutoff=0.85)  # not `include`
    return bool(mistyped or name.startswith("exclude")) and not file.is_dir()
