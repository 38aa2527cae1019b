"""What classes and inputs may be called."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from alzfuse.tables.sheets import column_key

MAX_CLASSES = 10


def slug(text: str) -> str:
    """Turn a header into lower-case words joined by `_`."""
    return re.sub(r"[\W_]+", "_", text.lower()).strip("_")


def input_name(column: str) -> str:
    """Turn a header into an input's name, as `Plasma NfL` into `plasma.nfl`."""
    return re.sub(r"^plasma_(?=.)", "plasma.", slug(column))


def as_input(name: str) -> str:
    """Spell a name from params as inputs and features are spelt. Its dots stay."""
    return ".".join(map(slug, name.split("."))) if "." in name else input_name(name)


def site_key(site: str) -> str:
    """Make `North` and `north.` one site, but keep `1.1` apart from `11`."""
    return column_key(re.sub(r"(?<=\d)[ _.](?=\d)", "-", site))


def written_as(name: str, levels: Mapping[str, Mapping[str, str]]) -> str:
    """Name the text column that an indicator stands for. Any other input is itself."""
    return next((text for text, each in levels.items() if name in each.values()), name)


def is_pattern(text: str) -> bool:
    """Tell whether a name has a shell wildcard."""
    return bool(re.search(r"[*?]", text))


def names_input(pattern: str, name: str) -> bool:
    """Tell whether a shell pattern, or a marker's bare name, means the input `name`."""
    pattern = re.sub(r"[ -]", "_", pattern.lower()) if "[" not in pattern else pattern.lower()
    return fnmatchcase(name, pattern) or name == f"plasma.{pattern}"


def _class_name(name: object) -> object:
    if not (isinstance(name, str) and re.fullmatch(r"[^\W\d_][\w+-]{0,29}", name)):
        raise ValueError(
            f"should be a letter, then up to 29 letters, digits or _ + -, got {name!r}. "
            "Codes are mapped to names in labels"
        )
    return name


def _distinct(classes: tuple[str, ...]) -> tuple[str, ...]:
    if not 2 <= len({name.casefold() for name in classes}) == len(classes) <= MAX_CLASSES:
        raise ValueError(f"should be 2 to {MAX_CLASSES} different names, got {list(classes)}")
    return classes


def codes_as_text(given: object) -> object:
    """A validator for mappings whose keys YAML may read as numbers."""
    return {str(code): name for code, name in given.items()} if isinstance(given, dict) else given


def _one_as_a_list(given: object) -> object:
    return [given] if isinstance(given, str) else given


ClassName = Annotated[str, BeforeValidator(_class_name)]
Classes = Annotated[tuple[ClassName, ...], AfterValidator(_distinct)]
# Maps a value, as it is written, to its class. People whose value maps to null are left out.
Labels = Annotated[dict[str, str | None], BeforeValidator(codes_as_text)]
Names = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], BeforeValidator(_one_as_a_list)]
