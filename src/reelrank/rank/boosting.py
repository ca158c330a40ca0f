"""Growing trees with LightGBM and XGBoost. Each model comes as a Forest's arrays, and in its library's format."""

import json
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from reelrank.progress import progress_bar
from reelrank.rank.blend import Blend
from reelrank.rank.forest import Forest, Tree
from reelrank.rank.list_examples import ListExamples
from reelrank.rank.training_set import Examples, Side

if TYPE_CHECKING:
    import lightgbm

_ROWS_PER_THREAD = 30_000  # With fewer, waking a thread costs more than it saves.
_MAX_BINS = 255  # Forest numbers a feature's thresholds in one byte.


def grow_lightgbm(
    examples: Examples, options: Mapping[str, Any], rounds: int, patience: int, threads: int
) -> dict[str, Any]:
    import lightgbm

    options = _fixed({"objective": "binary", "metric": "auc", **options}, len(examples.fit.labels), threads)

    def binned(side: Side, reference: lightgbm.Dataset | None = None) -> lightgbm.Dataset:
        return lightgbm.Dataset(
            side.blocks, side.labels, reference, feature_name=examples.features, params=options
        ).construct()

    fit = binned(examples.fit)
    with progress_bar("trees", rounds) as advance:
        callbacks: list[Any] = [lightgbm.early_stopping(patience, verbose=False), lambda _: advance(1)]
        booster = lightgbm.train(options, fit, rounds, [binned(examples.holdout, fit)], callbacks=callbacks)
    return _lightgbm_files(booster, examples.features)


def count_list_trees(
    fit: ListExamples, holdout: ListExamples, blend: Blend, options: Mapping[str, Any], rounds: int,
    patience: int, threads: int,
) -> int:  # fmt: skip
    """How many trees on top of the blend do best on the hold-out. It may be none."""
    scores = blend.scores(holdout.features).astype(np.float64)
    losses = [holdout.loss(scores)[0]]
    for booster in _list_trees(fit, "auto", blend, options, rounds, threads):
        if booster.num_trees():
            scores += booster.predict(holdout.features, len(losses) - 1, 1, raw_score=True, num_threads=1)
            losses.append(holdout.loss(scores)[0])
        if len(losses) - np.argmin(losses) > patience:
            break
    return int(np.argmin(losses))


def grow_list_trees(
    lists: ListExamples, names: list[str], blend: Blend, options: Mapping[str, Any], rounds: int, threads: int
) -> dict[str, Any]:
    *_, booster = _list_trees(lists, names, blend, options, rounds, threads)
    return _lightgbm_files(booster, names)


def _list_trees(
    lists: ListExamples, names: Any, blend: Blend, options: Mapping[str, Any], rounds: int, threads: int
) -> Iterator[lightgbm.Booster]:
    """The booster before any tree, and after each."""
    import lightgbm

    options, start = (
        _fixed({"objective": "none", "feature_pre_filter": False, **options}, len(lists.targets), threads),
        blend.scores(lists.features),
    )
    booster = lightgbm.Booster(
        options, lightgbm.Dataset(lists.features, lists.targets, feature_name=names, params=options)
    )
    yield booster
    with progress_bar("trees", rounds) as advance:
        for _ in range(rounds):
            if booster.update(fobj=lambda scores, _: lists.loss(start + scores)[1:]):
                break  # No split is left.
            advance(1)
            yield booster


def _fixed(options: Mapping[str, Any], rows: int, threads: int) -> dict[str, Any]:
    # Built column by column, the trees are the same for any number of threads.
    fixed = {"deterministic": True, "force_col_wise": True, "use_missing": False, "verbose": -1}
    return {
        "max_bin": _MAX_BINS,
        **options,
        **fixed,
        "num_threads": min(threads, 1 + rows // _ROWS_PER_THREAD),
    }


def _lightgbm_files(booster: lightgbm.Booster, features: list[str]) -> dict[str, Any]:
    trees = [_lightgbm_tree(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"]]
    forest = Forest.of(trees, features, booster.feature_importance("gain").tolist(), 0)
    return forest.saved() | {"lightgbm.txt": booster.model_to_string().encode()}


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
    return forest.saved() | {"xgboost.json": saved}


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
