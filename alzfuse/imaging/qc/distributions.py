"""How each QC measure is spread at each site, laid out for the QC page."""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from alzfuse.imaging.qc.limit import Limit


class Distribution(NamedTuple):
    """One measure. Positions run from 0 at `low` to 100 at `high`.

    `sites` has each site's number of visits, and the positions of its five-number summary.
    """

    name: str
    low: float
    high: float
    limits: list[float]
    sites: dict[str, tuple[int, list[float]]]


def distributions(
    values: pd.DataFrame, sites: Mapping[str, str], limits: Mapping[str, Limit]
) -> list[Distribution]:
    """Summarise each column that varies. `values` has a row per visit."""
    no_site, found = "Unknown" if sites else "All", []
    site = values.index.map(lambda visit: sites.get(visit, no_site))
    for name in values.columns[values.nunique() > 1]:
        limit = limits[name.rpartition(".")[2]]
        bounds = [each for each in (limit.minimum, limit.maximum) if each is not None]
        low, high = min([values[name].min(), *bounds]), max([values[name].max(), *bounds])
        placed = ((values[name] - low) / (high - low) * 100).groupby(site)
        summaries = {
            str(each): (own.count(), own.quantile([0, 0.25, 0.5, 0.75, 1]).round(1).tolist())
            for each, own in placed
            if own.count()
        }
        marks = [round((bound - low) / (high - low) * 100, 1) for bound in bounds]
        found.append(Distribution(name, low, high, marks, summaries))
    return found
