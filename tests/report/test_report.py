import csv
import json
import os
import re
import shutil
import subprocess
import sys
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from alzfuse.core.files import read_json
from alzfuse.evaluation.out_of_fold import align
from alzfuse.evaluation.settings import EvaluateSettings
from alzfuse.evaluation.statistics import Context, evaluate
from alzfuse.report import answer, brain, cohort_table, methods
from alzfuse.report.page import write_report
from alzfuse.report.papers import published_scores
from alzfuse.report.results import Results
from alzfuse.report.table import ReportTable
from alzfuse.study.folder import StudyFolder
from stages import evaluate as evaluate_stage
from stages import fuse, report, stack, uncertainty
from tests.evaluation.made_up import made_up_people, made_up_tables, write_study


def run(folder, stages=(fuse, stack, evaluate_stage, uncertainty, report)):
    for stage in stages:
        stage.main(StudyFolder(folder))
    return folder / "metrics"


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*.*")}


def rows(metrics, table):
    with (metrics / f"tables/{table}.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def update(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def words(metrics):
    return unescape((metrics / "report.html").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def metrics(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    write_study(folder, k=3)
    return run(folder)


@pytest.mark.parametrize(
    ("module", "unneeded"),
    [
        ("stages.report", {"scipy", "nibabel", "sklearn", "torch"}),
        ("alzfuse.report.evaluation", {"matplotlib", "scipy.stats", "sklearn", "torch"}),
    ],
)
def test_no_slow_library_is_loaded_before_it_is_needed(module, unneeded):
    script = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not unneeded.intersection(loaded)


def test_a_full_study_has_every_part(metrics):
    assert {file.stem for file in metrics.glob("figures/*.svg")} == {
        *("comparison", "confusion", "roc", "calibration", "subgroups", "regions", "suvr"),
        *("operating_point", "training"),
    }
    tables = {file.stem for file in metrics.glob("tables/*.tex")}
    assert tables == {
        *("flow", "cohort", "leaderboard", "comparisons", "uncorrected_tests", "fusion_paper"),
        *("conversion", "subgroups", "fusion_variants", "superlearner_weights", "stages"),
        *("regions", "suvr", "conformal_sets", "calibration_and_severity", "one_class_folds"),
        *("diagnostic_accuracy", "pairwise_auc", "calibration_error", "within_sites", "by_site"),
        "tripod_ai",
    }
    assert set(re.findall(r'id="table-(\w+)"', words(metrics))) == tables
    assert "by 0.55 (tab), 0.15 (mri), 0.15 (pet) and 0.15 (hier)" in words(metrics)


def test_training_curves_have_a_row_per_network_fold_and_epoch(metrics):
    curves = pd.read_csv(metrics / "plots/training.csv")
    assert curves.groupby("model").size().to_dict() == {"hier": 126, "mri": 63, "pet": 63}
    assert curves.query("epoch == 4")[["loss", "score"]].drop_duplicates().values.tolist() == [
        [0.25, 1.386]
    ]


def test_a_fold_that_predicts_one_class_is_flagged(tmp_path):
    write_study(tmp_path, k=3)
    table = pd.read_csv(file := tmp_path / "data/predictions/branches.csv")
    table.loc[(table["model"] == "pet") & (table["fold"] == 1), "decision"] = "CN"
    table.to_csv(file, index=False)
    metrics = run(tmp_path)
    assert [list(row.values())[:4] for row in rows(metrics, "one_class_folds")] == [
        ["pet", "0", "1", "CN"],
        ["age", "0", "2", "CN"],  # which has next to no signal
    ]
    assert "the same class: pet in 1 and age in 1 of 3 folds" in words(metrics)


def test_the_superlearners_folds_are_numbered_as_in_the_predictions(metrics):
    splits = {(row["Repeat"], row["Fold"]) for row in rows(metrics, "superlearner_weights")}
    assert splits == {("0", "0"), ("0", "1"), ("0", "2")}


def test_the_leaderboard_is_the_summary_in_order_with_the_papers_figures(metrics):
    summary, board = (
        json.loads((metrics / "summary.json").read_text()),
        rows(metrics, "leaderboard"),
    )
    scores = [summary[row["Model"]]["macro_f1"] for row in board]
    assert scores == sorted((each["macro_f1"] for each in summary.values()), reverse=True)
    assert [row["Macro-F1"] for row in board] == [f"{score:.3f}" for score in scores]
    published = {row["Model"]: row["Paper: Macro-F1"] for row in board}
    assert (published["fusion"], published["age"]) == ("0.652", "")


def test_the_bars_show_the_leaderboards_figures(metrics):
    drawn = [each.text for each in ElementTree.parse(metrics / "figures/comparison.svg").iter()]
    figures = [text for text in drawn if re.fullmatch(r"\d\.\d{3}", text or "")]
    board, columns = rows(metrics, "leaderboard"), ("Macro-F1", "Balanced accuracy", "F1 MCI")
    assert figures == [row[column] for column in columns for row in board]


def test_table_1_has_units_counts_and_tests(metrics):
    table = {row["Variable"]: row for row in rows(metrics, "cohort")}
    assert table["CDR: 0.5"]["MCI"] == "27 (100%)"
    assert table["MMSE, points of 30"]["p"] == "<0.001"
    assert float(table["Women"]["p"]) > 0.05


def test_table_1s_share_of_women_is_of_those_whose_sex_is_known():
    people = made_up_people(60).assign(sex=["F"] * 30 + ["M"] * 10 + [None] * 20)
    context = Context({"a": "outside"}, people.set_index("subject")[["sex"]])
    aligned = align(made_up_tables(people, {"a": 1}))
    results = Results(evaluate(aligned, context, EvaluateSettings(replicates=100)))
    table = {row["Variable"]: row for row in cohort_table.cohort(results).rows}
    assert (table["Sex: F"]["All people"], table["Sex"]["Missing"]) == ("30 (75%)", "20")
    assert "Women" not in table


def test_no_result_needs_a_paper_to_follow_and_every_citation_is_listed(metrics):
    page = words(metrics)
    assert not re.search(r"(fusion|benchmark) paper|Eq\. ?\d|\[@", page)
    text = " ".join(re.findall(r'<p class="methods">(.*?)</p>', page))
    cited = [int(each) for each in dict.fromkeys(re.findall(r"\[(\d+)\]", text))]
    assert cited == list(range(1, page.count("<li>") + 1))
    for fact in ("Harvard-Oxford atlas", "inferior cerebellum", "alzfuse 0."):
        assert fact in text
    assert len(rows(metrics, "tripod_ai")) == 27


def test_a_rival_that_the_paper_chose_afterwards_is_not_called_planned(tmp_path):
    write_study(tmp_path, 90, {}, {}, {"trifuse": 1, "densenet_concat": 1}, source="oasis1")
    update(tmp_path / "params.yaml", evaluate={"primary": ["trifuse", "densenet_concat"]})
    page = words(run(tmp_path))
    assert "does trifuse beat densenet_concat?" in page
    assert "Planned in advance" not in page


def test_the_sets_are_reported_for_each_pattern_of_data(metrics):
    figures, table = (
        json.loads((metrics / "uncertainty.json").read_text()),
        rows(metrics, "conformal_sets"),
    )
    assert [row["Data used"] for row in table] == ["Own data", *figures["patterns"]]
    assert table[-1]["Coverage MCI"] == f"{figures['patterns']['T1']['coverage']['MCI']:.3f}"
    assert "true one for 90% of each class. It is calibrated on the other folds" in words(metrics)


def test_every_file_says_that_it_is_synthetic_and_names_nobody(metrics):
    for name, content in contents(metrics).items():
        assert b"person-" not in content, name
        assert b"synthetic" in content.lower() or name.name == "fusion.json", name


def test_the_page_needs_nothing_else_and_its_ids_differ(metrics):
    page = words(metrics)
    assert all(
        link.startswith(("#", "data:")) for link in re.findall(r'(?:href|src)="(.*?)"', page)
    )
    ids = re.findall(r' id="(.*?)"', page)
    assert len(ids) == len(set(ids))


def test_a_new_weight_changes_only_the_fusions_row_and_the_old_one_restores_every_byte(
    metrics, tmp_path
):
    shutil.copytree(metrics.parent, tmp_path, dirs_exist_ok=True)
    params = json.loads((tmp_path / "params.yaml").read_text())
    (tmp_path / "params.yaml").write_text(json.dumps(params | {"fusion": {"w_tab": 0.9}}))
    before = json.loads((metrics / "summary.json").read_text())
    after = json.loads((run(tmp_path, [fuse, evaluate_stage]) / "summary.json").read_text())
    assert [model for model in before if before[model] != after[model]] == ["fusion"]
    (tmp_path / "params.yaml").write_text(json.dumps(params))
    assert contents(run(tmp_path)) == contents(metrics)


@pytest.mark.parametrize(
    ("branches", "models"), [({"mri": 1}, ["fusion", "mri", "age"]), ({}, ["age"])]
)
def test_studies_with_one_branch_or_none(tmp_path, branches, models):
    write_study(tmp_path, branches=branches)
    metrics = run(tmp_path)
    assert list(json.loads((metrics / "summary.json").read_text())) == models
    assert "Planned in advance" not in words(metrics)
    assert len(pd.read_csv(metrics / "plots/roc.csv")) == 51


def test_a_benchmark_study_has_that_papers_tables(tmp_path):
    baselines, benchmark = {"age": 0.1, "xgboost": 1}, {"trifuse": 1, "trifuse_axial": 0.9}
    write_study(tmp_path, 90, {}, baselines, benchmark, source="oasis1", repeats=3)
    metrics = run(tmp_path)
    ours = json.loads((metrics / "statistics.json").read_text())["models"]["xgboost"]
    first, second, third = (
        {row["Model"]: row for row in rows(metrics, f"benchmark_table_{n}")} for n in (1, 2, 3)
    )
    assert (len(first), len(second), len(third)) == (11, 6, 3)
    for table, mean, sd, published in (
        (first, "fold_mean", "fold_sd", "0.474 ± 0.065"),
        (third, "pooled", "repeat_sd", "0.480 ± 0.014"),
    ):
        expected = f"{ours[mean]['macro_f1']:.3f} ± {ours[sd]['macro_f1']:.3f}"
        assert (table["xgboost"]["Macro-F1"], table["xgboost"]["Paper: Macro-F1"]) == (
            expected,
            published,
        )
    assert "T88 volumes" in words(metrics)
    assert "skull-stripped" not in words(metrics)
    assert first["vit_b16"]["Macro-F1"] == ""
    assert rows(metrics, "subgroups")[0]["Paper: xgboost"] == "0.735"


def test_a_frozen_backbone_and_partial_scans_are_named_and_not_taken_for_the_papers(tmp_path):
    write_study(tmp_path, 90, {}, {}, {"trifuse": 1}, source="oasis1")
    frozen = {"model": "trifuse", "paper": "benchmark.trifuse", "frozen": True}
    update(tmp_path / "params.yaml", benchmark={"trifuse": frozen})
    update(tmp_path / "metrics/cohort.json", partial_brain_coverage=0.09)
    metrics = run(tmp_path)
    theirs, ours = (row for row in rows(metrics, "benchmark_table_1") if row["Model"] == "trifuse")
    assert (theirs["Macro-F1"], ours["Paper: Macro-F1"]) == ("", "")
    assert ours["Kind"] == "benchmark, frozen backbone"
    assert "Paper: Macro-F1" not in rows(metrics, "leaderboard")[0]
    assert "cover only 9% of the brain" in words(metrics)


def beside_the_paper(metrics, **changes):
    """The paper's macro-F1 by our model, once these branches are replaced, added or left out."""
    statistics = json.loads((metrics / "statistics.json").read_text())
    branches = StudyFolder(metrics.parent).param("branches") | changes
    models = dict.fromkeys(changes, statistics["models"]["pet"]) | statistics["models"]
    statistics["models"] = {name: each for name, each in models.items() if branches.get(name, True)}
    results = Results(statistics, {"format": "adni"}, params={"branches": branches})
    return published_scores(results, "macro_f1")


@pytest.mark.parametrize(
    "entry",
    [
        {"model": "sklearn", "estimator": "sklearn.svm.SVC"},
        {"model": "logistic", "paper": "fusion.pet"},
        {"model": "densenet3d", "modality": "t1", "paper": "fusion.pet"},
        {"model": "densenet3d", "modality": "pet"},
    ],
)
def test_a_name_alone_sets_no_model_beside_a_papers_row(metrics, entry):
    assert beside_the_paper(metrics, pet=entry).keys() == {"tab", "mri", "hier"}


def test_the_fusion_is_the_papers_only_with_just_its_four_branches(metrics):
    assert beside_the_paper(metrics)["fusion"] == 0.652
    assert beside_the_paper(metrics, pet=None).keys() == {"tab", "mri", "hier"}
    fifth = beside_the_paper(metrics, svm={"model": "sklearn", "estimator": "sklearn.svm.SVC"})
    assert fifth.keys() == {"tab", "mri", "pet", "hier"}


def test_a_declared_model_is_compared_under_any_name(metrics):
    usual = beside_the_paper(metrics)
    usual["tau"] = usual.pop("pet")
    tau = {"model": "densenet3d", "paper": "fusion.pet"}
    assert beside_the_paper(metrics, pet=None, tau=tau) == usual


def test_models_are_named_by_what_they_read(tmp_path):
    write_study(tmp_path, baselines={"age": 0.1, "biomarkers": 4, "voxels": 0.5}, k=3)
    metrics = run(tmp_path)
    kinds = {row["Model"]: row["Kind"] for row in rows(metrics, "leaderboard")}
    assert kinds == {
        "tab": "branch on T1 regions and plasma",
        "mri": "branch on T1 voxels",
        "pet": "branch on PET voxels",
        "hier": "branch on PET voxels and plasma",
        "fusion": "fixed fusion",
        "age": "baseline on demographics",
        "biomarkers": "baseline on PET regions and plasma",
        "voxels": "baseline on T1 voxels",
    }
    page = words(metrics)
    assert "biomarkers</b> (baseline on PET regions and plasma) scores highest" in page
    assert "Does it beat the best table baseline, age?" in page
    assert "Does anything beat the best regional baseline?" in page


def test_balanced_folds_and_pooled_visits_are_owned_up_to_where_they_are_used(metrics, tmp_path):
    shutil.copytree(metrics.parent, tmp_path, dirs_exist_ok=True)
    update(tmp_path / "params.yaml", folds={"k": 3, "balance": ["age_band", "sex"]})
    update(tmp_path / "data/cohort/description.json", pooled_visits=True)
    page = words(run(tmp_path, [evaluate_stage, report]))
    for caveat in ("balanced by age band and sex", "follow-up reaches the scores"):
        assert caveat in page.partition("<nav>")[0]
        assert caveat not in words(metrics)
    assert "nothing of their own follow-up" in words(metrics)
    assert "nothing of their own follow-up" not in page


@pytest.mark.parametrize(
    ("images", "engines", "named"),
    [
        (["t1"], {}, ["deepbet"]),
        (["t1", "pet"], {}, ["ANTsPy", "deepbet"]),
        (["t1"], {"warp": "ants"}, ["ANTsPy", "deepbet"]),
        (["t1", "pet"], {"extract": "synthstrip", "register": "flirt"}, []),
    ],
)
def test_the_methods_name_the_software_of_the_chosen_engines(metrics, images, engines, named):
    statistics, cohort = (read_json(metrics / f"{name}.json") for name in ("statistics", "cohort"))
    cohort["images"], versions = images, {"antspyx": "1", "deepbet": "1"}
    results = Results(statistics, cohort, params={"preprocess": engines}, versions=versions)
    assert re.findall(r"(\w+) 1\b", methods._software(results)) == named


def results_of(strengths, roles, **settings):
    tables = made_up_tables(made_up_people(300), strengths)
    context = Context(dict(zip(strengths, roles, strict=True)))
    return Results(evaluate(align(tables), context, EvaluateSettings(replicates=100, **settings)))


def test_the_methods_need_no_study():
    paragraphs, _ = methods.methods(results_of({"mine": 1}, ["outside"]))
    assert "The analysis used alzfuse" in paragraphs[-1]


@pytest.mark.parametrize(
    ("tab", "fusion", "answers"),
    [(0.5, 4, ["Yes", "Yes", "Yes"]), (4, 0.5, ["Not here", "Yes", "No, it is worse"])],
)
def test_the_answers_follow_the_truth(tab, fusion, answers):
    strengths, roles = {"tab": tab, "fusion": fusion, "age": 0.1}, ["branch", "fusion", "baseline"]
    results = results_of(strengths, roles, primary=("fusion", "tab"))
    assert [finding.answer for finding in answer.findings(results)] == answers


def test_the_luckiest_of_many_equals_is_not_called_better():
    results = results_of({f"m{n}": 1 for n in range(12)}, ["outside"] * 12)
    (finding,) = answer.findings(results)
    assert finding.answer == "Cannot tell"
    assert "allowing for 66 comparisons" in finding.reason
    assert "picked from 12 models" in answer.caveats(results)[0]


def test_names_stay_text_in_the_page_figures_and_spreadsheets(tmp_path):
    names = ["<img src=x>&", "=1+$\\oops$", "_模型"]
    write_report(tmp_path, results_of(dict.fromkeys(names, 1), ["outside"] * 3))
    assert "<img" not in (tmp_path / "report.html").read_text(encoding="utf-8")
    drawn = {each.text for each in ElementTree.parse(tmp_path / "figures/confusion.svg").iter()}
    assert drawn >= set(names)
    assert "'=1+$\\oops$" in [row["Model"] for row in rows(tmp_path, "leaderboard")]


def test_latex_is_escaped_and_a_negative_number_is_no_formula():
    table = ReportTable(
        "t", "A_b", "5% & more.", [{"Model": "[a_b]\\", "Gain": "-0.1", "SD": "1 ± 2"}]
    )
    assert r"{[}a\_b]\textbackslash{} & -0.1 & 1 $\pm$ 2 \\" in table.latex(False)
    assert r"\caption{A\_b. 5\% \& more.}" in table.latex(False)
    assert ",-0.1," in table.csv(False)


def test_greek_letters_are_spelt_out_for_pdflatex():
    names = [name for name, _ in (cohort_table.ADNI | cohort_table.MARKERS).values()]
    names.append("α-synuclein, Δτ")
    latex = ReportTable("t", "", "", [{"Variable": name} for name in names]).latex(False)
    assert latex.isascii()
    assert r"A$\beta$42" in latex
    assert r"$\alpha$-synuclein, $\Delta$$\tau$" in latex


@pytest.mark.parametrize("region", ["left_amygdala", "left_entorhinal"])  # the second is an own one
def test_a_left_temporal_region_is_drawn_low_on_the_left(region):
    coronal = brain._region_cuts(region)[brain.CUTS.index((1, -6))]
    down, across = np.argwhere(coronal).mean(0) / coronal.shape
    assert down > 0.6
    assert 0.25 < across < 0.4


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
@pytest.mark.parametrize("width", [1100, 520])
def test_in_a_browser_everything_is_drawn_and_nothing_spills(metrics, tmp_path, width):
    (tmp_path / "frame.html").write_text(
        f"""<iframe src="{(metrics / "report.html").as_uri()}" width="{width}" height="900"
        onload="const page = this.contentDocument;
            page.querySelectorAll('details').forEach(each => each.open = true);
            const box = each => each.getBoundingClientRect();
            const outside = svg => [...svg.querySelectorAll('text')].filter(text =>
                box(text).left < box(svg).left - 1 || box(text).right > box(svg).right + 1);
            const svgs = [...page.querySelectorAll('svg')];
            document.title = JSON.stringify({{
                spill: page.documentElement.scrollWidth - page.documentElement.clientWidth,
                drawn: svgs.filter(svg => box(svg).height > 80).length,
                cut_off: svgs.flatMap(outside).map(text => text.textContent),
                answer: box(page.querySelector('.verdict')).bottom < 900}})"></iframe>"""
    )
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking "
    flags += "disable-component-update disable-sync allow-file-access-from-files dump-dom"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *(f"--{flag}" for flag in flags.split())]
    command += [f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "frame.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    seen = json.loads(unescape(re.search("<title>(.*)</title>", dom)[1]))
    assert seen == {"spill": 0, "drawn": 9, "cut_off": [], "answer": True}
