"""One visit's page. It is one offline file, and shows an individual."""

import base64
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from alzfuse.cohort.pet.tracers import PATHOLOGY
from alzfuse.cohort.pet_measures import REFERENCE_WORDS, PetMeasure
from alzfuse.cohort.scan_settings import Reference
from alzfuse.cohort.sources import title
from alzfuse.core.templates import render
from alzfuse.deploy.card import cautions
from alzfuse.deploy.contents import tracer_key
from alzfuse.deploy.outcomes import Outcomes
from alzfuse.imaging.anatomy.names import MACRO
from alzfuse.imaging.own_features import SUVR, VOLUME
from alzfuse.imaging.qc.review import partial_coverage
from alzfuse.imaging.qc.titles import measure_title
from alzfuse.report.words import capital, inputs_name, listed, number, region_name
from alzfuse.uncertainty.conformal import set_name

Z_RANGE = (-6, 8)
STAGE_RGB = ((207, 240, 166), (227, 192, 63), (240, 90, 0))  # pale blue, amber and rust
HUES = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00"),
    *("#56b4e9", "#f0e442", "#1c2733", "#9aa5b1", "#8c6d31"),
)
MEASURES = {
    "suvr": "SUVR against inferior cerebellar grey matter",
    "median_over_global_median": "Median uptake over the whole brain's",
    "csf_fraction": "The share of the region that is CSF",
}
OWN_VOLUMES = {
    "hippocampus": "Hippocampi",
    "left_hippocampus": "Left hippocampus",
    "right_hippocampus": "Right hippocampus",
    "braak_1": "Entorhinal cortex",
    "meta_temporal": "Meta-temporal region",
    "cortex": "Cerebral cortex",
    "ventricles": "Lateral ventricles",
}
OWN_UPTAKE = {
    "hippocampus": "Hippocampi",
    "braak_1": "Entorhinal cortex (Braak I)",
    "meta_temporal": "Meta-temporal region",
    "braak_3_4": "Braak III and IV",
    "braak_5_6": "Braak V and VI",
    "amyloid_summary": "Cortical summary",
}
TITLES = {"tau": "Tau", "amyloid": "Amyloid", "metabolism": "Glucose metabolism"}


def person_page(predictions: Outcomes, visit: str) -> str:
    model, quality = predictions.model, predictions.quality[visit]
    regions = predictions.regions_of(visit)
    limits = {name: (each.minimum, each.maximum) for name, each in model.qc.all_limits().items()}
    outcome = predictions.outcomes.get(visit)
    helpers = (capital, cautions, inputs_name, listed, measure_title, number, set_name)
    return render(
        "deploy/page.html",
        **{helper.__name__: helper for helper in helpers},
        along=_along,
        colours=class_colours(len(model.classes), model.ordered),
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
            name: listed(list(map(title, b.needed or b.reads)))
            for name, b in model.branches.items()
        },
        panels=region_panels(regions, model.origin.acquisition, model.references),
        own_panels=own_panels(regions, model.origin.acquisition, model.pet_measures),
    )


def region_panels(
    regions: pd.DataFrame, acquisition: Mapping[str, str], references: Mapping[str, Reference]
) -> list[dict[str, Any]]:
    """The macro-regions, with a panel for each measure."""
    shown = regions[regions["region"].str.startswith(MACRO)]
    shown = shown.assign(name=shown["region"].map(region_name))
    return [
        {
            **_wording(str(modality), str(measure), acquisition, references.get(str(modality))),
            "rows": rows.to_dict("records"),
        }
        for (modality, measure), rows in shown.groupby(["modality", "measure"], sort=False)
    ]


def own_panels(
    regions: pd.DataFrame, acquisition: Mapping[str, str], measures: Mapping[str, PetMeasure]
) -> list[dict[str, Any]]:
    """The person's own regions: a panel of volumes, and one of SUVR for each PET."""
    panels = []
    own = regions[regions["measure"].isin([VOLUME, SUVR])].set_index("region")
    for modality, rows in own.groupby("modality", sort=False):
        if measure := measures.get(str(modality)):
            words = _wording(str(modality), SUVR, acquisition, measure.reference)
            names = OWN_UPTAKE | {name: name for name in measure.scales}
        else:
            words, names = {"title": "Volumes", "caption": "In millilitres"}, OWN_VOLUMES
        shown = [{"name": names[each], **rows.loc[each]} for each in names if each in rows.index]
        panels.append(words | {"rows": shown})
    return sorted(panels, key=lambda panel: panel["title"] != "Volumes")


def _wording(
    modality: str, measure: str, acquisition: Mapping[str, str], reference: Reference | None
) -> dict[str, str]:
    if modality == "mri":
        return {"title": "Atrophy", "caption": MEASURES[measure]}
    shows = PATHOLOGY.get(acquisition.get(tracer_key(modality), ""), "")
    return {
        "title": TITLES.get(shows, f"{capital(title(modality))} uptake"),
        "caption": f"SUVR against {REFERENCE_WORDS[reference]}" if reference else MEASURES[measure],
    }


def class_colours(count: int, ordered: bool) -> list[str]:
    """From light to dark for stages, and hues for classes without an order."""
    if not ordered:
        return list(HUES[:count])
    shades = [np.interp(np.linspace(0, 1, count), [0, 0.5, 1], channel) for channel in STAGE_RGB]
    return ["#" + bytes(map(int, rgb)).hex() for rgb in zip(*shades, strict=True)]


def _along(z: float) -> str:
    """Where a z-score lies on its track."""
    low, high = Z_RANGE
    return f"{(min(max(z, low), high) - low) / (high - low):.1%}"
