"""All of a study's params, checked at once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import pandas as pd

from alzfuse.cohort.barred import refusal, why_barred
from alzfuse.cohort.folds import FoldSettings, check_class_sizes
from alzfuse.cohort.names import as_input, is_pattern
from alzfuse.cohort.settings import DataSettings
from alzfuse.cohort.target_settings import TargetSettings
from alzfuse.core.errors import InputError, did_you_mean
from alzfuse.core.plugins import use_plugins
from alzfuse.evaluation.roles import ABLATION_OF
from alzfuse.evaluation.settings import EvaluateSettings, unique_name
from alzfuse.evaluation.sites import SITE_ONLY
from alzfuse.explain.settings import ExplainSettings
from alzfuse.fusion.settings import FUSION, OTHERS, FusionSettings, StackSettings
from alzfuse.imaging.engines.programs import missing_programs
from alzfuse.imaging.qc.verdict import QcSettings
from alzfuse.imaging.settings import FeatureSettings, PreprocessSettings
from alzfuse.models.registry import PAPER, parse_model
from alzfuse.papers.published import check_row
from alzfuse.papers.selection import uses_paper_score
from alzfuse.simulate.people import make_people
from alzfuse.simulate.settings import SyntheticSettings
from alzfuse.study.folder import BASELINES, BENCHMARK, BRANCHES, MODEL_GROUPS, StudyFolder
from alzfuse.study.models import entries_of, listed_in, valid_models
from alzfuse.uncertainty.settings import UncertaintySettings

SECTIONS: dict[str, Any] = {
    "synthetic": SyntheticSettings | None,
    "data": DataSettings,
    "preprocess": PreprocessSettings,
    "qc": QcSettings,
    "features": FeatureSettings,
    "folds": FoldSettings,
    "explain": ExplainSettings,
    "fusion": FusionSettings,
    "stack": StackSettings,
    "uncertainty": UncertaintySettings,
    "evaluate": EvaluateSettings,
}
# With a class after them, these name columns of the table that `predict` writes.
PREDICTION_COLUMNS = ("p", "calibrated", "conformal")


def problems(study: StudyFolder, programs: bool = True) -> list[str]:
    """Every fault of the params, each with its key.

    With `programs`, a chosen engine that is not installed is one too.
    """
    found: list[str] = []

    @contextmanager
    def noting() -> Iterator[None]:
        try:
            yield
        except InputError as error:
            found.extend(str(error).splitlines())

    valid, known = {}, (*SECTIONS, "target", *MODEL_GROUPS)
    unknown = (key for key in study.params() if key not in known)
    found += [f"{key}: unknown key: {did_you_mean(key, known)}" for key in unknown]
    for key, kind in SECTIONS.items():
        with noting():
            valid[key] = study.settings(kind, key)
    with noting():
        valid["target"] = study.target
        if "data" in valid:
            found += _target_problems(study, valid)
    use_plugins(study.root)
    for group in MODEL_GROUPS:
        with noting():
            for name, entry in entries_of(study, group).items():
                with noting():
                    _check_model(entry, f"{group}.{name}")
                    _check_ablation(name, group, listed_in(study, group))
    with noting():
        found += _branch_problems(listed_in(study, BRANCHES), valid)
        if "fusion" in valid:
            valid["fusion"].weights(list(entries_of(study, BRANCHES)))
    with noting():
        networks = entries_of(study, BENCHMARK)
        if "explain" in valid and "benchmark" in valid["explain"].model_fields_set:
            found += [
                f"explain.benchmark: no such model {name!r}: {did_you_mean(name, networks)}"
                for name in valid["explain"].benchmark
                if name not in networks
            ]
    with noting():
        found += _model_problems(study, valid)
    if valid.get("synthetic") and "folds" in valid and valid.get("target") == TargetSettings():
        with noting():
            classes = "CN", "MCI", "AD"
            labels = [classes[person.stage] for person in make_people(valid["synthetic"])]
            check_class_sizes(pd.Series(labels), valid["folds"])
    if programs and "preprocess" in valid:
        found += missing_programs(valid["preprocess"])
    return list(dict.fromkeys(found))


def _target_problems(study: StudyFolder, valid: dict[str, Any]) -> Iterator[str]:
    """Inputs that the target bars, and settings that need other classes than it has."""
    data, target = valid["data"], valid["target"]
    for name in (name for name in data.inputs if not is_pattern(name)):
        own = as_input(name)
        if own != target.input and (reason := why_barred(own, target, data.tracers)):
            yield f"data.inputs: {refusal(name, reason)}"
    # A BIDS dataset can bring classes of its own, so its reader checks those.
    if faults := target.faults(data.class_names):
        yield from faults if data.format != "bids" else ()
        return
    kind = len(target.class_names(data.class_names)), target.ordered
    checks: list[tuple[str, Callable[[], object]]] = [
        (f"{name}: ", partial(model.check_target, *kind)) for name, model in valid_models(study)
    ]
    if stack := valid.get("stack"):
        checks += [("", partial(stack.meta_weights, *kind))]
        checks += [("stack.", partial(uses_paper_score, stack.select, *kind))]
    if fusion := valid.get("fusion"):
        checks += [("", partial(fusion.soft_decision.check_target, kind[0]))]
    if uncertainty := valid.get("uncertainty"):
        checks += [("uncertainty.", partial(uncertainty.check_target, *kind))]
    for where, check in checks:
        try:
            check()
        except InputError as error:
            yield f"{where}{error}"


def _check_model(entry: Any, key: str) -> None:
    model = parse_model(entry, key)
    try:
        model.versions()
        model.check()
        check_row(entry.get(PAPER))
    except InputError as error:
        raise InputError(f"{key}: {error}") from None


def _check_ablation(name: str, group: str, entries: dict[str, Any]) -> None:
    if (whole := entries[name].get(ABLATION_OF)) is None:
        return
    key = f"{group}.{name}.{ABLATION_OF}"
    if group == BRANCHES:
        raise InputError(f"{key}: a branch is part of the fusion. Move both models to benchmark")
    wholes = [n for n, e in entries.items() if not (isinstance(e, dict) and e.get(ABLATION_OF))]
    if whole not in wholes:
        hint = did_you_mean(str(whole), wholes)
        raise InputError(f"{key}: {group} has no whole model {whole!r}: {hint}")


def _branch_problems(branches: dict[str, Any], valid: dict[str, Any]) -> list[str]:
    """Names that a branch cannot have, and keys that name no branch."""
    stack = valid.get("stack", StackSettings())
    taken = (FUSION, *stack.models(list(branches)), *PREDICTION_COLUMNS)
    found = [f"branches: the name {n!r} is taken. Choose another" for n in branches if n in taken]
    named = []
    if fusion := valid.get("fusion"):
        named += [(f"fusion.w_{name}", name) for name in fusion.weighted]
        named += [("fusion.soft_decision.branches", name) for name in fusion.soft_decision.branches]
    if "anchors" in stack.model_fields_set:
        named += [(f"stack.anchors.{key}", n) for key, each in stack.anchors.items() for n in each]
    return found + [
        f"{key}: there is no branch {name!r}. Delete it here"
        + f", or correct it: {did_you_mean(name, branches)}" * bool(branches)
        for key, name in named
        if name not in (*branches, OTHERS)
    ]


def _model_problems(study: StudyFolder, valid: dict[str, Any]) -> list[str]:
    """What `evaluate` would otherwise find only after the training."""
    if not any(entries_of(study, group) for group in MODEL_GROUPS):
        return ["this study has no model: set a branch, a baseline or a benchmark entry"]
    if not {"stack", "evaluate"} <= valid.keys():
        return []
    # Models that are switched off count, so that an experiment need not change `primary` too.
    branches = list(listed_in(study, BRANCHES))
    names = [*branches, FUSION, *valid["stack"].models(branches), SITE_ONLY]
    for group in (BASELINES, BENCHMARK):
        names += [unique_name(group, name, names) for name in listed_in(study, group)]
    return [
        f"evaluate.primary: no such model {name!r}: {did_you_mean(name, names)}"
        for name in valid["evaluate"].primary or ()
        if name not in names
    ]
