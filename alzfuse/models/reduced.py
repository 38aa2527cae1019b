"""A model for people who lack an optional scan.

It is fitted again without that scan's features, on everyone who has the rest. So nothing is imputed
for a missing scan, no fit can learn who has one, and people with everything get the same model as
in a study of them alone.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from alzfuse.cohort.sources import Requirements, source_of, title
from alzfuse.core.errors import InputError, did_you_mean
from alzfuse.models.contract import Dataset, Model


def requirements(model: Model, people: Dataset) -> Requirements:
    """What a model reads and can do without. `people` holds only what it reads."""
    reads, needs = people.sources(), model.needs or ()
    for source in set(needs) - set(reads):
        raise InputError(f"needs: it reads no {source!r}: {did_you_mean(source, reads)}")
    optional = {*people.optional, "plasma"} - {*needs, *people.scans}
    return Requirements(reads=tuple(reads), optional=tuple(s for s in reads if s in optional))


def kept_columns(columns: Collection[str], without: Collection[str]) -> list[str]:
    """The columns that do not come from these sources."""
    return [name for name in columns if source_of(name) not in without]


def fit_name(model: str, without: Collection[str]) -> str:
    """Name the folder of a model's fits, as in `tab.without_pet`."""
    return model + "".join(f".without_{source}" for source in without)


def reduced_datasets(
    model: Model, seen: Dataset, everything: Dataset
) -> Iterator[tuple[tuple[str, ...], Dataset]]:
    """For each set of scans that the model can do without: who has the rest, and their inputs.

    `seen` is what the model reads of `everything`.
    """
    required = requirements(model, seen)
    for without in required.reduced():
        rows = np.ones(len(seen), bool)
        for source in trained_on(required, without):
            rows &= everything.has(source)
        people = seen if rows.all() else seen.take(rows)
        yield without, replace(people, table=people.table[kept_columns(seen.table, without)])


def trained_on(required: Requirements, without: Collection[str]) -> list[str]:
    """The sources that a fit's people must have. A gap in the others is imputed."""
    imputed = {"table", *({"plasma"} & set(required.optional))}
    return [source for source in required.reads if source not in {*without, *imputed}]


def describe_people(required: Requirements, without: Collection[str]) -> str:
    """Word who trains a fit, as in `people with T1 and PET`."""
    return f"people with {' and '.join(map(title, trained_on(required, without)))}"
