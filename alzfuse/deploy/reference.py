"""The training cohort in summary: its normal group's regions, and the range of everyone's data."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from alzfuse.cohort.sources import is_pet, source_of, title
from alzfuse.core.settings import Settings
from alzfuse.deploy.adjusted import AdjustedNorm, adjusted_norms
from alzfuse.deploy.markers import tenfold_errors
from alzfuse.evaluation.rounding import MIN_PEOPLE, rounded_spread

# What is shown against the normal group: of each list, the first feature that the study has.
MEASURES = {"pet": ("suvr", "median_over_global_median"), "mri": ("csf_fraction",)}
# What a scan as a whole is compared by. No scanner gain changes these.
PROFILES = {
    "t1": r"^mri\..*\.(?:gm_fraction|csf_fraction|median_over_global_median)$",
    "pet": r"^pet\..*\.(?:suvr|median_over_global_median)$",
}
MIN_NORM_PEOPLE = 5  # behind any mean
MAX_SDS = 3
MAX_Z = 4  # or one region that hardly varies would decide a scan's distance
AGE_STEP = 5
DISTANCE_ALLOWANCE = 1.25  # times the 99th percentile of the cohort's own distances


class Norms(Settings):
    """Mean and SD by column."""

    columns: dict[str, tuple[float, float]]

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Norms":
        usable = table.loc[:, (table.count() >= MIN_NORM_PEOPLE) & (table.nunique() > 1)]
        pairs = zip(usable, usable.mean(), usable.std(), strict=True)
        return cls(columns={name: (_short(mean), _short(sd)) for name, mean, sd in pairs})

    def z_scores(self, table: pd.DataFrame) -> pd.DataFrame:
        mean, sd = np.reshape(list(self.columns.values()), (-1, 2)).T
        return (table.reindex(columns=list(self.columns)) - mean) / sd


class Profile(Settings):
    """A scan is unlike the cohort's if the root mean square of its z-scores passes `limit`."""

    norms: Norms
    limit: float

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Profile":
        """The cohort's own distances leave each person out, as a new person is."""
        norms = Norms.of(table)
        z, n = norms.z_scores(table), table[list(norms.columns)].count()
        others_variance = ((n - 1 - z**2 * n / (n - 1)) / (n - 2)).clip(lower=0.01)
        distances = _distance(z * n / (n - 1) / np.sqrt(others_variance))
        limit = DISTANCE_ALLOWANCE * distances.quantile(0.99) if norms.columns else 0
        return cls(norms=norms, limit=_short(limit))

    def distances(self, table: pd.DataFrame) -> pd.Series:
        return _distance(self.norms.z_scores(table))


class Reference(Settings):
    normal_people: int
    normal_age: float
    normal: Norms
    adjusted: dict[str, AdjustedNorm] = {}  # noqa: RUF012
    profiles: dict[str, Profile]
    ranges: dict[str, tuple[float, float]]

    @classmethod
    def of(cls, table: pd.DataFrame, is_normal: np.ndarray, inputs: Sequence[str]) -> "Reference":
        """`table` is the study's features, and `inputs` the plasma and table measures read."""
        shown = []
        pets = sorted(set(filter(is_pet, map(source_of, table))) - {"pet"})
        profiles = PROFILES | {name: rf"^{name}\..*\.suvr$" for name in pets}
        for modality, features in (MEASURES | dict.fromkeys(pets, ("suvr",))).items():
            found = (table.filter(regex=rf"^{modality}\..*\.{name}$").columns for name in features)
            shown += next((list(columns) for columns in found if len(columns)), [])
        ages = np.floor(table["age"].min() / AGE_STEP), np.ceil(table["age"].max() / AGE_STEP)
        return cls(
            normal_people=int(is_normal.sum()),
            normal_age=round(table["age"][is_normal].mean()),
            normal=Norms.of(table.loc[is_normal, shown]),
            adjusted=adjusted_norms(table.loc[is_normal]),
            profiles={kind: Profile.of(table.filter(regex=of)) for kind, of in profiles.items()},
            ranges={
                "age": (AGE_STEP * ages[0], AGE_STEP * ages[1]),
                "sex": (table["sex"].min(), table["sex"].max()),
                **{n: _range(table[n]) for n in inputs if table[n].count() >= MIN_PEOPLE},
            },
        )

    def regions(self, table: pd.DataFrame) -> pd.DataFrame:
        """A row per visit and region that has a value."""
        values = table.reindex(columns=list(self.normal.columns)).stack()
        scores = self.normal.z_scores(table).stack().dropna()
        rows = [
            (visit, *column.split("."), value, *self.normal.columns[column], z)
            for (visit, column), value, z in zip(
                scores.index, values[scores.index], scores, strict=True
            )
        ]
        for column, norm in self.adjusted.items():
            if column in table:
                known = table.assign(expected=norm.expected(table))[[column, "expected"]].dropna()
                rows += [
                    (visit, *column.split("."), value, mean, norm.sd, (value - mean) / norm.sd)
                    for visit, value, mean in known.itertuples()
                ]
        names = ["visit", "modality", "region", "measure", "value", "normal_mean", "normal_sd", "z"]
        return pd.DataFrame(rows, columns=names)

    def unlike(self, table: pd.DataFrame) -> Iterator[tuple[str, str]]:
        """Each visit that lies outside the cohort, and how."""
        for name, (low, high) in self.ranges.items():
            values = table[name]
            for visit, value in values[(values < low) | (values > high)].items():
                unit = "" if name == "age" else "; check its unit"
                words = f"{name} is {value:g}, outside the cohort's {low:g} to {high:g}{unit}"
                yield visit, "nobody in the cohort has this sex" if name == "sex" else words
        yield from tenfold_errors(table, self._marker_norms(), MAX_SDS)
        for kind, profile in self.profiles.items():
            distances = profile.distances(table)
            for visit, distance in distances[distances > profile.limit].items():
                how_far = f"{distance:.1f} SD from its mean, against at most {profile.limit:.1f}"
                yield visit, f"the {title(kind)} is unlike the cohort's: regions lie {how_far}"

    def _marker_norms(self) -> dict[str, tuple[float, float]]:
        """The mean and SD of each marker's logarithm, read back from its range."""
        logs = {
            name: np.log([low, high])
            for name, (low, high) in self.ranges.items()
            if name.startswith("plasma.") and 0 < low < high
        }
        return {name: (ends.mean(), np.ptp(ends) / (2 * MAX_SDS)) for name, ends in logs.items()}


def _distance(z: pd.DataFrame) -> pd.Series:
    return np.sqrt((z.clip(-MAX_Z, MAX_Z) ** 2).mean(axis=1))


def _range(values: pd.Series) -> tuple[float, float]:
    """Concentrations are skewed, and a wrong unit is a factor, so they are judged as logarithms."""
    logarithmic = str(values.name).startswith("plasma.") and (values > 0).sum() >= MIN_PEOPLE
    scaled = np.log(values[values > 0]) if logarithmic else values
    spread = rounded_spread(scaled)  # the model card prints these
    bounds = spread.mean + MAX_SDS * spread.sd * np.array([-1, 1])
    low, high = np.exp(bounds) if logarithmic else bounds
    if logarithmic and (values == 0).any():
        low = 0
    return _short(low, 3), _short(high, 3)


def _short(value: float, digits: int = 6) -> float:
    return float(f"{value:.{digits}g}")
