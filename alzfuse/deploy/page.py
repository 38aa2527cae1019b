"""One visit's page. It is one offline file, and shows an individual."""

import base64
from typing import Any

import pandas as pd

from alzfuse.cohort.pet.tracers import TAU_TRACERS
from alzfuse.core.templates import render
from alzfuse.deploy.card import cautions
from alzfuse.deploy.outcomes import Outcomes
from alzfuse.imaging.anatomy.names import MACRO
from alzfuse.imaging.qc.review import partial_coverage
from alzfuse.imaging.qc.verdict import LIMITS
from alzfuse.report.words import capital, inputs_name, listed, number, region_name
from alzfuse.uncertainty.conformal import set_name
from alzfuse.uncertainty.patterns import SOURCES, needs

Z_RANGE = (-6, 8)
MEASURES = {
    "suvr": "SUVR against inferior cerebellar grey matter",
    "median_over_global_median": "Median uptake over the whole brain's",
    "csf_fraction": "The share of the region that is CSF",
}
# What a tracer's uptake shows.
TARGETS = {
    **dict.fromkeys(TAU_TRACERS, "Tau"),
    **dict.fromkeys(("AV45", "FBB", "PIB", "NAV4694"), "Amyloid"),
    "FDG": "Glucose metabolism",
}


def person_page(predictions: Outcomes, visit: str) -> str:
    model, quality = predictions.model, predictions.quality[visit]
    regions = predictions.regions_of(visit)
    limits = {name: (each.least, each.most) for name, each in LIMITS.items()} | model.qc.limits
    outcome = predictions.outcomes.get(visit)
    helpers = (capital, cautions, inputs_name, listed, number, set_name)
    return render(
        "deploy/page.html",
        **{helper.__name__: helper for helper in helpers},
        along=_along,
        visit=visit,
        person=predictions.visits.loc[visit].dropna().to_dict(),
        model=model,
        settings=predictions.settings,
        reference=predictions.reference,
        notes=predictions.notes,
        quality=quality,
        limits=limits,
        covered=partial_coverage([quality.numbers.get("aligned_coverage", 1)]),
        picture=base64.b64encode(quality.picture).decode(),
        outcome=outcome,
        result=outcome and {name: values[0] for name, values in vars(outcome.assessed).items()},
        without=predictions.without(visit) if outcome else [],
        needs={
            name: listed([title for source, title in SOURCES.items() if source in needs(reads)])
            for name, reads in model.reads.items()
        },
        panels=region_panels(regions, model.origin.acquisition.get("tracer", "")),
    )


def region_panels(regions: pd.DataFrame, tracer: str) -> list[dict[str, Any]]:
    """The macro-regions, with a panel for each measure."""
    shown = regions[regions["region"].str.startswith(MACRO)]
    shown = shown.assign(name=shown["region"].map(region_name))
    return [
        {
            "title": TARGETS.get(tracer, "PET uptake") if modality == "pet" else "Atrophy",
            "caption": MEASURES[str(measure)],
            "rows": rows.to_dict("records"),
        }
        for (modality, measure), rows in shown.groupby(["modality", "measure"], sort=False)
    ]


def _along(z: float) -> str:
    """Where a z-score lies on its track."""
    low, high = Z_RANGE
    return f"{(min(max(z, low), high) - low) / (high - low):.1%}"
