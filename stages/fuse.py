"""The fixed convex fusion of the branches that are on."""

from alzfuse.core.files import write_json
from alzfuse.evaluation.out_of_fold import align
from alzfuse.evaluation.predictions import write_predictions
from alzfuse.fusion.fixed import fuse
from alzfuse.study.folder import StudyFolder
from alzfuse.study.models import fusion_settings
from alzfuse.study.predictions import branch_tables


def main(study: StudyFolder) -> None:
    settings = fusion_settings(study)
    enabled, nobody = branch_tables(study)
    fused = fuse(align(enabled), settings).table() if enabled else nobody
    write_predictions(study.predictions_file("fusion"), fused)
    write_json(study.metrics / "fusion.json", {"weights": settings.weights(list(enabled))})
    # For `stack`, which no weight should rerun. DVC cannot track a key that may be left out.
    write_json(study.diagnostics_file("soft_decision"), settings.soft_decision.model_dump())
