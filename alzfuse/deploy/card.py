"""The model card."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2

from alzfuse.deploy.contents import Contents
from alzfuse.deploy.reference import Reference
from alzfuse.models.registry import describe_model
from alzfuse.report.words import SYNTHETIC_MODEL, listed, number
from alzfuse.uncertainty.patterns import SOURCES

RESEARCH_ONLY = "For research only. This is no diagnosis, and must not guide anyone's care."


def cautions(model: Contents) -> list[str]:
    return [RESEARCH_ONLY, *[SYNTHETIC_MODEL] * model.origin.synthetic]


def model_card(contents: Contents, reference: Reference, figures: Mapping[str, Any]) -> str:
    """`figures` are the study's `uncertainty.json`."""
    source = Path(__file__).with_suffix(".j2").read_text(encoding="utf-8")
    template = jinja2.Template(
        source, trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
    )
    return template.render(
        model=contents,
        reference=reference,
        figures=figures,
        warnings=cautions(contents),
        sources=SOURCES,
        describe_model=describe_model,
        listed=listed,
        number=number,
    )
