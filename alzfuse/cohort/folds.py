"""The one fold table that every model shares (fusion paper 3.2, benchmark paper 5)."""

from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field, field_validator

from alzfuse.core.errors import InputError
from alzfuse.core.settings import Settings

HELD_OUT = -1
VALIDATION = 0


class FoldSettings(Settings):
    """The `folds` section: `k` outer and `inner` inner folds, repeated for each of `seeds`."""

    k: int = Field(5, ge=2, le=100)
    seeds: tuple[Annotated[int, Field(ge=0, lt=2**32)], ...] = Field((7,), min_length=1)
    inner: int = Field(5, ge=2, le=100)
    balance: tuple[Literal["age_band", "sex"], ...] = ()
    age_bands: tuple[float, ...] = (70, 80)
    hold_out: Literal["people", "sites"] = "people"

    @field_validator("seeds", "age_bands")
    @classmethod
    def _distinct(cls, values: tuple[float, ...]) -> tuple[float, ...]:
        if len(set(values)) < len(values):
            raise ValueError(f"should not repeat a value, got {list(values)}")
        return values


def make_folds(
    subjects: pd.DataFrame, settings: FoldSettings, scans: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Make the fold table: `repeat, seed, fold, subject, role, inner`.

    It has a row per repeat, fold and person.

    `inner` numbers the inner folds of the training people. The first is the validation set.
    `scans` marks, by subject, who has each optional scan. Those people are spread evenly too.
    """
    if subjects["subject"].duplicated().any():
        raise ValueError("folds are dealt from one row per person, not per visit")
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
        if settings.hold_out == "sites":
            outer = _split_by_site(people, settings, seed)
        else:
            outer = stratify(strata, settings.k, random)
        for fold in range(settings.k):
            inner = np.full(len(people), HELD_OUT)
            inner[outer != fold] = stratify(strata[outer != fold], settings.inner, random)
            role = np.select(
                [inner == HELD_OUT, inner == VALIDATION], ["test", "validation"], "train"
            )
            split = {"repeat": repeat, "seed": seed, "fold": fold, "subject": people["subject"]}
            tables.append(pd.DataFrame({**split, "role": role, "inner": inner}))
    return pd.concat(tables, ignore_index=True)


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
    return max(settings.k, -(-settings.inner * settings.k // (settings.k - 1)))


def check_class_sizes(labels: pd.Series, settings: FoldSettings) -> None:
    """Refuse classes that are too small to appear in every outer and inner fold."""
    least = min_class_size(settings)
    counts = labels.value_counts()
    if small := [f"{name} has {count}" for name, count in counts.items() if count < least]:
        raise InputError(
            f"folds: k={settings.k} with inner={settings.inner} needs {least} people in each "
            f"class, but {' and '.join(small)}. Lower folds.k or folds.inner, or add people"
        )


def _split_by_site(people: pd.DataFrame, settings: FoldSettings, seed: int) -> np.ndarray:
    from sklearn.model_selection import StratifiedGroupKFold

    if people["site"].isna().any() or people["site"].nunique() < settings.k:
        raise InputError(
            f"folds.hold_out: sites needs a site for everyone and at least {settings.k} sites, "
            f"but there are {people['site'].nunique()}, and {people['site'].isna().sum()} people "
            "have none"
        )
    outer = np.empty(len(people), int)
    splitter = StratifiedGroupKFold(settings.k, shuffle=True, random_state=seed)
    for fold, (train, test) in enumerate(splitter.split(people, people["label"], people["site"])):
        outer[test] = fold
        left = people["label"].iloc[train].value_counts().reindex(people["label"].unique())
        if not (left >= settings.inner).all():
            raise InputError(
                f"folds.hold_out: without the sites of fold {fold}, a class has fewer than "
                f"{settings.inner} people to train on. Lower folds.inner, or hold out people"
            )
    return outer
