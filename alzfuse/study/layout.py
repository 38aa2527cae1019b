"""A study's folders.

Outs are relative to the working directory. Under `dvc exp run --temp` that is a copy without
ignored files, so raw data and the cache are found through `$DVC_ROOT`, the original.
"""

import os
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from alzfuse.core.entry import MANIFEST
from alzfuse.core.errors import InputError
from alzfuse.core.lookalikes import is_exclusion_list, resembles_exclusion_list
from alzfuse.core.settings import parse_settings, read_yaml

T = TypeVar("T")

BRANCHES = ("tab", "mri", "pet", "hier")
MODEL_GROUPS = (*BRANCHES, "baselines", "benchmark")

PARAMS = Path("params.yaml")
POINTER = Path("data/source.json")
SYNTHETIC = Path("data/synthetic")
INGESTED = Path("data/ingested")
PREPROCESSED = Path("data/preprocessed")
QC = Path("data/qc")
COHORT = Path("data/cohort")
REGIONS = Path("data/regions")
FEATURES = Path("data/features.csv")
FOLDS = Path("data/folds.csv")
MODELS = Path("data/models")
EXPLAINED = Path("data/explained")
PREDICTIONS = Path("data/predictions")
DIAGNOSTICS = Path("data/diagnostics")
METRICS = Path("metrics")
# The outs that people open. They are small, and none is in our own cache.
SMALL_OUTS = (INGESTED, QC, COHORT, FEATURES, FOLDS, PREDICTIONS, DIAGNOSTICS, EXPLAINED)
# Also keeps these outs from being empty in a study without scans, which DVC would warn of.
PER_VISIT = "A folder per visit. These are individuals' data, and must stay out of git.\n"


def predictions_file(group: str) -> Path:
    return PREDICTIONS / f"{group}.csv"


def diagnostics_file(group: str) -> Path:
    return DIAGNOSTICS / f"{group}.json"


def fit_folder(group: str, model: str, repeat: int, fold: int) -> Path:
    return MODELS / group / model / f"repeat{repeat}-fold{fold}"


def home() -> Path:
    return Path(os.environ.get("DVC_ROOT") or Path.cwd()).resolve()


def cache_folder() -> Path:
    return home() / "data/cache"


def digest_memory() -> Path:
    return cache_folder() / "raw-digests.json"


def published_entries() -> list[Path]:
    """The cache entries that are in the outs."""
    depths = {PREPROCESSED: "*", REGIONS: "*", MODELS: "*/*/*"}
    return [file.parent for out, each in depths.items() for file in out.glob(f"{each}/{MANIFEST}")]


def exclusions_file() -> Path:
    """Visits or people that the user leaves out by hand. The file need not exist.

    A list that would go unread is refused, since its people would stay in.
    """
    usual = home() / "data/exclude.csv"
    near = sorted([*home().glob("*"), *usual.parent.glob("*")])
    lists = [file for file in near if file.parent == usual.parent and is_exclusion_list(file)]
    chosen = lists[0] if lists and usual not in lists else usual
    # A download is never edited, so a list in it is in order once the study has its own.
    skipped = {cache_folder(), *[home() / "data/raw"] * bool(lists)}
    folders = [each for each in near if each not in skipped and not each.name.startswith(".")]
    strays = [file for file in near if file != chosen and resembles_exclusion_list(file)]
    strays += [file for each in folders for file in each.glob("[eE]*") if is_exclusion_list(file)]
    if strays := sorted(set(strays) - {chosen}):
        raise InputError(
            f"{', '.join(map(str, strays))} would go unread, and anyone listed there would stay "
            f"in. List people to leave out in {chosen} alone. Move other lists out of the study"
        )
    if chosen.is_symlink() and not chosen.exists():
        raise InputError(f"{chosen} is a link that leads nowhere. Mount or restore its target")
    return chosen


def raw_folder() -> Path:
    return SYNTHETIC.resolve() if param("synthetic") is not None else home() / "data/raw"


def all_params() -> dict[str, Any]:
    if not PARAMS.is_file():
        raise InputError(f"{Path.cwd()} is not a study: it has no {PARAMS}. See `alzfuse init`")
    return deepcopy(_parse_params(PARAMS.read_bytes()))


@lru_cache(1)
def _parse_params(content: bytes) -> dict[str, Any]:
    """`content` is here only to notice an edit."""
    return parse_settings(dict[str, Any], read_yaml(PARAMS), str(PARAMS))


def param(key: str) -> Any:
    """The value of a dotted key, unvalidated."""
    value: Any = all_params()
    for part in key.split("."):
        if not isinstance(value, dict) or part not in value:
            raise InputError(f"{key}: is missing from {PARAMS}")
        value = value[part]
    return value


def read_settings(kind: type[T], key: str) -> T:
    return parse_settings(kind, param(key), key)


def check_raw_is_apart() -> None:
    """Raw data may neither lie where the pipeline writes, nor hold the study."""
    raw = home() / "data/raw"
    if not os.path.lexists(raw):
        return
    if param("synthetic") is not None:
        raise InputError(
            f"synthetic: is set, but {raw} exists too. Set synthetic to null to use that data, "
            "or move it away to run the demo"
        )
    real = raw.resolve()
    data = raw.parent.resolve()  # it may be a link to a larger disk
    inside = any(map(real.is_relative_to, (home(), data))) and not real.is_relative_to(data / "raw")
    if inside or home().is_relative_to(real) or data.is_relative_to(real):
        raise InputError(
            f"{raw} leads to {real}, which overlaps the study. DVC deletes what it rebuilds, "
            "so keep the download outside the study, or in data/raw itself"
        )
