import json
import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import f1_score, roc_auc_score

from alzfuse.cli.main import commands
from alzfuse.core.errors import InputError
from alzfuse.core.files import write_text
from alzfuse.evaluation import external_tables as outside
from tests.evaluation.made_up import made_up_people, made_up_tables
from tests.pipeline.tables import contents

PEOPLE = made_up_people(60)
TABLES = made_up_tables(PEOPLE, {"good": 2.5, "poor": 0.1})
LEAST = ["subject", "label", "p_CN", "p_MCI", "p_AD"]


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, table in TABLES.items():
        table[LEAST].to_csv(f"{name}.csv", index=False)


def run(*words):
    return CliRunner().invoke(
        commands, ["evaluate", *words, "--out", "out"], catch_exceptions=False
    )


def read(tmp_path, *names, classes=()):
    return outside.read_external_tables([tmp_path / name for name in names], classes, print)


def test_the_least_columns_give_scores_and_a_report_but_no_verdict(tmp_path):
    result = run("poor.csv", "good.csv")
    summary, good = json.loads((tmp_path / "out/summary.json").read_text()), TABLES["good"]
    assert summary["good"]["macro_f1"] == pytest.approx(
        f1_score(good["label"], good["decision"], average="macro"), abs=1e-9
    )
    assert summary["good"]["auc"] == pytest.approx(
        roc_auc_score(good["label"], good[["p_AD", "p_CN", "p_MCI"]], multi_class="ovr"), abs=1e-9
    )
    assert "good scores highest" in result.output
    assert "runner-up, poor? No verdict" in result.output
    assert "person-" not in (tmp_path / "out/report.html").read_text()


def test_folds_give_a_verdict_covariates_subgroups_and_a_later_run_leaves_nothing_stale(tmp_path):
    pd.concat(TABLES.values()).to_csv("all.csv", index=False)
    PEOPLE.to_csv("people.csv", index=False)
    result = run("all.csv", "--baseline", "poor", "--covariates", "people.csv")
    assert "baseline, poor? Yes" in result.output
    women = (PEOPLE["sex"] == "F").sum()
    assert f"Sex,F,{women}," in (tmp_path / "out/tables/subgroups.csv").read_text()
    assert run("good.csv").exit_code == 0
    assert not list(tmp_path.glob("out/*/subgroups.*"))


def test_two_classes_with_names_of_their_own(tmp_path):
    (tmp_path / "two.csv").write_text(
        "subject,label,p_well,p_ill\n1,well,0.9,0.1\n01,ill,0.6,0.4\nNA,ill,0.2,0.8\n"
    )
    assert "3 people. Classes, mildest first: well, ill." in run("two.csv").output
    scores = json.loads((tmp_path / "out/summary.json").read_text())["two"]
    assert (scores["auc"], scores["f1_ill"]) == pytest.approx((1, 2 / 3))


