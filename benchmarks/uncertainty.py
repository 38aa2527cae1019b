"""Coverage and size of conformal sets against an oracle's, over simulated cohorts.

python -m benchmarks.uncertainty

Each cohort is cross-validated with three logistic branches, fused and calibrated as a study is.
Its fold models then assess new people, as an exported model does. The oracle knows the true
posterior given the same data, and each class's exact quantile of it: no sets with that coverage
are smaller on average, by the Neyman-Pearson lemma.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax

from alzfuse.cohort.folds import stratify
from alzfuse.cohort.sources import Requirements
from alzfuse.evaluation.out_of_fold import OutOfFold
from alzfuse.evaluation.panel import everyone, log_loss
from alzfuse.fusion.settings import FusionSettings, SoftDecision
from alzfuse.models.tabular.linear import Linear
from alzfuse.uncertainty.calibration import Assessment
from alzfuse.uncertainty.crossfit import HeldOut, cross_assess
from alzfuse.uncertainty.patterns import Pattern
from alzfuse.uncertainty.settings import UncertaintySettings

CLASSES = ("CN", "MCI", "AD")
SHARES = np.array([0.5, 0.35, 0.15])
# Each measure's noise, around a burden that is the stage plus noise that all measures share.
NOISE = {"t1": [1.6, 2.0, 2.4], "pet": [0.9, 1.3, 1.8], "plasma": [1.1, 1.8]}
BURDEN_SD = 0.5
WITHOUT_PLASMA = 0.2
SOURCE = np.repeat(list(NOISE), [len(each) for each in NOISE.values()])
SD = np.concatenate(list(NOISE.values()))
READS = {"tab": ("t1", "pet", "plasma"), "mri": ("t1",), "pet": ("pet",)}
SETTINGS = UncertaintySettings(coverage=0.9)
FOLDS, NEW_PEOPLE = 5, 2000


def draw(labels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    burden = labels + random.normal(0, BURDEN_SD, len(labels))
    return burden[:, None] + random.normal(0, SD, (len(labels), len(SD)))


def only(values: np.ndarray, sources: Sequence[str]) -> np.ndarray:
    return np.where(np.isin(SOURCE, sources), values, np.nan)


def true_posterior(values: np.ndarray, sources: Sequence[str]) -> np.ndarray:
    """The measures' precision-weighted mean holds all that they say of the stage."""
    precision = np.isin(SOURCE, sources) / SD**2
    distance = (values @ precision / precision.sum())[:, None] - np.arange(3)
    return softmax(
        np.log(SHARES) - distance**2 / (2 * (BURDEN_SD**2 + 1 / precision.sum())), axis=-1
    )


def oracle(sources: Sequence[str]) -> dict[str, float]:
    random = np.random.default_rng(0)
    labels = random.choice(3, 200_000, p=SHARES)
    posterior = true_posterior(draw(labels, random), sources)
    cutoffs = [np.quantile(posterior[labels == c, c], 1 - SETTINGS.coverage) for c in range(3)]
    return {
        "oracle size": (posterior >= cutoffs).sum(1).mean(),
        "oracle log-loss": log_loss(labels, posterior, everyone(len(labels)))[0],
    }


@dataclass(frozen=True)
class Study:
    """`models` has each branch's fit, for each repeat and then fold."""

    splits: pd.DataFrame
    models: list[dict[str, Linear]]

    @classmethod
    def fit(cls, values: np.ndarray, labels: np.ndarray, folds: np.ndarray) -> "Study":
        models = [
            {
                name: Linear.fit(only(values, reads)[kept], labels[kept], c=1, balanced=True)
                for name, reads in READS.items()
            }
            for assigned in folds
            for kept in (assigned != fold for fold in range(FOLDS))
        ]
        return cls(splits_of(labels, folds), models)

    def votes(self, values: np.ndarray) -> dict[str, np.ndarray]:
        """By branch, (models, n, classes)."""
        return {
            name: np.array([each[name].probabilities(values) for each in self.models])
            for name in READS
        }

    def held_out(self, values: np.ndarray) -> OutOfFold:
        shell = OutOfFold(CLASSES, self.splits, {}, {})
        model = shell.folds + FOLDS * np.arange(shell.repeats)[:, None]
        votes = self.votes(values).items()
        return shell.with_models({name: p[model, np.arange(len(values))] for name, p in votes})


