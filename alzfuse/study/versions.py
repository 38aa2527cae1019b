"""A study's commits and DVC experiments, and the predictions that each holds."""

import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from ruamel.yaml import YAML

from alzfuse.core.errors import InputError, did_you_mean
from alzfuse.evaluation.out_of_fold import by_model
from alzfuse.evaluation.predictions import read_predictions
from alzfuse.evaluation.settings import unique_name
from alzfuse.study.folder import StudyFolder
from alzfuse.study.git import git
from alzfuse.study.predictions import GROUPS

WORKSPACE = "workspace"
PREDICTING_STAGES = (
    *("ingest", "preprocess", "features", "folds"),
    *("train", "baselines", "benchmark", "fuse", "stack"),
)
EXPERIMENT = re.compile(r"^(\w+) refs/exps/([0-9a-f]{2})/([0-9a-f]{38})/(.+)$", re.MULTILINE)


@dataclass(frozen=True)
class Version:
    """A commit, or the workspace if `commit` is empty. An experiment has the commit it ran on."""

    name: str
    commit: str
    parent: str = ""

    def text(self, study: StudyFolder, file: str) -> str:
        """Read a file that git tracks. It is empty if this version lacks it."""
        if not self.commit:
            path = study.root / file
            return path.read_text(encoding="utf-8") if path.exists() else ""
        tracked = git(study.root, "ls-tree", self.commit, file)
        return git(study.root, "show", f"{self.commit}:./{file}") if tracked else ""

    def params(self, study: StudyFolder) -> dict[str, Any]:
        """Read its params by dotted key, as they last ran. dvc.lock has all but `target`."""
        params, lock = (
            YAML(typ="safe").load(self.text(study, file)) or {}
            for file in ("params.yaml", "dvc.lock")
        )
        for stage in PREDICTING_STAGES:
            params |= lock.get("stages", {}).get(stage, {}).get("params", {}).get("params.yaml", {})
        return dict(_flat(params))

    def predictions(self, study: StudyFolder) -> dict[str, pd.DataFrame]:
        """Read each model's table, from DVC's cache or else from the remote."""
        tables: dict[str, pd.DataFrame] = {}
        with tempfile.TemporaryDirectory() as scratch:
            holder = self._fetched(study, Path(scratch)) if self.commit else study
            for group in (each for each in GROUPS if holder.predictions_file(each).exists()):
                for model, rows in by_model(read_predictions(holder.predictions_file(group))):
                    tables[unique_name(group, model, tables)] = rows
        if not tables:
            raise InputError(f"{self.name} holds no predictions. Choose a version that has run")
        return tables

    def _fetched(self, study: StudyFolder, scratch: Path) -> StudyFolder:
        from dvc.api import DVCFileSystem
        from dvc.exceptions import DvcException

        copy, files = StudyFolder(scratch), DVCFileSystem(str(study.root.resolve()), self.commit)
        lock = self.text(study, "dvc.lock")
        for file in map(copy.predictions_file, GROUPS):
            try:
                if (name := file.relative_to(scratch).as_posix()) in lock:
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.write_bytes(files.read_bytes(name))
            except (DvcException, OSError):
                raise InputError(
                    f"{name} of {self.name} is in neither DVC's cache nor its remote. Have it "
                    "pushed from where it ran, or run that version again"
                ) from None
        return copy


def experiments(study: StudyFolder) -> list[Version]:
    """List the finished DVC experiments, oldest first."""
    listing = ("for-each-ref", "--sort=committerdate", "--format=%(objectname) %(refname)")
    found = EXPERIMENT.findall(git(study.root, *listing, "refs/exps"))
    return [Version(name, commit, start + rest) for commit, start, rest, name in found]


def find_version(study: StudyFolder, name: str, known: Sequence[Version]) -> Version:
    """Resolve `workspace`, the name of one of the `known` experiments, or any git revision."""
    if name == WORKSPACE:
        return Version(name, "")
    if len(named := [each for each in known if each.name == name]) > 1:
        commits = " or ".join(each.commit[:7] for each in named)
        raise InputError(f"several experiments are called {name}. Give {commits} instead")
    try:
        asked = f"{named[0].commit if named else name}^{{commit}}"
        commit = git(study.root, "rev-parse", "--verify", "--end-of-options", asked).strip()
    except InputError:
        hint = did_you_mean(name, ["HEAD", WORKSPACE, *(each.name for each in known)])
        raise InputError(f"there is no commit or experiment {name!r}: {hint}") from None
    return Version(name, commit, next((each.parent for each in known if each.commit == commit), ""))


def count_tried(study: StudyFolder, versions: Sequence[Version], known: Sequence[Version]) -> int:
    """Count the different results, the first version's aside, from which these were picked.

    Those are the given ones, the commits between them, and all experiments on any of these.
    """
    head = git(study.root, "rev-parse", "HEAD").strip()
    first, *others = starts = [each.parent or each.commit or head for each in versions]
    commits = set(starts)
    for each in set(others):  # one range at a time, or git drops from all what any one excludes
        commits.update(git(study.root, "rev-list", f"{first}...{each}").split())
    tried = [*versions, *(Version("", each) for each in commits)]
    tried += [each for each in known if each.parent in commits]
    return len({each.text(study, "dvc.lock") for each in tried} - {""}) - 1


def _flat(params: Mapping[str, Any], start: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in params.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{start}{key}.")
        else:
            yield f"{start}{key}", value