SAVED = {
    "European Excel": lambda t: t.to_csv(sep=";", decimal=",", lineterminator="\r\n", index=False),
    "a title and pandas' index": lambda t: "My model\n\n" + t.to_csv(),
    "alphabetical classes": lambda t: t[sorted(t)].to_csv(index=False),
    "lower-case headers": lambda t: t.rename(columns=str.lower).to_csv(index=False),
    "spaced headers": lambda t: t.rename(columns=lambda c: c.upper().replace("_", " ")).to_csv(),
    "rows reversed": lambda t: t[::-1].to_csv(index=False),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_a_table_as_people_save_it_reads_as_the_clean_one(tmp_path, save):
    clean = read(tmp_path, "good.csv").table()
    (tmp_path / "good.csv").write_text(save(TABLES["good"][LEAST]), encoding="utf-8-sig")
    pd.testing.assert_frame_equal(read(tmp_path, "good.csv").table(), clean)


def test_a_model_may_come_in_a_file_per_fold_and_files_may_share_a_name(tmp_path):
    for fold, rows in TABLES["good"].groupby("fold"):
        rows.to_csv(f"{fold}.csv")
    assert len(read(tmp_path, *(f"{fold}.csv" for fold in range(5))).people) == 60
    (tmp_path / "other").mkdir()
    TABLES["poor"][LEAST].to_csv("other/good.csv")
    assert len(read(tmp_path, "good.csv", "other/good.csv").models) == 2


def test_folds_that_only_one_table_has_are_set_aside_aloud(tmp_path, capsys):
    TABLES["good"].to_csv("good.csv")
    assert len(set(read(tmp_path, "good.csv", "poor.csv").folds[0])) == 1
    assert "not every table has them" in capsys.readouterr().out


def test_unknown_classes_in_different_orders_need_the_option(tmp_path):
    (tmp_path / "a.csv").write_text("subject,label,p_x,p_y\n1,x,1,0\n")
    (tmp_path / "b.csv").write_text("subject,label,p_y,p_x\n1,x,0,1\n")
    with pytest.raises(InputError, match="Give --classes"):
        read(tmp_path, "a.csv", "b.csv")
    aligned = read(tmp_path, "a.csv", "b.csv", classes=["y", "x"])
    assert [each.tolist() for each in aligned.probabilities.values()] == [[[[0, 1]]]] * 2


FAULTS = {
    "sum to one": lambda t: t.assign(p_CN=t["p_CN"] / 2),
    "should be between 0 and 1": lambda t: t.assign(p_CN=t["p_CN"] * 100),
    "poor is missing subjects that good has: 'person-0000'": lambda t: t[1:],
    "disagree on the label": lambda t: t.assign(label="AD"),
    "label should be one of CN, MCI, AD": lambda t: t.assign(label=1),
    "p_AD has no value": lambda t: t.assign(p_AD=t["p_AD"][1:]),
    "subject has no value": lambda t: t.assign(subject=t["subject"][1:]),
    "there is no column label": lambda t: t.drop(columns="label"),
    "must name the same classes": lambda t: t.drop(columns="p_AD"),
    "needs a probability column": lambda t: t[["subject", "label"]],
    "41 models, and the limit is 40": lambda t: t.assign(model=t.index % 40),
}


@pytest.mark.parametrize(("message", "spoil"), FAULTS.items(), ids=FAULTS)
def test_bad_tables_get_a_message_and_nothing_is_written(tmp_path, message, spoil):
    spoil(TABLES["poor"][LEAST]).to_csv("poor.csv", index=False)
    result = run("good.csv", "poor.csv")
    assert result.exit_code == 1
    assert message in result.output
    assert not (tmp_path / "out").exists()


def awkward_tables(seed):
    """Very few people, absent classes, one-class folds, and perfect, constant or equal models."""
    random = np.random.default_rng(seed)
    classes = ["CN", "MCI", "AD", "FTD"][: random.integers(2, 5)]
    count = random.choice([2, 3, 7, 25])
    labels = np.r_[
        0, len(classes) - 1, random.choice([0, *random.integers(len(classes), size=2)], count - 2)
    ]
    people = pd.DataFrame({"subject": range(count), "label": np.array(classes)[labels]})
    people = people.assign(fold=random.integers(random.integers(1, 5), size=count), site=labels)
    kinds = [np.eye(len(classes))[labels], np.full((count, len(classes)), 1 / len(classes))]
    kinds.append(random.dirichlet(np.ones(len(classes)), count))
    tables = [
        people.assign(model=f"m{number}").join(
            pd.DataFrame(kinds[kind], columns=classes).add_prefix("p_")
        )
        for number, kind in enumerate(random.integers(3, size=random.integers(1, 4)))
    ]
    return pd.concat(tables), random.choice(["macro_f1", "auc"])


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 60))]
)
def test_awkward_tables_still_give_a_report_without_undefined_numbers(tmp_path, seed):
    table, metric = awkward_tables(seed)
    table.to_csv("awkward.csv", index=False)
    result = run("awkward.csv", "--metric", metric, "--covariates", "awkward.csv")
    assert result.exit_code == 0, result.output
    assert not re.search(r"\b(nan|None|inf)\b", (tmp_path / "out/report.html").read_text())


def test_the_users_figures_stay_and_an_input_is_never_replaced(tmp_path):
    own = [tmp_path / "out/figures/regions.svg", tmp_path / "out/tables/subgroups.csv"]
    for file in own:
        write_text(file, "mine")
    assert run("good.csv").exit_code == 0
    assert [file.read_text() for file in own] == ["mine", "mine"]

    given = tmp_path / "out/tables/leaderboard.csv"
    write_text(given, (tmp_path / "poor.csv").read_text())
    before = contents(tmp_path)
    assert "would replace a table that was given" in run(str(given)).output
    assert contents(tmp_path) == before
