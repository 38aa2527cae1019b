"""The part that each model plays in the comparisons."""

from typing import Literal

from alzfuse.evaluation.diagnostics import Records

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


def reads_of(records: Records) -> list[str] | None:
    """List the sources that a model read, or None if unrecorded."""
    return records[0].get("reads") if records else None
