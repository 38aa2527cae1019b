"""Release 0.1.0 read meaning into a model's name. Today's params must say the same outright."""

import io
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.representer import RoundTripRepresenter, SafeRepresenter

from alzfuse.models.registry import PAPER
from alzfuse.papers.published import fits_row
from alzfuse.study.folder import BRANCHES, MODEL_GROUPS

PAPERS = {"adni": "fusion", "oasis1": "benchmark"}


class _WithNull(RoundTripRepresenter):
    """Writes `null`, where ruamel would leave the value blank."""


_WithNull.add_representer(type(None), SafeRepresenter.represent_none)


def migrated_params(text: str) -> str:
    """The text of params.yaml, with its comments. It is the same text if nothing has to change."""
    yaml = YAML()
    yaml.Representer = _WithNull
    yaml.preserve_quotes, yaml.width = True, 4096
    params = yaml.load(text)
    if not any([_declare_papers(params), _declare_soft_decision(params)]):
        return text
    yaml.dump(params, migrated := io.StringIO())
    return migrated.getvalue()


def _section(params: Any, key: str) -> dict[str, Any]:
    """A fault in the params is left for `alzfuse check` to name."""
    return params[key] if isinstance(params.get(key), dict) else {}


def _declare_papers(params: Any) -> bool:
    """A model was set beside a paper's row of the same name."""
    paper, changed = PAPERS.get(str(_section(params, "data").get("format"))), False
    for group in MODEL_GROUPS:
        for name, entry in _section(params, group).items():
            if (
                isinstance(entry, dict)
                and PAPER not in entry
                and fits_row(entry, f"{paper}.{name}")
            ):
                entry.insert(list(entry).index("model") + 1, PAPER, f"{paper}.{name}")  # type: ignore[attr-defined]
                changed = True
    return changed


def _declare_soft_decision(params: Any) -> bool:
    """By default the branch `hier` entered as a decision, whatever its model."""
    fusion, branches = _section(params, "fusion"), _section(params, BRANCHES)
    kinds = {name: _section(branches, name).get("model") for name in branches if branches[name]}
    same = all((name == "hier") == (kind == "hierarchical") for name, kind in kinds.items())
    if same or "branches" in _section(fusion, "soft_decision"):
        return False
    fusion["soft_decision"] = {"branches": ["hier"], **_section(fusion, "soft_decision")}
    return True
