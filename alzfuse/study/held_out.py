"""What a study's branches said of its held-out people."""

from alzfuse.cohort.cohort import Cohort
from alzfuse.core.files import read_json
from alzfuse.evaluation.out_of_fold import align
from alzfuse.evaluation.predictions import read_predictions
from alzfuse.fusion.settings import FusionSettings
from alzfuse.study import layout as study
from alzfuse.study.branches import enabled_branches
from alzfuse.uncertainty.crossfit import HeldOut


def load_held_out(cohort: Cohort) -> HeldOut | None:
    """None if every branch is off."""
    enabled, _ = enabled_branches()
    if not enabled:
        return None
    branches = align(enabled)
    masked = {
        name: read_predictions(study.predictions_file(f"no_plasma/{name}")) for name in enabled
    }
    people = cohort.subjects().set_index("subject").loc[branches.people["subject"]]
    reads = {name: read_json(study.diagnostics_file(name))[name][0]["reads"] for name in enabled}
    return HeldOut(
        branches,
        align(masked),
        people.filter(regex=r"^plasma\.").notna().any(axis=1).to_numpy(),
        reads,
        study.read_settings(FusionSettings, "fusion"),
    )
