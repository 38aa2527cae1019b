"""How often the report's verdict is wrong, and how fast the statistics are.

python -m benchmarks.statistics [speed] [verdicts] [experiments] [sites]
"""

import sys
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn import metrics
from threadpoolctl import threadpool_limits

from alzfuse.cohort.folds import stratify
from alzfuse.evaluation.comparisons import compare, compare_families, ranking
from alzfuse.evaluation.experiments import compare_versions
from alzfuse.evaluation.families import method_families
from alzfuse.evaluation.out_of_fold import OutOfFold, by_model
from alzfuse.evaluation.roles import Role
from alzfuse.evaluation.scoring import bootstrap, score_models, score_on
from alzfuse.evaluation.settings import EvaluateSettings
from alzfuse.fusion.settings import SoftDecision, StackSettings
from alzfuse.fusion.stack import stack
from benchmarks.timing import cpu_seconds

CLASSES = ("CN", "MCI", "AD")
DEMO, OASIS, ADNI = (30, 19, 11), (98, 70, 30), (512, 272, 97)
DESIGNS = [(DEMO, 3, 1), (OASIS, 5, 1), (OASIS, 5, 3), (ADNI, 5, 1)]  # people, folds, repeats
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
    sizes: tuple[int, ...],
    k: int,
    repeats: int,
    separations: Mapping[str, float],
    seed: int,
    by_site: bool = False,
) -> OutOfFold:
    """A new cohort and new folds, with every model refitted in every fold.

    With `by_site`, each fold is a site, with a size and a shift of its own.
    """
    random = np.random.default_rng(seed)
    labels = np.repeat(range(3), sizes)
    people = pd.DataFrame({"subject": range(len(labels)), "label": np.array(CLASSES)[labels]})
    folds = [stratify(people[["label"]], k, random) for _ in range(repeats)]
    if by_site:
        folds = [random.choice(k, len(labels), p=random.dirichlet(np.full(k, 1.5)))]
    shared = random.normal(size=(len(labels), FEATURES))  # real models err on the same people
    probabilities = {}
    for name, separation in separations.items():
        features = (shared + random.normal(size=shared.shape)) / np.sqrt(2)
        features[:, 0] += separation * labels
        if by_site:
            features += random.normal(0, 0.3, (k, FEATURES))[folds[0]]
        probabilities[name] = np.empty((repeats, len(labels), 3))
        for repeat, fold in np.ndindex(repeats, k):
            test = folds[repeat] == fold
            predicted = discriminant(features[~test], labels[~test], features[test])
            probabilities[name][repeat, test] = predicted
    splits = [people.assign(repeat=repeat, fold=fold) for repeat, fold in enumerate(folds)]
    return OutOfFold(CLASSES, pd.concat(splits), {}, {}).with_models(probabilities)


def verdict_rates(sizes: tuple[int, ...], k: int, repeats: int, cohorts: int) -> dict[str, float]:
    """Rates over cohorts, through the same calls that `evaluate` makes."""
    roles: dict[str, Role] = {"baseline": "baseline", "stronger": "variant"}
    roles |= dict.fromkeys(EQUALS, "benchmark")
    settings = EvaluateSettings(primary=("stronger", "baseline"), replicates=100)
    rows = []
    for seed in range(cohorts):
        aligned = simulate(sizes, k, repeats, SEPARATIONS, seed)
        scored = score_models(aligned, settings.replicates, seed)
        ranked = list(ranking(aligned, roles, "macro_f1")[0])
        pairs = method_families(ranked, roles, settings.primary, {})
        families = compare_families(aligned, scored, pairs, roles, settings)
        equals = {each["model"]: each for each in families["baseline"]}
        null, real = equals["equal_0"], families["primary"][0]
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
    rates = {
        f"{sum(sizes)}, {repeats}x{k}": verdict_rates(sizes, k, repeats, cohorts=500)
        for sizes, k, repeats in DESIGNS
    }
    print("500 cohorts for each design (people, repeats x folds)")
    print(pd.DataFrame(rates).round(3).to_string())


def lucky_experiment_rate(sizes: tuple[int, ...], k: int, repeats: int, cohorts: int) -> float:
    """How often `alzfuse compare` calls the best of eight better, when all equal the reference."""
    wrong = 0
    for seed in range(cohorts):
        aligned = simulate(sizes, k, repeats, {"reference": 0.6, **EQUALS}, seed)
        best = max(
            EQUALS, key=lambda name: score_on(aligned, name, aligned.labels >= 0, "macro_f1")
        )
        tables = dict(by_model(aligned.take([best, "reference"], aligned.labels >= 0).table()))
        settings = EvaluateSettings(replicates=100)
        wrong += (
            compare_versions("reference", tables, len(EQUALS), settings)[0]["verdict"] == "better"
        )
    return wrong / cohorts


def experiments() -> None:
    for sizes, k, repeats in DESIGNS:
        rate = lucky_experiment_rate(sizes, k, repeats, cohorts=500)
        print(f"{sum(sizes)} people, {repeats}x{k}: the best of eight is better in {rate:.1%}")


def sites() -> None:
    """Leave one site out, with sites of very different sizes that shift every feature."""
    separations = {"baseline": 0.6, "equal": 0.6, "stronger": 1.1}
    settings, pairs = EvaluateSettings(replicates=100), ("equal", "stronger")
    for sizes, count in ((OASIS, 5), (OASIS, 20), (ADNI, 60)):
        called = []
        for seed in range(500):
            aligned = simulate(sizes, count, 1, separations, seed, by_site=True)
            scored = score_models(aligned, settings.replicates, seed)
            tests = (compare(aligned, scored, name, "baseline", settings) for name in pairs)
            called.append([each["corrected"]["p"] < 0.05 for each in tests])
        null, power = np.mean(called, 0)
        print(f"{sum(sizes)} people, {count} sites: null rejected {null:.1%}, power {power:.0%}")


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
    parts = {"speed": speed, "verdicts": verdicts, "experiments": experiments, "sites": sites}
    with threadpool_limits(1):
        for part in sys.argv[1:] or parts:
            parts[part]()
