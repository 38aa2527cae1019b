"""Pictures of what the image models look at. They show individuals, so they stay under data/."""

from pathlib import Path

from alzfuse.cohort.cohort import Cohort
from alzfuse.core.files import read_json, write_csv, write_text
from alzfuse.evaluation.predictions import read_predictions
from alzfuse.explain.settings import ExplainSettings
from alzfuse.models.contract import Model
from alzfuse.models.crossval import narrow
from alzfuse.models.networks.model import NetworkModel
from alzfuse.models.registry import parse_model
from alzfuse.models.voxel.model import VoxelModel
from alzfuse.study import layout as study
from alzfuse.study.inputs import load_inputs
from stages.runner import run_stage

CONTENTS = """\
For each network, Grad-CAM on held-out people and a table of regional occlusion. For each voxel
model, its weights. Left is on the left.
"""


def main() -> None:
    settings = study.read_settings(ExplainSettings, "explain")
    write_text(study.EXPLAINED / "README.txt", CONTENTS)
    for group in study.MODEL_GROUPS:
        for name, recipe in read_json(study.MODELS / group / "recipes.json").items():
            model = parse_model(recipe, name)
            if model.transforms() and (group != "benchmark" or name in settings.benchmark):
                _explain(group, name, model, settings)


def _explain(group: str, name: str, model: Model, settings: ExplainSettings) -> None:
    from alzfuse.explain.held_out import FoldNetworks
    from alzfuse.explain.montage import choose_people, draw_montage
    from alzfuse.explain.occlusion import occlusion_table
    from alzfuse.explain.weights import draw_weights

    def folder_of(repeat: int, fold: int) -> Path:
        return study.fit_folder(group, name, repeat, fold) / "model"

    table = read_predictions(study.predictions_file(group))
    table = table[table["model"] == name]
    path = study.EXPLAINED / (f"{name}.png" if name == group else f"{group}.{name}.png")
    note = " (synthetic data)" if Cohort.load(study.COHORT).description.synthetic else ""
    if isinstance(model, VoxelModel):
        folders = [folder_of(*split) for split, _ in table.groupby(["repeat", "fold"])]
        draw_weights(path, f"{name}: weights, mean of {len(folders)} fits{note}", model, folders)
    elif isinstance(model, NetworkModel):
        networks = FoldNetworks(model, narrow(load_inputs().people, model, name), folder_of)
        title = f"{name}: evidence for a later stage (red) or an earlier one (blue){note}"
        reference = networks.reference(table)
        draw_montage(path, title, networks, choose_people(table, settings), reference)
        if settings.occluded:
            drops = occlusion_table(networks, table, reference, settings.occluded)
            write_csv(path.with_suffix(".occlusion.csv"), drops, "%.3g")


if __name__ == "__main__":
    run_stage(main)
