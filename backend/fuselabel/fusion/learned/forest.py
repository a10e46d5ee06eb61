"""Boosted trees: grown by LightGBM, kept and evaluated as plain arrays.

Proposing then needs neither LightGBM's import time nor its overhead per call.
"""

from typing import Any, Literal, NamedTuple

import numpy as np

from fuselabel.geometry import Floats, Ints, Mask
from fuselabel.geometry.arrays import kernel

LEAF = -1
LEAST_ROWS = 40
PATIENCE = 6
COMMON = {
    "num_leaves": 16,
    "min_data_in_leaf": 10,
    "feature_fraction": 0.4,
    "max_bin": 63,
    "bin_construct_sample_cnt": 5000,
    "use_missing": False,
    "num_threads": 1,
    "force_col_wise": True,
    "deterministic": True,
    "verbose": -1,
}
BY_OBJECTIVE: dict[str, dict[str, float]] = {
    "binary": {
        "num_iterations": 80,
        "learning_rate": 0.15,
        "lambda_l2": 15,
        "min_sum_hessian_in_leaf": 2,
    },
    "l2": {"num_iterations": 30, "learning_rate": 0.2, "lambda_l2": 50},
}


class Forest(NamedTuple):
    """All trees' nodes in one list. A split's left child follows it directly."""

    roots: Ints
    features: Ints
    values: Floats
    """A split's threshold, or a leaf's output."""
    right_children: Ints


def grow_forest(
    objective: Literal["binary", "l2"],
    traits: Floats,
    targets: Floats,
    start: Floats,
    held_out: Mask,
    weights: Floats | None = None,
) -> Forest:
    """Trees that improve on `start`, for as long as they do so on the held-out rows."""
    import lightgbm

    if min(held_out.sum(), (~held_out).sum()) < LEAST_ROWS:
        return flatten([])
    options = {"objective": objective, **COMMON, **BY_OBJECTIVE[objective]}

    def rows(chosen: Mask, like: lightgbm.Dataset | None = None) -> lightgbm.Dataset:
        weight = None if weights is None else weights[chosen]
        return lightgbm.Dataset(
            traits[chosen], targets[chosen], like, weight, init_score=start[chosen], params=options
        )

    training = rows(~held_out)
    stop = lightgbm.early_stopping(PATIENCE, verbose=False)
    booster = lightgbm.train(
        options, training, valid_sets=[rows(held_out, training)], callbacks=[stop]
    )
    return flatten(booster.dump_model()["tree_info"])


def flatten(trees: list[dict[str, Any]]) -> Forest:
    roots: list[int] = []
    features: list[int] = []
    values: list[float] = []
    right_children: list[int] = []

    def add(node: dict[str, Any]) -> None:
        place = len(features)
        features.append(node.get("split_feature", LEAF))
        values.append(node["leaf_value" if features[-1] == LEAF else "threshold"])
        right_children.append(0)
        if features[-1] != LEAF:
            add(node["left_child"])
            right_children[place] = len(features)
            add(node["right_child"])

    for tree in trees:
        roots.append(len(features))
        add(tree["tree_structure"])
    return Forest(
        np.array(roots, np.int64),
        np.array(features, np.int64),
        np.array(values, np.float64),
        np.array(right_children, np.int64),
    )


def scaled(forest: Forest, factor: float) -> Forest:
    return forest._replace(values=forest.values * np.where(forest.features == LEAF, factor, 1))


@kernel
def evaluate(
    roots: Ints, features: Ints, values: Floats, right_children: Ints, traits: Floats
) -> Floats:
    sums = np.zeros(len(traits))
    for root in roots:
        for row in range(len(traits)):
            node = root
            while features[node] != LEAF:
                goes_left = traits[row, features[node]] <= values[node]
                node = node + 1 if goes_left else right_children[node]
            sums[row] += values[node]
    return sums
