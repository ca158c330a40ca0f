"""Our tree scores against the libraries' own."""

import lightgbm
import numpy as np
import polars as pl
import pytest
import xgboost
from support import folder_of

from reelrank.rank import boosting
from reelrank.rank.forest import Forest
from reelrank.rank.training_set import Examples


def their_margins(folder, rows):
    if (folder / "lightgbm.txt").exists():
        booster = lightgbm.Booster(model_file=folder / "lightgbm.txt")
        return booster.predict(
            rows.select(booster.feature_name()).to_numpy().astype(np.float32), raw_score=True
        )
    booster = xgboost.Booster(model_file=folder / "xgboost.json")
    values = rows.select(booster.feature_names).to_numpy().astype(np.float32)
    return booster.inplace_predict(values, predict_type="margin", validate_features=False)


def blend_margins(folder, rows):
    if not (folder / "blend_weights.npy").exists():
        return 0
    features = rows.select(np.load(folder / "features.npy").tolist()).to_numpy().astype(float)
    levels = np.column_stack([np.ones(len(rows)), features[:, np.load(folder / "blend_contexts.npy")]])
    return (features @ np.load(folder / "blend_weights.npy") * levels).sum(axis=1)


@pytest.mark.parametrize(
    ("strategy", "table"),
    [
        ("lightgbm", "features"),
        ("ensemble_xgboost", "features"),
        ("ensemble_lightgbm", "features"),
        ("flagship", "flagship_features"),
    ],
)
def test_stored_lists_are_the_librarys_best_of_the_stored_features(demo, strategy, table):
    rows = demo.sql(f"from {table} semi join (from eval_users where is_warm) using (user_id)")
    assert rows.null_count().sum_horizontal().item() == 0
    folder = folder_of(demo, f"{strategy}_model")
    odds = pl.lit(pl.Series(np.exp(their_margins(folder, rows) + blend_margins(folder, rows))))
    rows = rows.with_columns(odds=odds)
    total = pl.col("odds").sum().over("user_id") if strategy == "flagship" else 1 + pl.col("odds")
    rows = rows.with_columns(theirs=pl.col("odds") / total)
    ours = demo.sql(f"from recommendations where strategy = '{strategy}'").join(
        rows, on=["user_id", "movie_id"]
    )
    assert ours["score"].to_numpy() == pytest.approx(ours["theirs"].to_numpy(), abs=1e-5)
    assert ours["score"].sum() == pytest.approx(
        rows.group_by("user_id").agg(pl.col("theirs").top_k(10).sum())["theirs"].sum()
    )


def test_feature_counts(demo):
    counts = dict(
        demo.sql("select strategy, count(distinct feature) from feature_importances group by 1").rows()
    )
    assert (counts["lightgbm"], counts["ensemble_xgboost"], counts["ensemble_lightgbm"]) == (11, 19, 19)


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_large_trees_and_values_on_a_threshold(tmp_path, library):
    random, names = np.random.default_rng(0), ["wide", "whole", "tiny", "flat"]
    columns = [
        random.normal(size=9000) * 1e4,
        random.integers(-3, 9, 9000),
        random.normal(size=9000) * 1e-6,
        np.ones(9000),
    ]
    rows = pl.DataFrame(columns, names).cast(pl.Float32)
    label = np.sin(columns[0] / 1e3) + columns[1] / 5 + columns[2] * 1e6 + random.normal(size=9000) > 0.5
    examples, labelled = Examples(names), rows.with_columns(label=label, row=0)
    examples.fit.add(labelled, names)
    examples.holdout.add(labelled, names)
    if library == "lightgbm":
        files = boosting.grow_lightgbm(examples, {"num_leaves": 127}, 30, 30, 1)
    else:
        files = boosting.grow_xgboost(examples, {"max_depth": 7}, 30, 30)
    [theirs] = [name for name in files if name.startswith(library)]
    (tmp_path / theirs).write_bytes(files.pop(theirs))
    forest = Forest.of_arrays(files)
    edges = np.nan_to_num(forest.thresholds, posinf=0)
    beside = [pl.DataFrame(np.nextafter(edges, np.float32(side)).T, names) for side in (-np.inf, np.inf)]
    probes = pl.concat([rows, pl.DataFrame(edges.T, names), *beside])
    assert np.diff(forest.tree_starts).max() > 64
    assert forest.margins(probes, threads=2) == pytest.approx(their_margins(tmp_path, probes), abs=1e-5)
