"""Regional occlusion: how much of a network's answer rests on each region."""

import numpy as np
import pandas as pd
import torch

from alzfuse.evaluation.predictions import classes_of
from alzfuse.explain.gradcam import severity_contrast
from alzfuse.explain.held_out import Case, FoldNetworks
from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.anatomy.names import MACRO


def occlusion_table(
    networks: FoldNetworks, predictions: pd.DataFrame, reference: torch.Tensor, each: int
) -> pd.DataFrame:
    """A row per macro-region and class, from up to `each` held-out people of a class.

    `drop` is the mean fall in the log-odds of the most severe class against the least severe when
    the region is replaced by the `reference` images' mean. Blanking it instead would show the
    network something that it has never seen.
    """
    rows = predictions[predictions["repeat"] == predictions["repeat"].min()]
    rows, classes = rows.groupby("label").head(each), classes_of(predictions)
    labels = rows.set_index("subject")["label"]
    regions = [name for name in load_atlas().regions if name.startswith(MACRO)]
    drops = pd.DataFrame(
        {"region": region.removeprefix(MACRO), "class": labels[case.subject], "drop": drop}
        for case in networks.cases(rows)
        for region, drop in occlusion_drops(case, reference.mean(0), regions).items()
    )
    drops["class"] = pd.Categorical(drops["class"], classes)
    groups = drops.groupby(["region", "class"])["drop"]
    return groups.agg(people="count", drop="mean", standard_error="sem").reset_index()


def occlusion_drops(case: Case, reference: torch.Tensor, regions: list[str]) -> dict[str, float]:
    """Compute each region's drop in the contrast. It is NaN for one outside the input."""

    def contrast(images: torch.Tensor) -> float:
        with torch.no_grad():
            return float(severity_contrast(case.network(images, case.table)))

    whole, drops = contrast(case.images), {}
    for region in regions:
        share = np.concatenate([geometry.region(region) for geometry in case.geometries])
        replaced = case.images.lerp(reference.to(case.images), case.images.new_tensor(share))
        drops[region] = whole - contrast(replaced) if share.any() else np.nan
    return drops
