"""The Python API: an exported model, applied to new people. For research, not diagnosis.

predictor = Predictor.load("model")
predictions = predictor.predict_person(age=74, sex="F", t1="t1.nii.gz")
predictions.table
"""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from alzfuse.cohort.names import site_key
from alzfuse.cohort.sources import title, with_t1
from alzfuse.core.cache import Cache
from alzfuse.core.errors import InputError
from alzfuse.core.revisions import describe_changes
from alzfuse.core.settings import parse_settings
from alzfuse.deploy.baselines import baseline_votes
from alzfuse.deploy.contents import Contents, Split, prediction_versions
from alzfuse.deploy.folder import ModelFolder
from alzfuse.deploy.outcomes import Outcome, votes_by_visit
from alzfuse.deploy.output import check_folder, keep_cache_out_of_git
from alzfuse.deploy.people import NewPeople, read_manifest, read_person
from alzfuse.deploy.predictions import Predictions
from alzfuse.deploy.scans import Quality, model_inputs, preprocess
from alzfuse.deploy.votes import VisitInputs, fold_votes
from alzfuse.imaging.features import stored_scans
from alzfuse.report.words import listed
from alzfuse.tables.findings import printable
from alzfuse.uncertainty.conformal import never_rejected
from alzfuse.uncertainty.patterns import Pattern
from alzfuse.uncertainty.settings import UncertaintySettings

Location = str | Path
Values = Mapping[str, float | str | None]
NEW_SITE = "not harmonised, as no site that the model knows was given"


