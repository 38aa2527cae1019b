"""The models that a study's params name."""

from typing import Any

from alzfuse.core.settings import parse_settings
from alzfuse.models.contract import Model
from alzfuse.models.registry import check_name, parse_model
from alzfuse.study import layout as study


def listed_in(group: str) -> dict[str, Any]:
    """All entries of `baselines` or `benchmark`, on or off."""
    named = parse_settings(dict[str, Any], study.param(group) or {}, group)
    for name in named:
        check_name(name, group)
    return named


def entries_of(group: str) -> dict[str, tuple[Any, str]]:
    """By name, each model's params and their key. Those set to null are left out."""
    if group in study.BRANCHES:
        entries = {group: (study.param(f"branches.{group}"), f"branches.{group}")}
    else:
        entries = {name: (params, f"{group}.{name}") for name, params in listed_in(group).items()}
    return {name: entry for name, entry in entries.items() if entry[0] is not None}


def models_of(group: str) -> dict[str, Model]:
    return {name: parse_model(*entry) for name, entry in entries_of(group).items()}


def branch_models() -> dict[str, Model]:
    """The branches that are on."""
    return {name: model for group in study.BRANCHES for name, model in models_of(group).items()}
