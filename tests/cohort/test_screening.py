"""Missing-value codes and mixed units among a study's inputs."""

import numpy as np
import pandas as pd
import pytest

from alzfuse.cohort.cohort import Cohort, Description
from alzfuse.cohort.screening import screen_inputs
from alzfuse.cohort.settings import DataSettings
from alzfuse.core.errors import InputError
from alzfuse.simulate.people import make_people
from alzfuse.simulate.settings import SyntheticSettings
from alzfuse.tables.findings import Findings
from tests.cohort.downloads import Folder

SOUND = {
    "ptau217": lambda r, n: np.exp(0.8 * (np.arange(n) % 3) + r.normal(-2.1, 0.6, n)).round(3),
    "ab42_ab40": lambda r, n: r.normal(0.09, 0.012, n).round(4),
    "gfap": lambda r, n: r.lognormal(5, 0.55, n).round(),
    "lesions": lambda r, n: r.lognormal(0, 1.5, n),
    "weight": lambda r, n: r.normal(78, 14, n).round(),
    "education": lambda r, n: r.integers(6, 21, n) * 1.0,
    "apoe4": lambda r, n: r.integers(0, 3, n) * 1.0,
    "ses": lambda r, n: r.integers(1, 6, n) * 1.0,
    "likert": lambda r, n: r.integers(1, 8, n) * 1.0,
    "stanine": lambda r, n: r.normal(5, 2, n).round().clip(1, 9),
    "in_threes": lambda r, n: r.integers(0, 4, n) * 3.0,
    "drugs": lambda r, n: r.poisson(3, n) * 1.0,
    "handedness": lambda r, n: r.integers(-1, 2, n) * 1.0,
    "memory_z": lambda r, n: r.normal(0, 1, n).round(2),
}


def sound(kind, count=150, seed=0):
    return SOUND[kind](np.random.default_rng(seed), count)


def people(values, name="plasma.x"):
    rows = np.arange(len(values))
    labels, sites = np.array(["CN", "MCI", "AD"])[rows % 3], rows // 3 % 5
    table = {"subject": rows.astype(str), "label": labels, "age": 70, "sex": "F", "site": sites}
    return pd.DataFrame(table).assign(**{name: np.asarray(values)})


def screen(values, name="plasma.x"):
    description = Description(format="manifest", classes=("CN", "MCI", "AD"), inputs=[name])
    visits, findings = people(values, name).assign(visit=range(len(values))), Findings()
    screen_inputs(Cohort(description, visits), DataSettings(format="manifest"), findings)
    return findings


def rows(found):
    return [int(each.where.partition(":")[0]) for each in found]


@pytest.mark.parametrize("kind", SOUND)
def test_sound_values_raise_no_alarm(kind):
    for seed, count in enumerate((30, 60, 200, 900)):
        assert screen(sound(kind, count, seed)) == Findings()


def test_the_synthetic_cohorts_markers_raise_no_alarm():
    for seed in range(5):
        made = make_people(SyntheticSettings(subjects=60, seed=seed))
        for values in zip(*(person.plasma for person in made if person.plasma), strict=True):
            assert screen(values) == Findings()


@pytest.mark.parametrize(
    ("kind", "code", "count"),
    [
        ("ptau217", 999, 6),
        ("ptau217", 99, 1),
        ("ptau217", 999.9, 100),
        ("gfap", 999, 6),
        ("gfap", 9999, 1),
        ("weight", 888, 2),
        ("weight", 0, 6),
        ("education", -4, 1),
        ("education", 99, 1),
        ("apoe4", 9, 4),
        ("ses", 9, 9),
        ("ses", 9, 3),
        ("likert", 9, 9),
        ("apoe4", -1, 4),
        ("memory_z", -999, 1),
    ],
)
def test_a_code_is_found_in_just_its_rows(kind, code, count):
    values = sound(kind)
    values[:count] = code
    problems = screen(values).problems
    assert rows(problems) == list(range(count))
    assert "code for missing data" in problems[0].what


@pytest.mark.parametrize(
    ("kind", "factor", "count"),
    [
        ("ptau217", 1000, 1),
        ("ptau217", 1000, 70),
        ("ptau217", 0.001, 1),
        ("ptau217", 0.001, 10),
        ("gfap", 0.001, 30),
        ("ab42_ab40", 100, 40),
        ("ab42_ab40", 10, 1),
        ("weight", 0.001, 1),
    ],
)
def test_another_unit_is_found_in_just_its_rows(kind, factor, count):
    values = sound(kind)
    values[:count] *= factor
    problems = screen(values).problems
    assert rows(problems) == list(range(count))
    assert "another unit" in problems[0].what


def test_one_failed_measurement_near_zero_only_warns():
    values = sound("weight")
    values[0] = 2
    findings = screen(values)
    assert (findings.problems, rows(findings.warnings)) == ([], [0])


def test_a_tenfold_unit_shows_at_a_site_although_the_values_overlap():
    table = people(sound("ptau217"))
    wrong = table["site"] == 2
    values = table["plasma.x"].mask(wrong, 10 * table["plasma.x"])
    assert rows(screen(values).problems) == list(table.index[wrong])


def test_params_declare_values_missing_or_real(tmp_path):
    folder, values = Folder(tmp_path, "manifest"), sound("ptau217", 30)
    values[:3] = 999, 999, -9
    table = people(values).assign(education=[99, *sound("education", 29)], mmse=[95] + [28] * 29)
    table.to_csv(folder.root / "manifest.csv", index=False)
    codes = {"x": [999, -9], "mmse": 95}
    with pytest.raises(InputError, match=r"education has values.*\n +0: 99,"):
        folder.read(inputs=["education"], missing_codes=codes)
    visits = folder.visits(inputs=["education"], missing_codes=codes, real_values=["Education"])
    assert list(visits.index[visits["plasma.x"].isna()]) == ["0", "1", "2"]
    assert list(visits.loc["0", ["education", "mmse"]].fillna(0)) == [99, 0]
    with pytest.raises(InputError, match="'educaton' names no input"):
        folder.read(missing_codes=codes | {"educaton": [99]})


def test_in_real_tables_only_impossible_values_are_problems(real_data):
    """OASIS-1's thicknesses have cells of over a billion millimetres."""
    for name in ("fcon1000", "srpb_thickness", "oasis1_thickness"):
        table = pd.read_csv(real_data / f"tables/{name}.csv").select_dtypes("number")
        for _, values in table.items():
            impossible = list(values.index[values > 1e9])
            assert rows(screen(values, "measure").problems) == impossible
