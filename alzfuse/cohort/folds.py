"""The one fold table that every model shares (fusion paper 3.2, benchmark paper 5)."""

import math
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field, field_validator

from alzfuse.core.errors import InputError
from alzfuse.core.settings import Settings

HELD_OUT = -1
VALIDATION = 0
MAX_FOLDS = 100


class FoldSettings(Settings):
    """The `folds` section: `k` outer and `inner` inner folds, repeated for each of `seeds`.

    `hold_out: each_site` makes a fold of every site, whatever `k` is.
    """

    k: int = Field(5, ge=2, le=MAX_FOLDS)
    seeds: tuple[Annotated[int, Field(ge=0, lt=2**32)], ...] = Field((7,), min_length=1)
    inner: int = Field(5, ge=2, le=MAX_FOLDS)
    balance: tuple[Literal["age_band", "sex"], ...] = ()
    age_bands: tuple[float, ...] = (70, 80)
    hold_out: Literal["people", "sites", "each_site"] = "people"

    @field_validator("seeds", "age_bands")
    @classmethod
    def _distinct(cls, values: tuple[float, ...]) -> tuple[float, ...]:
        if len(set(values)) < len(values):
            raise ValueError(f"should not repeat a value, got {list(values)}")
        return values

    @property
    def by_site(self) -> bool:
        """Whether whole sites are held out."""
        return self.hold_out != "people"


def make_folds(
    subjects: pd.DataFrame, settings: FoldSettings, scans: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Make the fold table: `repeat, seed, fold, subject, role, inner`.

    It has a row per repeat, fold and person, and a column `site` if whole sites are held out.

    `inner` numbers the inner folds of the training people. The first is the validation set.
    `scans` marks, by subject, who has each optional scan. Those people are spread evenly too.
    """
    if subjects["subject"].duplicated().any():
        raise ValueError("folds are made from one row per person, not per visit")
    check_class_sizes(subjects["label"], settings)
    people = subjects.sort_values("subject", ignore_index=True)
    people["age_band"] = np.searchsorted(sorted(settings.age_bands), people["age"], side="right")
    has = pd.DataFrame(index=people["subject"]) if scans is None else scans.loc[people["subject"]]
    strata = pd.concat(
        [people["label"], has.reset_index(drop=True), people[list(settings.balance)]], axis=1
    )
    tables = []
    for repeat, seed in enumerate(settings.seeds):
        random = np.random.default_rng(seed)
        if settings.by_site:
            outer = _split_by_site(people, settings, seed)
        else:
            outer = stratify(strata, settings.k, random)
        for fold in range(outer.max() + 1):
            inner, training = np.full(len(people), HELD_OUT), outer != fold
            sites = people["site"][training] if settings.by_site else None
            inner[training] = inner_folds(strata[training], sites, settings.inner, random)
            role = np.select(
                [inner == HELD_OUT, inner == VALIDATION], ["test", "validation"], "train"
            )
            split = {"repeat": repeat, "seed": seed, "fold": fold, "subject": people["subject"]}
            tables.append(pd.DataFrame({**split, "role": role, "inner": inner}))
    table = pd.concat(tables, ignore_index=True)
    return table.merge(people[["subject", "site"]]) if settings.by_site else table


def inner_folds(
    strata: pd.DataFrame, sites: pd.Series | None, count: int, random: np.random.Generator
) -> np.ndarray:
    """Number the inner folds of training people. The first column of `strata` is their class.

    With `sites`, they are of whole sites, and fewer than `count` if that is needed to give the
    validation set every class. If even two such folds cannot, people are split.
    """
    if sites is not None:
        labels = strata.iloc[:, 0].to_numpy()
        has_all_scans = strata.select_dtypes(bool).all(axis=1).to_numpy()
        for fewer in range(min(count, sites.nunique()), 1, -1):
            inner = _group_sites(labels, sites, fewer, int(random.integers(2**32)))
            sizes = pd.crosstab(inner, labels, has_all_scans, aggfunc="sum").fillna(0).to_numpy()
            complete = np.flatnonzero(sizes.all(1))
            if len(sizes) == fewer and len(complete) and (sizes.sum(0) - sizes).min() >= 2:
                # A network does not train on its validation set, so that must not be too large.
                excess = np.abs(np.log(sizes.sum(1)[complete] / sizes.sum() * count))
                return (inner - complete[excess.argmin()]) % fewer
    return stratify(strata, count, random)


def stratify(strata: pd.DataFrame, fold_count: int, random: np.random.Generator) -> np.ndarray:
    """Assign rows to folds in turn, in order of stratum and at random within one.

    Each class, and each stratum however small, then differs by at most one person between folds.
    """
    codes = [pd.factorize(strata[column], sort=True)[0] for column in strata]
    order = np.lexsort([random.random(len(strata)), *reversed(codes)])
    fold = np.empty(len(strata), int)
    fold[order] = np.arange(len(strata)) % fold_count
    return fold


def min_class_size(settings: FoldSettings) -> int:
    """Count the people that a class needs to appear in every outer and inner fold."""
    if settings.hold_out == "each_site":
        return settings.inner
    return max(settings.k, math.ceil(settings.inner * settings.k / (settings.k - 1)))


def check_class_sizes(labels: pd.Series, settings: FoldSettings) -> None:
    """Refuse classes that are too small to appear in every outer and inner fold."""
    needed = min_class_size(settings)
    counts = labels.value_counts()
    if small := [f"{name} has {count}" for name, count in counts.items() if count < needed]:
        raise InputError(
            f"folds: k={settings.k} with inner={settings.inner} needs {needed} people in each "
            f"class, but {' and '.join(small)}. Lower folds.k or folds.inner, or add people"
        )


def _split_by_site(people: pd.DataFrame, settings: FoldSettings, seed: int) -> np.ndarray:
    sites, labels, each = people["site"], people["label"], settings.hold_out == "each_site"
    if sites.isna().any():
        raise InputError(
            f"folds.hold_out: {settings.hold_out} needs a site for everyone, but "
            f"{sites.isna().sum()} people have none. Give them one, or hold out people"
        )
    count = sites.nunique()
    if each and not 2 <= count <= MAX_FOLDS:
        raise InputError(
            f"folds.hold_out: each_site needs at least 2 sites and at most {MAX_FOLDS}, but there "
            f"are {count}. Set it to {'people' if count < 2 else 'sites'}"
        )
    if not each and count < settings.k:
        raise InputError(
            f"folds.hold_out: sites needs at least {settings.k} sites, but there are {count}. "
            f"Set it to {'people' if count < 2 else 'each_site'}"
        )
    if each:
        outer = pd.factorize(sites, sort=True)[0]
    else:
        outer = _group_sites(labels.to_numpy(), sites, settings.k, seed)
    held_out = pd.crosstab(outer, labels)
    for (fold, name), left in (held_out.sum() - held_out).stack().items():
        if left < settings.inner:
            raise InputError(
                f"folds.hold_out: without site {', '.join(sorted(set(sites[outer == fold])))}, "
                f"{name} has {left} people to train on, and needs {settings.inner}. Leave that "
                "class out of the target, lower folds.inner, or hold out people"
            )
    return outer


def _group_sites(labels: np.ndarray, sites: pd.Series, count: int, seed: int) -> np.ndarray:
    """Number folds of whole sites, whose mixes of classes are as alike as the sites allow."""
    from sklearn.model_selection import StratifiedGroupKFold

    folds = np.empty(len(labels), int)
    splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
    for fold, (_, test) in enumerate(splitter.split(labels, labels, sites)):
        folds[test] = fold
    return folds