def splits_of(labels: np.ndarray, folds: np.ndarray) -> pd.DataFrame:
    repeat, subject = np.indices(folds.shape).reshape(2, -1)
    label = np.array(CLASSES)[labels[subject]]
    return pd.DataFrame(
        {"repeat": repeat, "fold": folds.ravel(), "subject": subject, "label": label}
    )


def one_cohort(people: int, repeats: int, seed: int) -> list[dict[str, object]]:
    random = np.random.default_rng([people, repeats, seed])
    labels = np.repeat(np.arange(3), (SHARES * people).round().astype(int))
    values, has_plasma = draw(labels, random), random.random(len(labels)) > WITHOUT_PLASMA
    masked = only(values, ("t1", "pet"))
    values = np.where(has_plasma[:, None], values, masked)
    folds = np.array([stratify(pd.DataFrame(labels), FOLDS, random) for _ in range(repeats)])
    study = Study.fit(values, labels, folds)
    fusion = FusionSettings(soft_decision=SoftDecision(branches=("hier",)))
    has = pd.DataFrame({"t1": True, "pet": True, "plasma": has_plasma})
    required = {name: Requirements(reads=reads) for name, reads in READS.items()}
    withheld: dict[tuple[str, ...], OutOfFold] = {("plasma",): study.held_out(masked)}
    held_out = HeldOut(study.held_out(values), withheld, has, required, fusion)

    new_labels = random.choice(3, NEW_PEOPLE, p=SHARES)
    new_values, rows = draw(new_labels, random), []
    splits = splits_of(new_labels, np.zeros((len(study.models), NEW_PEOPLE), int))
    for pattern in held_out.patterns():
        votes = OutOfFold(CLASSES, splits, {}, {}).with_models(
            study.votes(only(new_values, pattern.uses))
        )
        new = held_out.calibration(pattern).assess(
            pattern.fuse(votes, fusion.soft_decision), SETTINGS
        )
        fused, standing = held_out.fused(pattern)
        kept = np.tile(standing, repeats)
        inside = cross_assess(fused, standing, SETTINGS).take(kept)
        rows += [
            _row(pattern, "new people", new, new_labels),
            _row(pattern, "fold by fold", inside, np.tile(labels, repeats)[kept]),
        ]
    return rows


def _row(pattern: Pattern, who: str, assessed: Assessment, labels: np.ndarray) -> dict[str, object]:
    once = everyone(len(labels))
    return {
        "uses": pattern.uses,
        "who": who,
        **{name: assessed.sets[labels == c, c].mean() for c, name in enumerate(CLASSES)},
        "size": assessed.sets.sum(1).mean(),
        "log-loss": log_loss(labels, assessed.fused, once)[0],
        "calibrated": log_loss(labels, assessed.calibrated, once)[0],
    }


def measure(people: int, repeats: int, cohorts: int) -> pd.DataFrame:
    """By pattern, means over the cohorts. The classes' columns hold their coverage."""
    rows = [row for seed in range(cohorts) for row in one_cohort(people, repeats, seed)]
    means = pd.DataFrame(rows).groupby(["uses", "who"], sort=False).mean().reset_index()
    means = means.join(pd.DataFrame(map(oracle, means["uses"])))
    return means.assign(excess=means["size"] / means["oracle size"] - 1)


def main() -> None:
    for people, repeats, cohorts in ((60, 1, 200), (200, 3, 200), (880, 1, 200)):
        started = time.process_time()
        table = measure(people, repeats, cohorts).round(3).to_string(index=False)
        seconds = time.process_time() - started
        print(f"{cohorts} cohorts of {people}, {repeats} x {FOLDS} folds ({seconds:.0f} CPU s)")
        print(table, end="\n\n")


if __name__ == "__main__":
    main()
