"""The report's opening: what was found and how sure that is, in plain words."""

from dataclasses import dataclass
from typing import Any

from alzfuse.evaluation.families import REFERENCES
from alzfuse.report import optimism, sites
from alzfuse.report.papers import has_papers_later_rival
from alzfuse.report.results import Results
from alzfuse.report.words import capital, listed, metric_name, number, p_value

WORDS = {"better": "Yes", "worse": "No, it is worse", "unclear": "Cannot tell", None: "No verdict"}


@dataclass(frozen=True)
class Answer:
    """A question of the report's opening, its short answer and the reason."""

    question: str
    answer: str
    reason: str
    verdict: str | None = None


def headline(results: Results) -> str:
    """Word the leading model's score, as the rest of a sentence that starts with its name."""
    best, metric = results.leading, results.metric
    value = f"{metric_name(metric)} of {number(results.pooled(best, metric))}"
    low, high = map(number, results["models"][best]["interval"][metric])
    opening = (
        "has a" if results.external or len(results["ranking"]) == 1 else "scores highest, with a"
    )
    if metric in ("auc", "accuracy"):
        opening += "n"
    what = "" if results.role(best) == "outside" else f" ({results.kind(best)})"
    if results.scores_differ_in_people:
        value += f" on its {results['models'][best]['people']} people"
    return f"{what} {opening} {value} (95% interval {low} to {high})."


def caveats(results: Results) -> list[str]:
    """List the cautions that go with the headline."""
    if results.external:
        return [
            "This is an external validation, if none of these people were in the model's study.",
            *results.differences,
            *sites.notes(results),
        ]
    best, ranking, metric = results.best, results["ranking"], results.metric
    low = results["models"][best]["interval"][metric][0]
    said = []
    if len(ranking) > 1:
        close = sum(results.pooled(model, metric) >= low for model in ranking[1:])
        said.append(
            f"It was picked from {len(ranking)} models after their scores were seen, so expect it "
            "to do a little worse on new people."
        )
        if close:
            others = "One other model scores" if close == 1 else f"{close} other models score"
            said.append(f"{others} within that interval.")
    if results.scores_differ_in_people and len(ranking) > 1:
        shared = results["ranked_on"]["people"]
        whom = f"the {shared} people whom all of them score" if shared else "different people"
        said.append(f"Not every model can score everyone, so they are ranked on {whom}.")
    if results["models"][best]["interval"]["auc"][0] <= 0.5:
        said.append("Its AUC cannot be told from chance.")
    f1 = {name: results.pooled(best, f"f1_{name}") for name in results["models"][best]["roc"]}
    hardest = min(f1, key=f1.__getitem__)
    said.append(f"Its hardest class is {hardest}, with an F1 of {number(f1[hardest])}.")
    return said + sites.notes(results) + _one_class_notes(results) + optimism.notes(results)


def _one_class_notes(results: Results) -> list[str]:
    """Warn of folds in which a model predicted one class, as when its training failed."""
    found = results["one_class_folds"]
    counts = [f"{model} in {len(found[model])}" for model in found]
    if not counts or not results.has_folds:
        return []
    return [
        f"A model gave everyone in a fold the same class: {listed(counts)} of {results.runs} folds."
    ]


def findings(results: Results) -> list[Answer]:
    """Answer whether the best model beats each reference, and the planned comparison."""
    families, best = results["comparisons"], results.best
    if results.external:
        return _external_findings(results)
    found = []
    for role in filter(families.get, REFERENCES):
        words = "best single branch" if role == "branch" else f"best {results.role_name(role)}"
        if results.role(best) == role:
            reason = f"The highest score is that of the {words} itself, {best}."
            found.append(Answer(f"Does anything beat the {words}?", "Not here", reason, "unclear"))
        else:
            first = families[role][0]
            question = f"Does it beat the {words}, {first['against']}?"
            if role == "site":
                question = "Does it beat a guess from the site alone?"
            found.append(_finding(question, first, len(families[role]), results))
    if "pairs" in families:
        first = families["pairs"][0]
        question = f"Does it beat the runner-up, {first['against']}?"
        found.append(_finding(question, first, len(families["pairs"]), results))
    if planned := results["settings"]["primary"]:
        status = "Planned in advance"
        if has_papers_later_rival(results):
            status = "With a rival that was picked after the published results were known"
        question = f"{status}: does {planned[0]} beat {planned[1]}?"
        if "primary" in families:
            found.append(_finding(question, families["primary"][0], 1, results))
        else:
            reason = "That learned fusion trained on scores that the test people had influenced."
            found.append(Answer(question, WORDS[None], reason))
    return found


def _external_findings(results: Results) -> list[Answer]:
    """The fusion against each baseline, and against the branch that comes closest to it."""
    baselines, branches = (results["comparisons"].get(key, []) for key in ("external", "fusion"))
    found = [
        _finding(f"Does it beat the baseline {each['against']}?", each, len(baselines), results)
        for each in baselines
    ]
    if len(branches) > 1:
        closest = min(branches, key=lambda each: each["difference"])
        question = f"Does it beat the best single branch, {closest['against']}?"
        found.append(_finding(question, closest, len(branches), results))
    return found


def _finding(question: str, comparison: dict[str, Any], family: int, results: Results) -> Answer:
    verdict, test, metric = comparison["verdict"], comparison["corrected"], results.metric
    if verdict is None:
        low, high = map(_signed, comparison["bootstrap"])
        reason = (
            f"{capital(metric_name(metric))} differs by {_signed(comparison['difference'])} "
            f"(bootstrap interval {low} to {high}), for these fitted models. A verdict on the "
            "methods needs a score from each of several shared folds."
        )
        return Answer(question, WORDS[None], reason)
    over = f"{results.runs} folds" if results.has_folds else f"{comparison['people']} people"
    if results.scores_differ_in_people and results.has_folds:
        over += f" and the {comparison['people']} people that both score"
    reason = f"Over {over}, {metric_name(metric)} differs by {_signed(test['mean'])}"
    if test["low"] is None:
        reason += " in every one, which leaves nothing to test."
    else:
        p = p_value(comparison["holm"])
        reason += f" (95% interval {_signed(test['low'])} to {_signed(test['high'])}); "
        reason += (f"p < {p[1:]}" if "<" in p else f"p = {p}").replace(" ", "\N{NO-BREAK SPACE}")
        reason += f", allowing for {family} comparisons." if family > 1 else "."
        if verdict == "unclear":
            reason += " That could be chance, but does not show that the two are equal."
    return Answer(question, WORDS[verdict], reason, verdict)


def _signed(value: float) -> str:
    return f"{value:+z.3f}".replace("-", "−")
