import numpy as np
import pandas as pd
import pytest

from alzfuse.core.errors import InputError
from alzfuse.evaluation.out_of_fold import align, by_model
from tests.evaluation.made_up import made_up_people, made_up_tables


@pytest.fixture
def tables():
    return made_up_tables(made_up_people(30), {"tab": 1, "mri": 1}, k=3, repeats=2)


def test_row_order_does_not_matter_and_the_table_comes_back(tables):
    shuffled = {
        name: table.sample(frac=1, random_state=seed)
        for seed, (name, table) in enumerate(tables.items())
    }
    aligned = align(shuffled)
    assert aligned.probabilities["mri"].shape == (2, 30, 3)
    for name, table in by_model(aligned.table()):
        pd.testing.assert_frame_equal(table.reset_index(drop=True), tables[name])


def changed(table, column, value, rows=None):
    table = table.copy()
    table.loc[table["subject"] == "person-0003" if rows is None else rows, column] = value
    return table


def other_label(table):
    return "AD" if table["label"][3] != "AD" else "CN"


FAULTS = {
    "mri is missing subjects that tab has: 'person-0003'": lambda t: t.drop([3, 33]),
    "tab is missing subjects that mri has: 'x'": lambda t: pd.concat(
        [t, t.loc[[3, 33]].assign(subject="x")]
    ),
    "disagree on the label of 'person-0003'": lambda t: changed(t, "label", other_label(t)),
    "disagree on the fold of 'person-0003'": lambda t: changed(t, "fold", 7),
    "differs between repeats": lambda t: changed(t, "label", other_label(t), [3]),
    "more than one row for 'person-0003'": lambda t: pd.concat([t, t.loc[[3]]]),
    "some repeat has no row for 'person-0003'": lambda t: t.drop(3),
    "mri has 1 repeats, but tab has 2": lambda t: t[t["repeat"] == 0],
    "sum to one, but those of 'person-0003'": lambda t: changed(t, "p_AD", 1.5),
    "those of 'person-0003' do not: nan": lambda t: changed(t, "p_CN", np.nan),
    "do not: -0.5": lambda t: changed(t, ["p_CN", "p_MCI", "p_AD"], [-0.5, 1, 0.5]),
    "the label 'SMC' is none of the classes": lambda t: changed(t, "label", "SMC"),
    "mri has the classes CN, MCI, AD, FTD": lambda t: t.assign(p_FTD=0.0),
}


@pytest.mark.parametrize(("message", "spoil"), FAULTS.items(), ids=FAULTS)
def test_tables_that_differ_are_refused(tables, message, spoil):
    with pytest.raises(InputError, match=message):
        align(tables | {"mri": spoil(tables["mri"])})


@pytest.mark.parametrize("count", range(2, 11))
def test_probabilities_rounded_to_two_decimals_are_taken(count):
    classes = [f"class{number}" for number in range(count)]
    rounded = np.random.default_rng(count).dirichlet(np.ones(count), 2000).round(2)
    table = pd.DataFrame(rounded, columns=[f"p_{name}" for name in classes])
    labels = np.resize(classes, len(table))
    table = table.assign(model="m", repeat=0, fold=0, subject=table.index.astype(str), label=labels)
    table["decision"] = labels
    assert align({"m": table}).probabilities["m"].shape == (1, 2000, count)
    table.iloc[0, :count] = 0.93 / count
    with pytest.raises(InputError, match="sum to one"):
        align({"m": table})
