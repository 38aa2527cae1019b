"""Text inputs as a column of 0 and 1 for each level, named `<input>_<level>`."""

import re
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.names import slug
from alzfuse.tables.findings import Refusal


def with_indicators(cohort: Cohort) -> Cohort:
    """Replace each text input by its indicators. The text stays, to describe."""
    facts, levels = cohort.description, {}
    values = pd.concat([cohort.subjects(), cohort.prospective])
    for name in facts.inputs:
        if found := sorted(each for each in values[name].unique() if isinstance(each, str)):
            levels[name] = {level: f"{name}_{_level_name(level)}" for level in found}
            new = levels[name].values()
            if len(set(new)) < len(new) or not values.columns.intersection(new).empty:
                raise Refusal(
                    f"two levels of {name}, or one and another column, would get the same name. "
                    "Spell each level one way, or rename the column"
                )
    inputs = [each for name in facts.inputs for each in levels.get(name, {"": name}).values()]
    return replace(
        cohort.with_description(inputs=tuple(inputs), levels=levels),
        visits=add_indicators(cohort.visits, levels),
        prospective=add_indicators(cohort.prospective, levels),
    )


def add_indicators(table: pd.DataFrame, levels: Mapping[str, Mapping[str, str]]) -> pd.DataFrame:
    """Add the indicators of the table's text columns. A missing value is missing in each."""
    columns = {
        column: table[name].eq(level).astype(float).where(table[name].notna())
        for name in levels
        if name in table
        for level, column in levels[name].items()
    }
    return pd.concat([table, pd.DataFrame(columns, table.index)], axis=1).copy()  # as one block


def _level_name(level: str) -> str:
    """`A+` and `A-` must stay apart."""
    return slug(re.sub(r"-(?!\w)", " neg ", level).replace("+", " pos ")) or "other"
