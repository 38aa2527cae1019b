"""A manuscript's Table 1: each class described, with a test of whether the classes differ.

`people` has a row per person. Any column but `label` may be absent.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from alzfuse.evaluation.rounding import rounded_spread

DESCRIBED = ("cdr", "mmse", "meta_temporal_suvr")
MAX_GRADES = 5  # a number with so few values is counted, and not averaged
MIN_EXPECTED, SHUFFLES = 5, 2000
RARE = "rarer values"


def cohort_table(
    people: pd.DataFrame, classes: Sequence[str], inputs: Sequence[str], smallest_group: int
) -> dict[str, dict[str, Any]]:
    """Describe each class, then everyone: `counts`, `categories` and `measures`, and their `p`."""
    groups = [people[people["label"] == name] for name in classes] + [people]
    # A joined table, such as FreeSurfer's, can have hundreds of columns.
    listed = (name for name in inputs if "." not in name.removeprefix("plasma."))
    names = [name for name in dict.fromkeys(("age", *listed, *DESCRIBED)) if known(people, name)]
    flags = {}  # known for everyone, since their shares are of everyone
    if known(people, "sex"):
        if people["sex"].notna().all():
            flags["women"] = people["sex"] == "F"
        else:
            names.append("sex")
    if (complete := complete_plasma(people)) is not None:
        flags["complete plasma"] = complete
    graded = {
        name: _levels(people[name], smallest_group) for name in names if _is_category(people[name])
    }
    measured = [name for name in names if name not in graded]
    counted = flags | graded | ({"site": people["site"]} if known(people, "site") else {})
    tests = {name: association_p(values, people["label"]) for name, values in counted.items()}
    tests |= {name: kruskal_p(people[name].astype(float), people["label"]) for name in measured}

    def count(marked: pd.Series) -> list[int]:
        return [int(marked[group.index].sum()) for group in groups]

    return {
        "counts": {"people": list(map(len, groups))} | {n: count(f) for n, f in flags.items()},
        "categories": {
            name: {level: count(values == level) for level in values.cat.categories}
            for name, values in graded.items()
        },
        "measures": {name: [_spread(group[name]) for group in groups] for name in measured},
        "p": {name: _coarse(p) for name, p in tests.items()},
    }


def known(people: pd.DataFrame, column: str) -> bool:
    """Tell whether anyone has a value in this column."""
    return column in people and people[column].notna().any()


def complete_plasma(people: pd.DataFrame) -> pd.Series | None:
    """Mark who has every plasma marker. It is None if the cohort has no plasma."""
    markers = people.filter(regex=r"^plasma\.")
    return markers.notna().all(axis=1) if len(markers.columns) else None


def association_p(values: pd.Series, labels: pd.Series) -> float:
    """Test a category against the class by Pearson's chi-squared. Sparse tables are shuffled."""
    given = values.notna().to_numpy()
    rows, columns = (pd.factorize(each[given])[0] for each in (values, labels))
    if not given.any() or min(rows.max(), columns.max()) < 1:
        return np.nan
    expected = np.outer(np.bincount(rows), np.bincount(columns)) / len(rows)

    def statistic(order: np.ndarray) -> float:
        cells = np.bincount(rows * expected.shape[1] + order, minlength=expected.size)
        return ((cells - expected.ravel()) ** 2 / expected.ravel()).sum()

    if expected.min() >= MIN_EXPECTED:
        return chdtrc(rows.max() * columns.max(), statistic(columns))
    random = np.random.default_rng(0)
    by_chance = np.array([statistic(random.permutation(columns)) for _ in range(SHUFFLES)])
    return (1 + (by_chance >= statistic(columns) - 1e-9).sum()) / (1 + SHUFFLES)


def kruskal_p(values: pd.Series, labels: pd.Series) -> float:
    """Kruskal and Wallis's test. Importing scipy.stats for it would slow every experiment."""
    ranks = values.dropna().rank()
    groups = ranks.groupby(labels[ranks.index])
    if groups.ngroups < 2 or not ranks.var() > 0:
        return np.nan
    between = (groups.size() * (groups.mean() - ranks.mean()) ** 2).sum()
    return chdtrc(groups.ngroups - 1, between / ranks.var())


def _is_category(values: pd.Series) -> bool:
    if values.name == "age" or str(values.name).startswith("plasma."):
        return False
    is_text = any(isinstance(each, str) for each in values.dropna().head(1))
    few = values.nunique() <= min(MAX_GRADES, values.count() / 3)
    return is_text or (few and values.name != "mmse")


def _levels(values: pd.Series, smallest_group: int) -> pd.Series:
    """Name each value. Those that few people have are pooled, or they would point at someone."""
    sizes = values.value_counts().sort_index()
    names = {
        value: RARE if size < smallest_group else value if isinstance(value, str) else f"{value:g}"
        for value, size in sizes.items()
    }
    order = sorted(dict.fromkeys(names.values()), key=RARE.__eq__)
    return values.map(names).astype(pd.CategoricalDtype(order))


def _spread(values: pd.Series) -> dict[str, float]:
    given = values.dropna().astype(float)
    return {"people": len(given), **rounded_spread(given.to_numpy())._asdict()}


def _coarse(p: float) -> float:
    """More digits would show, between two versions of a study, the value of someone who left."""
    return round(p, 2) if p >= 0.01 else 0.0 if p < 0.001 else round(p, 3)
