"""What `predict` says of plasma values that are wrong or were not given."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from alzfuse.core.errors import InputError
from alzfuse.deploy.predictor import Predictor
from alzfuse.deploy.reference import Reference
from alzfuse.simulate.people import make_people
from alzfuse.simulate.settings import SyntheticSettings

PTAU, RATIO, PTAU_RATIO = MARKERS = ["plasma.ptau217", "plasma.ab42_ab40", "plasma.ptau217_ab42"]


def cohort(count, seed):
    made = make_people(SyntheticSettings(subjects=count, seed=seed))
    table = pd.DataFrame([each.plasma for each in made if each.plasma], columns=[PTAU, RATIO])
    ab40 = np.random.default_rng(seed).lognormal(np.log(300), 0.2, len(table))
    return table.assign(**{PTAU_RATIO: table[PTAU] / (ab40 * table[RATIO])}, age=70, sex=0)


def flagged(table, markers):
    study = cohort(300, seed=1)
    reference = Reference.of(study, np.ones(len(study), bool), markers)
    return pd.Series(list(dict(reference.unlike(table))), dtype=int)


@pytest.mark.parametrize("factor", [10, 0.1])
@pytest.mark.parametrize("marker", MARKERS)
def test_a_tenfold_error_in_one_marker_of_the_panel_is_flagged(marker, factor):
    table = cohort(500, seed=2)
    wrong = table.index[::4]
    table.loc[wrong, marker] *= factor
    found = flagged(table, MARKERS)
    assert wrong.isin(found).mean() > 0.99
    assert table.index.drop(wrong).isin(found).mean() < 0.03


def test_a_lone_marker_is_flagged_where_a_tenth_is_far_likelier_or_a_whole_batch_is_off():
    table = cohort(100, seed=2)
    usual = table.head(1).assign(**{PTAU: table[PTAU].median()})
    assert flagged(usual, [PTAU]).empty
    assert len(flagged(usual.assign(**{PTAU: usual[PTAU] * 10}), [PTAU])) == 1
    assert len(flagged(table.assign(**{PTAU: table[PTAU] * 10}), [PTAU])) == len(table)


def test_an_imputed_input_is_named_unless_its_whole_source_is_absent(table_model):
    predictor = Predictor.load(table_model)
    person = {"age": 74, "sex": "F", "measures": {"volume": 0.7}}
    row = predictor.predict_person(**person).table.iloc[0]
    assert (row["flags"], row["without"]) == ("not given, and so imputed: ses", "plasma")


def test_the_studys_codes_are_missing_and_a_skipped_row_is_noted(table_model, tmp_path):
    path = tmp_path / "people.csv"
    path.write_text(
        "subject,age,sex,ptau217,volume,ses\na,74,F,,0.7,\nb,74,F,999,0.7,-9\nMean,74,,,,\n"
    )
    predictor = Predictor.load(table_model)
    origin = predictor.model.origin.model_copy(update={"missing_codes": {"*": (999, -9)}})
    folder = replace(
        predictor.folder, contents=predictor.model.model_copy(update={"origin": origin})
    )
    predictions = replace(predictor, folder=folder).predict_manifest(path)
    blank, coded = (row.drop(["subject", "visit"]) for _, row in predictions.table.iterrows())
    pd.testing.assert_series_equal(blank, coded, check_names=False)
    assert predictions.notes == [f"{path}, row 4: a row of totals or means is skipped"]


def test_a_header_names_the_input_that_it_would_in_a_study(table_model, tmp_path):
    def predicted(headers):
        (path := tmp_path / "people.csv").write_text(f"subject,age,sex,{headers}\na,74,F,0.9,0.7,2")
        return Predictor.load(table_model).predict_manifest(path).table

    plain = predicted("plasma.ptau217,volume,ses")
    pd.testing.assert_frame_equal(predicted("Plasma p-tau217,volume,ses"), plain)
    with pytest.raises(InputError, match="would both be the input volume"):
        predicted("ptau217,Volume (%),Volume #")