@dataclass(frozen=True)
class Predictor:
    folder: ModelFolder
    settings: UncertaintySettings
    fits: tuple[Split, ...]
    cache: Path | None
    timing: Mapping[str, Any]

    @classmethod
    def load(
        cls,
        folder: Location,
        *,
        coverage: float | None = None,
        mci_recall: float | None = None,
        fits: Sequence[Split] = (),
        cache: Location | None = None,
        pet_minutes: tuple[float, float] | None = None,
        pet_start_minutes: float | None = None,
        pet_milliseconds: bool = False,
        trust_code: bool = False,
    ) -> "Predictor":
        """Check and read a folder from `alzfuse export`.

        `coverage` and `mci_recall` replace the study's. `fits` chooses fold models, each by its
        repeat and fold, in place of all. `cache` is a folder that keeps preprocessed scans, so
        that a second run is quick; without it, nothing of a person stays behind. The `pet_`
        options are as in a study's `data` section; without `pet_minutes`, the study's is used.
        `trust_code` consents to running the model's plugins, or other code from outside alzfuse.
        """
        model = ModelFolder.load(Path(folder), trust_code)
        asked = {"coverage": coverage, "mci_recall": mci_recall}
        given = {name: value for name, value in asked.items() if value is not None}
        settings = parse_settings(UncertaintySettings, dict(model.contents.uncertainty) | given)
        settings.check_target(len(model.contents.classes), model.contents.ordered)
        chosen, known = {(repeat, fold) for repeat, fold in fits}, model.contents.fits
        for split in chosen.difference(known):
            raise InputError(
                f"this model has no repeat and fold {split}: they go from {known[0]} to {known[-1]}"
            )
        kept = tuple(split for split in known if split in chosen or not chosen)
        timing = {
            "pet_minutes": pet_minutes,
            "pet_start_minutes": pet_start_minutes,
            "pet_milliseconds": pet_milliseconds,
        }
        return cls(model, settings, kept, None if cache is None else Path(cache), timing)

    @property
    def model(self) -> Contents:
        return self.folder.contents

    def predict_person(
        self,
        *,
        age: float | str,
        sex: str,
        t1: Location | None = None,
        pet: Location | None = None,
        other_pets: Mapping[str, Location] | None = None,
        plasma: Values | None = None,
        measures: Values | None = None,
        site: str | None = None,
        subject: str = "person",
        out: Location | None = None,
    ) -> Predictions:
        """A scan is a NIfTI, MGZ or OASIS file, or a DICOM folder. Use the study's units.

        `other_pets` has the scans of the study's `data.pets`, by name. `site` is for a
        model that harmonises, and is named as in its study.
        The folder `out`, if given, is checked before any work and written after it.
        """
        facts = {"subject": subject, "age": age, "sex": sex, "site": site}
        values = [*(plasma or {}).items(), *(measures or {}).items()]
        for name in set(other_pets or ()) - self.model.pets.keys():
            raise InputError(
                f"this model has no PET {name!r}. It has {', '.join(self.model.pets) or 'no other'}"
            )
        given = {"t1": t1, "pet": pet, **(other_pets or {})}
        paths = {kind: Path(path) for kind, path in given.items() if path is not None}
        return self.predict_people(read_person(facts, values, paths, self.model, self.timing), out)

    def predict_manifest(self, path: Location, *, out: Location | None = None) -> Predictions:
        """A table with the columns subject, age and sex, and any of t1, pet, label and inputs."""
        return self.predict_people(read_manifest(Path(path), self.model, self.timing), out)

    def predict_people(
        self, people: NewPeople, out: Location | None, fallback: Cache | None = None
    ) -> Predictions:
        """Predict people who are already read. `fallback` is used if there is no `cache`."""
        if out is not None:
            check_folder(Path(out), people.visits)
        visits, model = people.visits, self.model
        has = {visit: people.has(visit, model) for visit in visits.index}
        runnable = [visit for visit in visits.index if model.pattern_for(has[visit])]
        if not runnable:
            raise InputError(self._why_none_runs(people, visits.index[0], has[visits.index[0]]))
        with self._cache(fallback) as cache:
            folders, quality = preprocess(people, runnable, model, cache)
            passed, scans = {}, {}
            for visit in visits.index:
                own = quality.setdefault(visit, Quality())
                left = has[visit] - set(own.dropped)
                if not (pattern := model.pattern_for(left)):
                    own.problems.append(self._why_none_runs(people, visit, left))
                elif not own.problems:
                    passed[visit] = pattern
                    if visit in folders and "t1" in left:
                        scans[visit] = stored_scans(
                            folders[visit], people.scans[visit].keys() & left
                        )
            table = model_inputs(visits.loc[list(passed)], scans, model, cache)
            inputs, outcomes = VisitInputs(table, scans, people.sites), dict[str, Outcome]()
            for pattern in model.patterns:
                if group := [visit for visit, own in passed.items() if own == pattern]:
                    outcomes |= self._assess(pattern, inputs.take(group), cache)
            validating = "label" in visits and visits.loc[list(passed), "label"].nunique() > 1
            baselines = baseline_votes(self.folder, self.fits, inputs, cache) if validating else {}
        differences = list(people.differences)
        if validating and (unscored := [name for name in model.baselines if name not in baselines]):
            differences.append(f"These people lack inputs of the baseline {listed(unscored)}.")
        for visit, flag in self._flags(people, table, outcomes):
            quality[visit].flags.append(flag)
        predictions = Predictions(
            model,
            self.folder.reference,
            self.settings,
            visits,
            quality,
            outcomes,
            self.folder.reference.regions(table),
            list(self._notes(people)),
            baselines,
            differences,
        )
        if out is not None:
            predictions.write(out)
        return predictions

    def _assess(self, pattern: Pattern, inputs: VisitInputs, cache: Cache) -> dict[str, Outcome]:
        votes = fold_votes(self.folder, pattern.weights, pattern.uses, self.fits, inputs, cache)
        by_branch = {name: votes_by_visit(votes, name) for name in votes.models}
        calibration = self.model.calibrations[pattern.name]
        folds = tuple(each for each in calibration.folds if (each.repeat, each.fold) in self.fits)
        assessed = calibration.model_copy(update={"folds": folds}).assess(
            pattern.fuse(votes, self.model.soft_decision), self.settings
        )
        too_few = never_rejected(folds, self.settings.coverage)
        return {
            visit: Outcome(
                pattern,
                assessed.take(np.array([row])),
                too_few,
                {name: each[row] for name, each in by_branch.items()},
            )
            for row, visit in enumerate(inputs.table.index)
        }

    def _flags(
        self, people: NewPeople, table: pd.DataFrame, outcomes: Mapping[str, Outcome]
    ) -> Iterator[tuple[str, str]]:
        """Each visit whose inputs call for care, and why."""
        yield from self.folder.reference.unlike(table)
        known_sites = set(map(site_key, self.model.harmonised_sites))
        for visit, outcome in outcomes.items():
            if imputed := self._imputed(people.visits.loc[visit], outcome.pattern):
                yield visit, f"not given, and so imputed: {', '.join(imputed)}"
            if known_sites and site_key(people.sites.get(visit, "")) not in known_sites:
                yield visit, NEW_SITE

    def _imputed(self, given: pd.Series, pattern: Pattern) -> list[str]:
        """The gaps in sources that were used. One that is wholly absent is reported as that."""
        model = self.model
        used = {"plasma": model.markers, "table": model.measures}
        read = {column for name in pattern.weights for column in model.branches[name].columns}
        names = (name for source in pattern.uses for name in used.get(source, ()))
        gaps = (name for name in names if name in read and pd.isna(given[name]))
        return list(dict.fromkeys(map(model.written_as, gaps)))

    def _why_none_runs(self, people: NewPeople, visit: str, has: set[str]) -> str:
        model = self.model
        absent = (name for name in model.measures if pd.isna(people.visits.at[visit, name]))
        words = {"table": listed(list(dict.fromkeys(map(model.written_as, absent))))}
        wants = [
            f"{name} needs {listed([words.get(s, title(s)) for s in needed if s not in has])}"
            for name, branch in model.branches.items()
            for needed in [branch.needed or with_t1(branch.reads)]
        ]
        return f"no branch can run on what was given: {'; '.join(wants)}"

    def _notes(self, people: NewPeople) -> Iterator[str]:
        yield from (f"{printable(row.where)}: {row.what}" for row in people.skipped)
        if people.unread:
            yield f"given, but not read by this model: {printable(', '.join(people.unread))}"
        made, models = self.model.software, self.folder.models().values()
        changes = describe_changes(made.made_with, prediction_versions(models, with_scans=True))
        if changes or not made.made_with:
            yield (
                f"the model was made by alzfuse {printable(made.alzfuse)} with other code or "
                "libraries than these, so results can differ from its study's"
                + f" ({printable(', '.join(changes))})"
                * bool(changes)
            )

    @contextmanager
    def _cache(self, fallback: Cache | None) -> Iterator[Cache]:
        if self.cache:
            keep_cache_out_of_git(self.cache)
        with tempfile.TemporaryDirectory(prefix="alzfuse-") as scratch:
            yield Cache(self.cache.absolute()) if self.cache else fallback or Cache(Path(scratch))
