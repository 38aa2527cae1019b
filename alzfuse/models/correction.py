"""`harmonise` and `adjust_for`: what is done to a model's features before it sees them.

A correction is learned from a fold's training people without their labels, and saved with the fit.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from alzfuse.cohort.names import site_key
from alzfuse.core.errors import InputError
from alzfuse.core.files import read_json, write_json
from alzfuse.models.arrays import load_arrays, save_arrays
from alzfuse.models.contract import DEMOGRAPHICS, Dataset, Model
from alzfuse.models.harmonisation import MIN_SITE_PEOPLE, NO_SITE, Combat, covariate_slopes
from alzfuse.models.tabular.scaling import SCALER_FILE, Scaler

FOLDER, NAMES_FILE = "correction", "names.json"
MAX_CATEGORIES = 3  # a column with so few values, such as an allele count, is no measurement


def is_corrected(model: Model) -> bool:
    """Tell whether a model asks for either correction."""
    return bool(model.harmonise or model.adjust_for)


def covariates_of(model: Model, people: Dataset) -> list[str]:
    """List the columns that a model's correction reads. ComBat keeps the effects of them all."""
    kept = people.columns(DEMOGRAPHICS) if model.harmonise else []
    return list(dict.fromkeys([*kept, *people.require(model.adjust_for or ())]))


def columns_read(model: Model, people: Dataset) -> list[str]:
    """List a model's own columns, and then those that only its correction reads."""
    return list(dict.fromkeys([*model.columns(people), *covariates_of(model, people)]))


def check_correction(model: Model, people: Dataset, columns: set[str]) -> None:
    """Refuse a correction that could not do what it says. `columns` are the model's own."""
    if "site" in (model.adjust_for or ()):
        raise InputError("adjust_for takes numbers. For the site, write harmonise: combat")
    untouched = {*DEMOGRAPHICS, *covariates_of(model, people)}
    if is_corrected(model) and columns <= untouched:
        raise InputError(
            f"{'harmonise' if model.harmonise else 'adjust_for'} corrects features other than age, "
            "sex and the covariates, and never voxels. This model reads none, so remove that key"
        )
    if model.harmonise and (reason := people.why_barred("site")):
        raise InputError(f"harmonise needs each person's site, but {reason}. Remove harmonise")
    if model.harmonise and len(_large_sites(people.sites.values())) < 2:
        raise InputError(
            f"harmonise needs two sites of {MIN_SITE_PEOPLE} people or more. Give the data a "
            "column site, or remove harmonise"
        )


@dataclass(frozen=True)
class Correction:
    """`features` are corrected, using `covariates`. The model is then given its `columns`.

    `slopes` has a row per covariate, which is zero for one that is not adjusted for.
    """

    columns: list[str]
    features: list[str]
    covariates: list[str]
    sites: list[str]
    scaler: Scaler
    combat: Combat
    slopes: np.ndarray

    @classmethod
    def fit(cls, model: Model, people: Dataset) -> "Correction":
        """Learn from a fold's training people, as `narrow` leaves them."""
        table, adjusted = people.table, people.columns(model.adjust_for or ())
        covariates = people.columns([*DEMOGRAPHICS, *(model.adjust_for or ())])
        columns = [name for name in table if name not in people.only_for_correction]
        varied = table[columns].nunique() > MAX_CATEGORIES
        features = [name for name in columns if varied[name] and name not in covariates]
        scaler = Scaler.fit(table[covariates].to_numpy(float))
        values, terms = table[features].to_numpy(float), scaler(table[covariates].to_numpy(float))
        sites = _large_sites(people.sites.values())
        numbers = _site_numbers(people, sites)
        combat = Combat.fit(values, numbers, terms)
        slopes, rows = np.zeros(combat.slopes.shape), np.isin(covariates, adjusted)
        slopes[rows] = covariate_slopes(combat(values, numbers, terms), terms[:, rows])
        return cls(columns, features, covariates, sites, scaler, combat, slopes)

    def __call__(self, people: Dataset) -> Dataset:
        """Return the people as the model sees them, which is without their sites."""
        table, terms = people.table, self.scaler(people.table[self.covariates].to_numpy(float))
        sites = _site_numbers(people, self.sites)
        values = self.combat(table[self.features].to_numpy(float), sites, terms)
        changed = pd.DataFrame(values - terms @ self.slopes, table.index, self.features)
        table = pd.concat([changed, table.drop(columns=self.features)], axis=1)[self.columns]
        return replace(people, table=table, sites={}, only_for_correction=())

    def save(self, fit: Path) -> None:
        """Write the correction into a fit's folder."""
        names = {key: getattr(self, key) for key in ("columns", "features", "covariates", "sites")}
        write_json(fit / FOLDER / NAMES_FILE, names)
        self.scaler.save(fit / FOLDER / SCALER_FILE)
        save_arrays(fit / FOLDER / "combat.safetensors", vars(self.combat))
        save_arrays(fit / FOLDER / "adjustment.safetensors", {"slopes": self.slopes})

    @classmethod
    def load(cls, fit: Path) -> "Correction":
        """Read what `save` wrote."""
        return cls(
            **read_json(fit / FOLDER / NAMES_FILE),
            scaler=Scaler.load(fit / FOLDER / SCALER_FILE),
            combat=Combat(**load_arrays(fit / FOLDER / "combat.safetensors")),
            slopes=load_arrays(fit / FOLDER / "adjustment.safetensors")["slopes"],
        )


def corrected(model: Model, people: Dataset, fit: Path) -> Dataset:
    """Apply the correction, if any, of the model that was fitted into this folder."""
    return Correction.load(fit)(people) if is_corrected(model) else people


def harmonised_sites(fit: Path) -> list[str]:
    """List the sites that a harmonised fit has estimates for."""
    return read_json(fit / FOLDER / NAMES_FILE)["sites"]


def _large_sites(sites: Collection[str]) -> list[str]:
    sizes = pd.Series(list(sites)).value_counts()
    return sorted(sizes.index[sizes >= MIN_SITE_PEOPLE])


def _site_numbers(people: Dataset, sites: list[str]) -> np.ndarray:
    numbers = {site_key(site): number for number, site in enumerate(sites)}
    own = (people.sites.get(subject) for subject in people.table.index)
    return np.array([numbers.get(site_key(s), NO_SITE) if s else NO_SITE for s in own], int)
