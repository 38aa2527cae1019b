"""The base of every settings class, and validation errors that name the key."""

from pathlib import Path
from typing import Any, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML, YAMLError

from alzfuse.core.errors import InputError, did_you_mean

T = TypeVar("T")


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def known_keys(cls) -> list[str]:
        """As params.yaml spells them."""
        return [field.alias or name for name, field in cls.model_fields.items()]

    @classmethod
    def knows(cls, key: str) -> bool:
        return key in cls.known_keys()

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        keys = map(str, given) if isinstance(given, dict) else ()
        if unknown := [key for key in keys if not cls.knows(key)]:
            hints = (
                f"unknown key {key!r}: {did_you_mean(key, cls.known_keys())}" for key in unknown
            )
            raise ValueError("; ".join(hints))
        return given

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_true_as_one(cls, given: Any, info: ValidationInfo) -> Any:
        is_number = cls.model_fields[str(info.field_name)].annotation in (int, float)
        return refuse_true(given) if is_number else given


def refuse_true(given: Any) -> Any:
    """A validator for numbers, since Python would take `true` for 1."""
    if isinstance(given, bool):
        raise ValueError(f"should be a number, got {str(given).lower()}")
    return given


def parse_settings(kind: type[T], given: Any, key: str = "") -> T:
    """Validate `given`, found under `key`, and report every problem at once."""
    try:
        return TypeAdapter(kind).validate_python(given)
    except ValidationError as error:
        raise InputError("\n".join(_describe(each, key) for each in error.errors())) from None


def _describe(error: ErrorDetails, key: str) -> str:
    where = ".".join(str(part) for part in (key, *error["loc"]) if part != "")
    if error["type"] == "value_error":
        problem = str(error["ctx"]["error"])
    elif error["type"] == "missing":
        problem = "is missing"
    elif error["type"] in ("model_type", "dict_type"):
        problem = f"should be a mapping of keys to values, got {error['input']!r}"
    else:
        problem = f"{error['msg'].removeprefix('Input ')}, got {error['input']!r}"
    return f"{where}: {problem}" if where else problem


def read_yaml(path: Path) -> Any:
    """Read with DVC's own parser, so that `1e-4` and `no` mean to us what they mean to it."""
    try:
        return YAML(typ="safe").load(path)
    except YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
