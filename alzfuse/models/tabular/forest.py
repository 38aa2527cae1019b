"""ExtraTrees, fitted by scikit-learn and kept as plain arrays."""

import numpy as np

Forest = dict[str, np.ndarray]


def fit_forest(
    values: np.ndarray, labels: np.ndarray, weights: np.ndarray, trees: int, leaf: int, seed: int
) -> Forest:
    """Fit ExtraTrees, and return all trees' nodes as arrays, end to end.

    `leaf` is the fewest samples in a leaf. A leaf is its own left and right child.
    """
    from sklearn.ensemble import ExtraTreesClassifier

    forest = ExtraTreesClassifier(trees, min_samples_leaf=leaf, random_state=seed)
    fitted = [each.tree_ for each in forest.fit(values, labels, weights).estimators_]
    sizes = [tree.node_count for tree in fitted]
    roots = np.cumsum([0, *sizes[:-1]])
    children = np.concatenate([np.c_[tree.children_left, tree.children_right] for tree in fitted])
    own, offsets = np.arange(len(children))[:, None], np.repeat(roots, sizes)[:, None]
    return {
        "roots": roots,
        "children": np.where(children < 0, own, children + offsets),
        "feature": np.concatenate([tree.feature for tree in fitted]).clip(0),
        "threshold": np.concatenate([tree.threshold for tree in fitted]),
        "shares": np.concatenate([tree.value[:, 0] for tree in fitted]),
    }


def forest_probabilities(forest: Forest, values: np.ndarray) -> np.ndarray:
    """Predict (n, classes) probabilities from the arrays of `fit_forest`."""
    rounded = values.astype(np.float32)  # as scikit-learn compares them
    rows = np.arange(len(values))[:, None]
    nodes = np.tile(forest["roots"], (len(values), 1))
    while True:
        goes_right = rounded[rows, forest["feature"][nodes]] > forest["threshold"][nodes]
        following = forest["children"][nodes, goes_right.astype(int)]
        if np.array_equal(following, nodes):
            return forest["shares"][nodes].mean(1)
        nodes = following
