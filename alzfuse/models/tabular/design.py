"""The tabular branch's inputs: imputation, scaling and ranking, learned once per training split."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from alzfuse.models.tabular.scaling import Scaler

Block = Literal["regions", "plasma", "covariates", "qc", "interactions"]


def anova_f(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Score each column by its variance between classes over that within (fusion paper, Eq. 8).

    That is the ANOVA F statistic, up to a factor that all columns share.
    """
    # sklearn's f_classif takes three times as long, and gives NaN for a constant column.
    members = np.eye(labels.max() + 1)[labels]
    counts = members.sum(0)
    means = members.T @ values / counts[:, None]
    between = counts @ (means - values.mean(0)) ** 2
    within = ((values - means[labels]) ** 2).sum(0)
    return between / np.maximum(within, 1e-12)


@dataclass(frozen=True)
class Design:
    """A design matrix's recipe: some columns of the scaled table, then products of pairs."""

    columns: np.ndarray
    pairs: np.ndarray

    def __call__(self, scaled: np.ndarray) -> np.ndarray:
        first, second = self.pairs.T
        return np.c_[scaled[:, self.columns], scaled[:, first] * scaled[:, second]]


class TrainingSplit:
    """The scaling and feature ranking that all candidates share on one training split.

    `blocks` gives each block's column numbers.
    """

    def __init__(
        self, values: np.ndarray, labels: np.ndarray, blocks: Mapping[str, np.ndarray]
    ) -> None:
        self.labels, self.blocks = labels, blocks
        self.scaler = Scaler.fit(values)
        self.scaled = self.scaler(values)
        scores = anova_f(self.scaled[:, blocks["regions"]], labels)
        # Rounded, so that features that are equal in theory keep one order on any machine.
        self.ranked = blocks["regions"][np.argsort(-scores.astype(np.float32), kind="stable")]

    def design(self, blocks: Sequence[Block], top_k: int, interacting: int) -> Design:
        """Select the `top_k` regional features and the other `blocks`.

        With interactions, the first `interacting` regional features are multiplied by each marker.
        """
        regions = self.ranked[: top_k if "regions" in blocks else 0]
        others = [self.blocks[name] for name in blocks if name not in ("regions", "interactions")]
        partners = regions[: interacting if "interactions" in blocks else 0]
        pairs = [(region, marker) for region in partners for marker in self.blocks["markers"]]
        return Design(np.concatenate([regions, *others]), np.array(pairs, int).reshape(-1, 2))
