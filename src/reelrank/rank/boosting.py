"""Growing trees with LightGBM and XGBoost. Each model comes as a Forest's arrays, and in its library's format."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from reelrank.progress import progress_bar
from reelrank.rank.forest import Forest, Tree
from reelrank.rank.training_set import Examples, Side

_ROWS_PER_THREAD = 300_000  # With fewer, waking a thread costs more than it saves.
_MAX_BINS = 255  # Forest numbers a feature's thresholds in one byte.


def grow_lightgbm(
    examples: Examples,
    options: Mapping[str, Any],
    rounds: int,
    patience: int,
    threads: int,
    refit: bool = False,
) -> dict[str, Any]:
    """With `refit`, the hold-out only decides the number of trees, which then grow again on everybody."""
    import lightgbm

    # Built column by column, the trees are the same for any number of threads.
    fixed = {"deterministic": True, "force_col_wise": True, "use_missing": False, "verbose": -1}
    fixed["num_threads"] = min(threads, 1 + len(examples.fit.labels) // _ROWS_PER_THREAD)
    options = {"objective": "binary", "metric": "auc", "max_bin": _MAX_BINS, **options, **fixed}

    def binned(side: Side, reference: lightgbm.Dataset | None = None) -> lightgbm.Dataset:
        return lightgbm.Dataset(
            side.blocks, side.labels, reference, side.weights, feature_name=examples.features, params=options
        ).construct()

    fit = binned(examples.fit)
    with progress_bar("trees", rounds) as advance:
        callbacks: list[Any] = [lightgbm.early_stopping(patience, verbose=False), lambda _: advance(1)]
        booster = lightgbm.train(options, fit, rounds, [binned(examples.holdout, fit)], callbacks=callbacks)
    if refit:
        booster = lightgbm.train(options, binned(examples.fit + examples.holdout), booster.num_trees())
    trees = [_lightgbm_tree(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"]]
    forest = Forest.of(trees, examples.features, booster.feature_importance("gain").tolist(), 0)
    return vars(forest) | {"lightgbm.txt": booster.model_to_string().encode()}


def grow_xgboost(
    examples: Examples, options: Mapping[str, Any], rounds: int, patience: int
) -> dict[str, Any]:
    import xgboost

    prior = float(examples.fit.labels.mean())
    # One thread: its histograms are summed thread by thread, so more would round differently.
    fixed = {"objective": "binary:logistic", "eval_metric": "auc", "max_bin": _MAX_BINS, "nthread": 1}
    fit, holdout = (
        xgboost.DMatrix(np.concatenate(side.blocks), side.labels, feature_names=examples.features, nthread=1)
        for side in (examples.fit, examples.holdout)
    )
    booster = xgboost.train(
        {**options, **fixed, "base_score": prior, "verbosity": 0},
        fit,
        rounds,
        evals=[(holdout, "holdout")],
        early_stopping_rounds=patience,
        verbose_eval=False,
    )
    booster = booster[: booster.best_iteration + 1]
    saved = bytes(booster.save_raw("json"))
    trees = [
        _xgboost_tree(tree) for tree in json.loads(saved)["learner"]["gradient_booster"]["model"]["trees"]
    ]
    gains: dict[str, Any] = booster.get_score(importance_type="total_gain")
    by_feature = [gains.get(name, 0.0) for name in examples.features]
    forest = Forest.of(trees, examples.features, by_feature, np.log(prior / (1 - prior)))
    return vars(forest) | {"xgboost.json": saved}


def _lightgbm_tree(root: dict[str, Any]) -> Tree:
    tree, nodes = Tree([], {}), [root]
    for number, node in enumerate(nodes):  # The list grows as it is read: breadth first.
        if "leaf_value" in node:
            tree.leaves[number] = node["leaf_value"]
        else:
            tree.splits.append((number, node["split_feature"], node["threshold"], len(nodes), len(nodes) + 1))
            nodes += [node["left_child"], node["right_child"]]
    return tree


def _xgboost_tree(stored: dict[str, Any]) -> Tree:
    tree = Tree([], {})
    columns = (
        stored[key] for key in ("split_indices", "split_conditions", "left_children", "right_children")
    )
    for number, (feature, value, left, right) in enumerate(zip(*columns, strict=True)):
        if left < 0:
            tree.leaves[number] = value
        else:  # XGBoost goes left strictly below its threshold.
            just_below = float(np.nextafter(np.float32(value), np.float32(-np.inf)))
            tree.splits.append((number, feature, just_below, left, right))
    return tree
