"""The Python API of a study."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from alzfuse.cohort.cohort import Cohort
from alzfuse.core.files import read_csv, read_json
from alzfuse.evaluation.roles import UNRANKED
from alzfuse.study.feature_file import load_features
from alzfuse.study.folder import StudyFolder
from alzfuse.study.predictions import GROUPS, all_predictions

if TYPE_CHECKING:
    from alzfuse.deploy.predictions import Predictions
    from alzfuse.deploy.predictor import Predictor

Location = str | PathLike[str]


class Study:
    """The study in the folder `path`, from any working directory.

    Its tables are read anew on each access, as `dvc repro` or `dvc pull` last left them. They hold
    individuals' data. Faults that you can mend raise `alzfuse.InputError`.
    """

    def __init__(self, path: Location = ".") -> None:
        self.path = Path(path).expanduser().resolve()
        self._folder = StudyFolder.open(self.path)

    def __repr__(self) -> str:
        return f"Study({str(self.path)!r})"

    @classmethod
    def create(
        cls, path: Location, *, data: Location | None = None, preset: str | None = None
    ) -> "Study":
        """Make a study, as `alzfuse init` does, and print what was chosen for it."""
        from alzfuse.study.create import create_study

        download = None if data is None else Path(data).expanduser()
        for line in create_study(Path(path).expanduser(), preset, download):
            print(line)
        return cls(path)

    @property
    def params(self) -> dict[str, Any]:
        """The content of params.yaml."""
        return self._folder.params()

    @property
    def cohort(self) -> pd.DataFrame:
        """A row per person who passed QC, from their first visit, indexed by subject.

        It has `label`, `age`, `sex`, `site`, the tables' inputs, and columns that only describe.
        """
        self._folder.require(self._folder.cohort)
        return Cohort.load(self._folder.cohort).subjects().set_index("subject")

    @property
    def features(self) -> pd.DataFrame:
        """All that a model may read, as numbers: a row per person, indexed by subject."""
        self._folder.require(self._folder.features)
        return load_features(self._folder)

    @property
    def feature_dictionary(self) -> pd.DataFrame:
        """Each feature's `source`, `description`, `unit` and count of `missing` values."""
        from alzfuse.study.dictionary import feature_dictionary

        return feature_dictionary(self.features, Cohort.load(self._folder.cohort).description)

    @property
    def folds(self) -> pd.DataFrame:
        """A row per repeat, fold and person: `repeat, seed, fold, subject, role, inner`."""
        self._folder.require(self._folder.folds)
        return read_csv(self._folder.folds)

    @property
    def predictions(self) -> pd.DataFrame:
        """The out-of-fold predictions of the models that the report ranks.

        The columns are `model, repeat, fold, subject, label, p_<class>..., decision`. A fusion's
        ablations, and learned fusions that are not fully nested, are left out.
        """
        self._folder.require(*map(self._folder.predictions_file, GROUPS))
        tables, roles, _ = all_predictions(self._folder)
        ranked = (rows.assign(model=n) for n, rows in tables.items() if roles[n] not in UNRANKED)
        return pd.concat(ranked, ignore_index=True)

    @property
    def statistics(self) -> dict[str, Any]:
        """Every figure of the report, as metrics/statistics.json has them."""
        self._folder.require(file := self._folder.metrics / "statistics.json")
        return read_json(file)

    def cross_validate(
        self,
        model: Any,
        features: str | Sequence[str] | None = None,
        *,
        name: str | None = None,
    ) -> pd.DataFrame:
        """Fit a model on the study's folds, and return its table in the form of `predictions`.

        Args:
            model: A scikit-learn classifier or pipeline, an `alzfuse.Model`, or a dict as in
                params.yaml. A dict's fits are cached and run in parallel, as a stage's are. An
                object is fitted afresh, in this process.
            features: The columns that it reads, by name or by shell pattern such as `plasma.*`.
            name: What the table calls it. By default, its class or its `model`.
        """
        from alzfuse.study.cross_validation import cross_validate_one

        patterns = [features] if isinstance(features, str) else features
        return cross_validate_one(self._folder, model, patterns, name)

    def check(self) -> list[str]:
        """The problems that `alzfuse check` would list. There are none if the study can run."""
        from alzfuse.study.check import check_study
        from alzfuse.tables.findings import describe

        return list(describe(check_study(self._folder)[1].problems))

    def audit(self, *, networks: bool = False, shuffles: int = 5) -> pd.DataFrame:
        """Run `alzfuse audit`. Returns a row per check: its `outcome`, and its `details`."""
        from alzfuse.study.audit import audit

        checks = audit(self._folder, networks, shuffles)
        rows = [(each.title, each.outcome, "\n".join(each.lines)) for each in checks]
        return pd.DataFrame(rows, columns=["check", "outcome", "details"]).set_index("check")

    def compare(
        self, *versions: str, model: str | None = None, metric: str | None = None, tried: int = 0
    ) -> pd.DataFrame:
        """Test each version against the first, as `alzfuse compare` does.

        Returns a row per version: what `changed`, its `score` and the `reference_score`, their
        `difference` from `low` to `high`, `p`, `p_holm` and the `verdict`.
        """
        from alzfuse.study.compare import compare_study

        return compare_study(self._folder, versions, model, metric, tried)

    def validate(
        self,
        predictor: "Predictor",
        *,
        out: Location | None = None,
        allow_differences: bool = False,
    ) -> "Predictions":
        """Apply another study's model to this cohort, as `alzfuse predict --study` does."""
        from alzfuse.study.external import validate_on

        folder = None if out is None else Path(out).expanduser()
        return validate_on(self._folder, predictor, folder, allow_differences)

    def export(self, folder: Location, *, allow_training_rows: bool = False) -> Path:
        """Write the fused model for `alzfuse.Predictor`, as `alzfuse export` does."""
        from alzfuse.study.export import export_model

        export_model(self._folder, path := Path(folder).expanduser(), allow_training_rows)
        return path
