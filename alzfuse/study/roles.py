"""The role of each of a study's models, from its group and from what it read."""

from alzfuse.evaluation.diagnostics import Records
from alzfuse.evaluation.roles import IMAGES, Role, reads_of
from alzfuse.fusion.settings import FUSION, LEARNED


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
