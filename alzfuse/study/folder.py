"""Where a study keeps each file, and its params."""

from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from alzfuse.cohort.target_settings import TargetSettings
from alzfuse.core.entry import MANIFEST
from alzfuse.core.errors import InputError
from alzfuse.core.settings import parse_settings, read_yaml

if TYPE_CHECKING:
    from alzfuse.core.cache import Cache

T = TypeVar("T")

# The sections of params.yaml that name models.
MODEL_GROUPS = BRANCHES, BASELINES, BENCHMARK = ("branches", "baselines", "benchmark")
# The branches again, fitted inside each fold for the learned fusions.
NESTED = "nested"
# Also keeps these outs from being empty in a study without scans, which DVC would warn of.
PER_VISIT = "A folder per visit. These are individuals' data, and must stay out of git.\n"


class StudyFolder:
    """The paths of the study at `root`.

    Under `dvc exp run --temp`, `root` is a copy without ignored files. The raw data and the cache
    are then found in `home`, the original.
    """

    def __init__(self, root: Path = Path(), home: Path | None = None) -> None:
        self.root, self.home, data = root, (home or root).resolve(), root / "data"
        self.params_file = root / "params.yaml"
        self.pin = root / "requirements.txt"
        self.data = data
        self.stage_lock = data / ".stage.lock"
        self.pointer = data / "source.json"
        self.download = self.home / "data/raw"
        self.synthetic = data / "synthetic"
        self.ingested = data / "ingested"
        self.preprocessed = data / "preprocessed"
        self.qc = data / "qc"
        self.cohort = data / "cohort"
        self.regions = data / "regions"
        self.features = data / "features.csv"
        self.folds = data / "folds.csv"
        self.models = data / "models"
        self.explained = data / "explained"
        self.predictions = data / "predictions"
        self.diagnostics = data / "diagnostics"
        self.metrics = root / "metrics"
        self.stamps = self.metrics / "stamps.json"
        self.digest_memory = self.home / "data/cache/raw-digests.json"

    @classmethod
    def open(cls, root: Path = Path(), home: Path | None = None) -> "StudyFolder":
        """The study at `root`. Refuses a folder that is none, or that needs an upgrade."""
        study = cls(root, home)
        study.params()
        if study.holds_old_copy:
            raise InputError(
                f"{root.resolve()} holds its own copy of an earlier alzfuse. Run `alzfuse upgrade` "
                "there, which keeps its results"
            )
        return study

    @property
    def holds_old_copy(self) -> bool:
        """Whether it has layout 1, in which a study was a copy of the library."""
        return (self.root / "pipeline.txt").is_file()

    @property
    def cache(self) -> "Cache":
        from alzfuse.core.cache import Cache  # here, since it loads pandas

        return Cache(self.home / "data/cache")

    @property
    def is_synthetic(self) -> bool:
        return self.param("synthetic") is not None

    @property
    def target(self) -> TargetSettings:
        """The `target` section, which params may leave out."""
        return parse_settings(TargetSettings, self.params().get("target"), "target")

    @property
    def raw(self) -> Path:
        """The folder of raw data: the user's download, or the synthetic one."""
        return self.synthetic.resolve() if self.is_synthetic else self.download

    def predictions_file(self, group: str) -> Path:
        return self.predictions / f"{group}.csv"

    def diagnostics_file(self, group: str) -> Path:
        return self.diagnostics / f"{group}.json"

    def recipes_file(self, group: str) -> Path:
        """The params that a group's models were last trained with."""
        return self.models / group / "recipes.json"

    def fit_folder(self, group: str, model: str, repeat: int, fold: int) -> Path:
        return self.models / group / model / f"repeat{repeat}-fold{fold}"

    def published_entries(self) -> list[Path]:
        """The cache entries that are in the outs."""
        depths = {self.preprocessed: "*", self.regions: "*", self.models: "*/*/*"}
        return [f.parent for out, depth in depths.items() for f in out.glob(f"{depth}/{MANIFEST}")]

    def require(self, *outs: Path) -> None:
        """Refuse unless these results are there."""
        for out in outs:
            if not out.exists():
                raise InputError(f"{out} is missing. Run `dvc repro` or `dvc pull` first")

    def params(self) -> dict[str, Any]:
        """All of params.yaml, unvalidated."""
        file = self.params_file
        if not file.is_file():
            raise InputError(
                f"{self.root.resolve()} is not a study: it has no {file.name}. See `alzfuse init`"
            )
        return deepcopy(_parse_params(file, file.read_bytes()))

    def param(self, key: str) -> Any:
        """One section of params.yaml, unvalidated."""
        if key not in (params := self.params()):
            raise InputError(f"{key}: is missing from {self.params_file}")
        return params[key]

    def settings(self, kind: type[T], key: str) -> T:
        """One section of params.yaml, validated."""
        return parse_settings(kind, self.param(key), key)


@lru_cache(1)
def _parse_params(file: Path, content: bytes) -> dict[str, Any]:
    """`content` is here only to notice an edit."""
    return parse_settings(dict[str, Any], read_yaml(file), str(file))
