"""The part that each model plays in the comparisons, from its group and from what it read."""

from typing import Literal

from alzfuse.analysis.diagnostics import Records
from alzfuse.fusion.settings import FUSION, LEARNED

Role = Literal[
    "branch",
    "fusion",  # the fixed one
    "learned",  # a fully nested learned fusion
    "unnested",  # a learned fusion whose training scores had seen the test fold
    "variant",  # an ablation of a fusion
    "baseline",  # reads nothing that was measured on the study's scans
    "regions",  # a baseline that reads measures of the scans
    "voxels",  # a baseline that reads the scans themselves
    "benchmark",
    "outside",  # from someone's table, so nothing is known of its inputs
]
# These are scored, but take no part in the ranking.
UNRANKED: tuple[Role, ...] = ("unnested", "variant")
IMAGES = ("t1", "pet")


def role_of(group: str, model: str, records: Records) -> Role:
    """`records` are the model's diagnostics, one per fold."""
    if group == "baselines":
        if any(record.get("voxels") for record in records):
            return "voxels"
        return "regions" if set(IMAGES) & set(reads_of(records) or ()) else "baseline"
    if group == "stack":
        if not all(record["nested"] for record in records):
            return "unnested"
        return "learned" if model in LEARNED else "variant"
    return "fusion" if group == FUSION else "benchmark" if group == "benchmark" else "branch"


def reads_of(records: Records) -> list[str] | None:
    """Which of `t1`, `pet`, `plasma` and `table` a model read. None where nothing says."""
    return records[0].get("reads") if records else None
