"""`evaluate` reads every row of a prediction table, or says why not."""

import pandas as pd
import pytest

from alzfuse.core.errors import InputError
from alzfuse.evaluation.external_tables import read_covariates, read_external_tables
from tests.evaluation.made_up import made_up_people, made_up_tables

PEOPLE = made_up_people(30).assign(subject=[str(number) for number in range(30)])


def read(tmp_path, *tables):
    paths, notes = [tmp_path / f"{number}.csv" for number in range(len(tables))], []
    for path, table in zip(paths, tables, strict=True):
        table.to_csv(path, index=False)
    return read_external_tables(paths, (), notes.append), notes


@pytest.mark.parametrize("name", ["average", "Total", "mean", "sum"])
def test_a_model_named_like_a_row_of_totals_is_scored(tmp_path, name):
    table = pd.concat(made_up_tables(PEOPLE, {"first": 1, name: 2}).values())
    numbered = table.replace({"CN": 0, "MCI": 1, "AD": 2})
    numbered = numbered.rename(columns={"p_CN": "p_0", "p_MCI": "p_1", "p_AD": "p_2"})
    for each in (table, numbered):
        aligned, notes = read(tmp_path, each)
        assert (list(aligned.models), len(aligned.people), notes) == (["first", name], 30, [])


def test_a_true_row_of_means_is_skipped_and_reported(tmp_path):
    table = made_up_tables(PEOPLE, {"first": 1})["first"]
    means = pd.DataFrame([{"model": "Average", **table.filter(like="p_").mean()}])
    aligned, (note,) = read(tmp_path, pd.concat([table, means]))
    assert len(aligned.people) == 30 and "row 32: a row of totals or means" in note


def test_ids_written_as_floats_still_match_unless_they_lost_digits(tmp_path):
    first, second = made_up_tables(PEOPLE, {"first": 1, "second": 2}).values()
    aligned, _ = read(tmp_path, first, second.astype({"subject": float}))
    assert set(aligned.people["subject"]) == set(PEOPLE["subject"])
    with pytest.raises(InputError, match="turned into a number"):
        read(tmp_path, first.replace({"subject": {"7": "1.23457E+11"}}))


def test_a_site_is_one_however_its_name_is_spelt(tmp_path):
    (tmp_path / "people.csv").write_text("subject,site\n1.0,South\n2.0,south.\n")
    people = read_covariates(tmp_path / "people.csv", pd.Series(["1", "2"]), print)
    assert list(people["site"]) == ["South", "South"]
