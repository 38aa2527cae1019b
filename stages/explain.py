"""Pictures of what the image models look at. They show individuals, so they stay under data/."""

from pathlib import Path

from alzfuse.cohort.cohort import Cohort
from alzfuse.core.files import read_json, write_csv
from alzfuse.core.plugins import use_plugins
from alzfuse.evaluation.predictions import NOT_SCORED, classes_of, read_predictions
from alzfuse.explain.files import write_contents
from alzfuse.explain.settings import ExplainSettings
from alzfuse.models.contract import Model
from alzfuse.models.crossval import narrow
from alzfuse.models.fit import MODEL_FOLDER
from alzfuse.models.networks.model import NetworkModel
from alzfuse.models.reduced import reduced_datasets
from alzfuse.models.registry import parse_model
from alzfuse.models.voxel.model import VoxelModel
from alzfuse.study.folder import BENCHMARK, BRANCHES, MODEL_GROUPS, StudyFolder
from alzfuse.study.inputs import load_inputs


def main(study: StudyFolder) -> None:
    settings = study.settings(ExplainSettings, "explain")
    use_plugins(study.root)
    explained = {}
    for group in MODEL_GROUPS:
        for name, recipe in read_json(study.recipes_file(group)).items():
            model = parse_model(recipe, name)
            if model.transforms() and (group != BENCHMARK or name in settings.benchmark):
                explained[name if group == BRANCHES else f"{group}.{name}"] = group, name, model
    write_contents(study.explained, explained)
    for stem, (group, name, model) in explained.items():
        _explain(study, study.explained / f"{stem}.png", group, name, model, settings)


def _explain(
    study: StudyFolder, path: Path, group: str, name: str, model: Model, settings: ExplainSettings
) -> None:
    from alzfuse.explain.held_out import FoldNetworks
    from alzfuse.explain.montage import choose_people, draw_montage
    from alzfuse.explain.occlusion import occlusion_table
    from alzfuse.explain.weights import draw_weights

    def folder_of(repeat: int, fold: int) -> Path:
        return study.fit_folder(group, name, repeat, fold) / MODEL_FOLDER

    table = read_predictions(study.predictions_file(group))
    table = table[(table["model"] == name) & (table["decision"] != NOT_SCORED)]
    classes = classes_of(table)
    note = " (synthetic data)" if Cohort.load(study.cohort).description.synthetic else ""
    if isinstance(model, VoxelModel):
        folders = [folder_of(*split) for split, _ in table.groupby(["repeat", "fold"])]
        draw_weights(
            path, f"{name}: weights, mean of {len(folders)} fits{note}", model, folders, classes
        )
    elif isinstance(model, NetworkModel):
        people = load_inputs(study).people
        _, complete = next(reduced_datasets(model, narrow(people, model, name), people))
        table = table[table["subject"].isin(complete.table.index)]
        networks = FoldNetworks(model, complete, folder_of)
        title = f"{name}: evidence for {classes[-1]} (red) or for {classes[0]} (blue){note}"
        reference = networks.reference(table)
        draw_montage(path, title, networks, choose_people(table, settings), reference)
        if settings.occluded:
            drops = occlusion_table(networks, table, reference, settings.occluded)
            write_csv(path.with_suffix(".occlusion.csv"), drops, "%.3g")
