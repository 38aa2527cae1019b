"""All of a study's params, checked at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd

from alzfuse.cohort.folds import FoldSettings, check_class_sizes
from alzfuse.cohort.settings import DataSettings
from alzfuse.core.errors import InputError, did_you_mean
from alzfuse.core.settings import parse_settings
from alzfuse.evaluation.settings import EvaluateSettings, unique_name
from alzfuse.explain.settings import ExplainSettings
from alzfuse.fusion.settings import FUSION, FusionSettings, StackSettings
from alzfuse.imaging.engines.programs import missing_programs
from alzfuse.imaging.qc.verdict import QcSettings
from alzfuse.imaging.settings import FeatureSettings, PreprocessSettings
from alzfuse.models.registry import parse_model
from alzfuse.simulate.people import make_people
from alzfuse.simulate.settings import SyntheticSettings
from alzfuse.study import layout as study
from alzfuse.study.models import entries_of, listed_in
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
MODEL_SECTIONS = ("branches", "baselines", "benchmark")


def problems(programs: bool = True) -> list[str]:
    """Each names its key. With `programs`, a chosen engine that is not installed is one too."""
    found: list[str] = []

    @contextmanager
    def noting() -> Iterator[None]:
        try:
            yield
        except InputError as error:
            found.extend(str(error).splitlines())

    params, valid = study.all_params(), {}
    found += _unknown("", params, (*SECTIONS, *MODEL_SECTIONS))
    for key, kind in SECTIONS.items():
        with noting():
            valid[key] = study.read_settings(kind, key)
    with noting():
        branches = parse_settings(dict[str, Any], study.param("branches"), "branches")
        found += _unknown("branches.", branches, study.BRANCHES)
        if "fusion" in valid:
            valid["fusion"].weights([name for name in study.BRANCHES if branches.get(name)])
    for group in study.MODEL_GROUPS:
        with noting():
            for entry in entries_of(group).values():
                with noting():
                    parse_model(*entry)
    with noting():
        networks = entries_of("benchmark")
        if "explain" in valid and "benchmark" in valid["explain"].model_fields_set:
            found += [
                f"explain.benchmark: no such model {name!r}: {did_you_mean(name, networks)}"
                for name in valid["explain"].benchmark
                if name not in networks
            ]
    with noting():
        found += _model_problems(valid)
    if valid.get("synthetic") and {"data", "folds"} <= valid.keys():
        with noting():
            classes = valid["data"].class_names
            labels = [classes[person.stage] for person in make_people(valid["synthetic"])]
            check_class_sizes(pd.Series(labels), valid["folds"])
    if programs and "preprocess" in valid:
        found += missing_programs(valid["preprocess"])
    return list(dict.fromkeys(found))


def _model_problems(valid: dict[str, Any]) -> list[str]:
    """What `evaluate` would otherwise find only after the training."""
    if not any(map(entries_of, study.MODEL_GROUPS)):
        return ["this study has no model: set a branch, a baseline or a benchmark entry"]
    if not {"stack", "evaluate"} <= valid.keys():
        return []
    # Models that are switched off count, so that an experiment need not change `primary` too.
    names = [*study.BRANCHES, FUSION, *valid["stack"].models(study.BRANCHES)]
    for group in ("baselines", "benchmark"):
        names += [unique_name(group, name, names) for name in listed_in(group)]
    return [
        f"evaluate.primary: no such model {name!r}: {did_you_mean(name, names)}"
        for name in valid["evaluate"].primary or ()
        if name not in names
    ]


def _unknown(prefix: str, given: dict[str, Any], known: tuple[str, ...]) -> list[str]:
    return [
        f"{prefix}{key}: unknown key: {did_you_mean(key, known)}"
        for key in given
        if key not in known
    ]
