"""How often the report's verdict is wrong, and how fast the statistics are.

python -m benchmarks.statistics [speed] [verdicts]
"""

import sys
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn import metrics
from threadpoolctl import threadpool_limits

from alzfuse.cohort.folds import stratify
from alzfuse.evaluation.comparisons import compare_models, ranking
from alzfuse.evaluation.out_of_fold import OutOfFold
from alzfuse.evaluation.roles import Role
from alzfuse.evaluation.scoring import bootstrap, score_models
from alzfuse.evaluation.settings import EvaluateSettings
from alzfuse.fusion.settings import SoftDecision, StackSettings
from alzfuse.fusion.stack import stack
from benchmarks.timing import cpu_seconds

CLASSES = ("CN", "MCI", "AD")
DEMO, OASIS, ADNI = (30, 19, 11), (98, 70, 30), (512, 272, 97)
FEATURES = 5
# How many noise SDs apart the stages lie in each model's own features. Equal separations make
# equally good methods, which is the null.
EQUALS = {f"equal_{number}": 0.6 for number in range(8)}
SEPARATIONS = {"baseline": 0.6, **EQUALS, "stronger": 1.1}


def discriminant(train: np.ndarray, labels: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Linear discriminant analysis with equal priors."""
    means = np.array([train[labels == stage].mean(0) for stage in range(3)])
    residuals = train - means[labels]
    directions = np.linalg.solve(residuals.T @ residuals / len(train), means.T)
    return softmax(test @ directions - (means.T * directions).sum(0) / 2, axis=1)


def simulate(
    sizes: tuple[int, ...], k: int, repeats: int, separations: Mapping[str, float], seed: int
) -> OutOfFold:
    """A new cohort and new folds, with every model refitted in every fold."""
    random = np.random.default_rng(seed)
    labels = np.repeat(range(3), sizes)
    people = pd.DataFrame({"subject": range(len(labels)), "label": np.array(CLASSES)[labels]})
    folds = [stratify(people[["label"]], k, random) for _ in range(repeats)]
    shared = random.normal(size=(len(labels), FEATURES))  # real models err on the same people
    probabilities = {}
    for name, separation in separations.items():
        features = (shared + random.normal(size=shared.shape)) / np.sqrt(2)
        features[:, 0] += separation * labels
        probabilities[name] = np.empty((repeats, len(labels), 3))
        for repeat, fold in np.ndindex(repeats, k):
            test = folds[repeat] == fold
            predicted = discriminant(features[~test], labels[~test], features[test])
            probabilities[name][repeat, test] = predicted
    places = [people.assign(repeat=repeat, fold=fold) for repeat, fold in enumerate(folds)]
    return OutOfFold(CLASSES, pd.concat(places), {}, {}).with_models(probabilities)


def verdict_rates(sizes: tuple[int, ...], k: int, repeats: int, cohorts: int) -> dict[str, float]:
    """Rates over cohorts, through the same calls that `evaluate` makes."""
    roles: dict[str, Role] = {"baseline": "baseline", "stronger": "variant"}
    roles |= dict.fromkeys(EQUALS, "benchmark")
    settings = EvaluateSettings(primary=("stronger", "baseline"), replicates=100)
    rows = []
    for seed in range(cohorts):
        aligned = simulate(sizes, k, repeats, SEPARATIONS, seed)
        scored = score_models(aligned, settings.replicates, seed)
        families = compare_models(aligned, scored, roles, settings)
        equals = {each["model"]: each for each in families["baseline"]}
        null, real = equals["equal_0"], families["primary"][0]
        ranked, _ = ranking(aligned, roles, "macro_f1")
        best = next(equals[name] for name in ranked if name in equals)
        rows.append(
            {
                "true null rejected": null["corrected"]["p"] < 0.05,
                "  by the bootstrap": null["bootstrap"][0] > 0 or null["bootstrap"][1] < 0,
                "  by the permutation test": null["permutation"] < 0.05,
                "best of 8 equals called better": best["verdict"] == "better",
                "  without Holm's correction": best["corrected"]["low"] > 0,
                "interval covers zero under the null": (
                    null["corrected"]["low"] <= 0 <= null["corrected"]["high"]
                ),
                "power": real["verdict"] == "better",
                **{key: real["corrected"][key] for key in ("mean", "low", "high")},
            }
        )
    table = pd.DataFrame(rows)
    truth, low, high = table.pop("mean").mean(), table.pop("low"), table.pop("high")
    table["interval covers a real difference"] = (low <= truth) & (truth <= high)
    return {**table.mean(), "  which is, in macro-F1": truth}


def verdicts() -> None:
    designs = [(DEMO, 3, 1), (OASIS, 5, 1), (OASIS, 5, 3), (ADNI, 5, 1)]
    rates = {
        f"{sum(sizes)}, {repeats}x{k}": verdict_rates(sizes, k, repeats, cohorts=1000)
        for sizes, k, repeats in designs
    }
    print("1,000 cohorts for each design (people, repeats x folds)")
    print(pd.DataFrame(rates).round(3).to_string())


def scikit_learn_loop(labels: np.ndarray, probabilities: np.ndarray, replicates: int) -> None:
    """Only the leaderboard's four metrics; ours computes the whole panel."""
    random = np.random.default_rng(0)
    for rows in random.integers(len(labels), size=(replicates, len(labels))):
        truth, scores = labels[rows], probabilities[rows]
        metrics.accuracy_score(truth, scores.argmax(1))
        metrics.balanced_accuracy_score(truth, scores.argmax(1))
        metrics.f1_score(truth, scores.argmax(1), average="macro")
        metrics.roc_auc_score(truth, scores, multi_class="ovr")


def speed() -> None:
    branches = simulate(ADNI, 5, 1, {"tab": 1.3, "mri": 0.8, "pet": 1.0, "hier": 1.0}, seed=0)
    one = branches.with_models({"tab": branches.probabilities["tab"]})
    ours = cpu_seconds(lambda: bootstrap(one, 2000, seed=0))
    loop = cpu_seconds(lambda: scikit_learn_loop(one.labels, one.probabilities["tab"][0], 2000))
    print(f"2,000 replicates at 881 people: {ours:.2f} s; scikit-learn loop: {loop:.1f} s")
    print(f"  {loop / ours:.0f} times as fast")
    soft = SoftDecision(branches=("hier",))
    stacking = cpu_seconds(lambda: stack(branches, soft, StackSettings()))
    print(f"all learned fusions, 881 people, 4 branches, 5 folds: {stacking:.1f} s (all CPU time)")


if __name__ == "__main__":
    parts = {"speed": speed, "verdicts": verdicts}
    with threadpool_limits(1):
        for part in sys.argv[1:] or parts:
            parts[part]()
