"""The model card."""

from collections.abc import Mapping
from typing import Any

from alzfuse.cohort.sources import in_order, title
from alzfuse.core.templates import render
from alzfuse.deploy.contents import Contents
from alzfuse.deploy.reference import Reference
from alzfuse.models.registry import describe_model
from alzfuse.report.words import SYNTHETIC_MODEL, listed, number

RESEARCH_ONLY = "For research only. This is no diagnosis, and must not guide anyone's care."


def cautions(model: Contents) -> list[str]:
    return [RESEARCH_ONLY, *[SYNTHETIC_MODEL] * model.origin.synthetic]


def model_card(contents: Contents, reference: Reference, figures: Mapping[str, Any]) -> str:
    """`figures` are the study's `uncertainty.json`."""
    return render(
        "deploy/card.j2",
        model=contents,
        reference=reference,
        figures=figures,
        warnings=cautions(contents),
        in_order=in_order,
        title=title,
        describe_model=describe_model,
        listed=listed,
        number=number,
    )
