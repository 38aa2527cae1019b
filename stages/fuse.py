"""The fixed convex fusion of the branches that are on."""

from alzfuse.core.files import write_json
from alzfuse.evaluation.out_of_fold import align
from alzfuse.evaluation.predictions import write_predictions
from alzfuse.fusion.fixed import fuse
from alzfuse.fusion.settings import FusionSettings
from alzfuse.study import layout as study
from alzfuse.study.branches import enabled_branches
from stages.runner import run_stage


def main() -> None:
    settings = study.read_settings(FusionSettings, "fusion")
    enabled, nobody = enabled_branches()
    fused = fuse(align(enabled), settings).table() if enabled else nobody
    write_predictions(study.predictions_file("fusion"), fused)
    write_json(study.METRICS / "fusion.json", {"weights": settings.weights(list(enabled))})
    # For `stack`, which no weight should rerun. DVC cannot track a key that may be left out.
    write_json(study.diagnostics_file("soft_decision"), settings.soft_decision.model_dump())


if __name__ == "__main__":
    run_stage(main)
