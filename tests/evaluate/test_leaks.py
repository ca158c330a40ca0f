"""Nothing from after a cutoff, and nothing about the order of the input, may reach a list."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import LISTS, QUICK, read_data, write_data

import reelrank
from reelrank.listings import BUILT_IN
from reelrank.rank.lessons import Side


def rewrite_future(data, cutoffs):
    """The same files, but with other movies, ratings and tags at and after the given cutoffs."""
    random, ratings = np.random.default_rng(0), data["ratings"].join(cutoffs, on="userId", how="left")
    is_future = (pl.col("timestamp") >= pl.col("cutoff")).fill_null(False)
    past, parts = ratings.filter(~is_future), []
    for (user,), future in ratings.filter(is_future).group_by("userId", maintain_order=True):
        unseen = np.setdiff1d(data["movies"]["movieId"], past.filter(userId=user)["movieId"])
        movies, stars = (
            random.choice(unseen, len(future), replace=False),
            random.choice([1.0, 5.0, 5.0], len(future)),
        )
        parts.append(future.with_columns(movieId=movies, rating=stars))
    future = pl.concat(parts)
    tags = pl.concat(
        [data["tags"], future.select("userId", "movieId", tag=pl.lit("late"), timestamp="timestamp")]
    )
    return data | {"ratings": pl.concat([past, future]).drop("cutoff"), "tags": tags}


@pytest.mark.parametrize("split", ["user-time", "global-time"])
def test_the_future_changes_no_list(demo, demo_data, tmp_path, split):
    before = (
        demo
        if split == "user-time"
        else reelrank.benchmark(demo_data, workspace=tmp_path / "a", split=split, **QUICK)
    )
    whose = "where fold = 'eval'" if split == "user-time" else ""
    cutoffs = before.sql(
        f"select user_id userId, epoch(cutoff) cutoff from cutoffs join user_folds using (user_id) {whose}"
    )
    changed = write_data(tmp_path / "data", **rewrite_future(read_data(demo_data), cutoffs))
    after = reelrank.benchmark(changed, workspace=tmp_path / "b", split=split, **QUICK)

    assert not before.sql("from truth order by all").equals(after.sql("from truth order by all"))
    scored_twice = before.sql("from eval_users").join(after.sql("from eval_users"), on="user_id")
    old, new = (
        run.sql(LISTS).join(scored_twice, on="user_id", how="semi", maintain_order="left")
        for run in (before, after)
    )
    assert len(scored_twice) >= 10 and set(old["strategy"]) == set(BUILT_IN)
    assert_frame_equal(old, new, check_exact=True)


def test_row_order_ranges_blocks_and_threads_change_no_list(demo, demo_data, tmp_path, monkeypatch):
    shuffled = {
        name: frame.sample(fraction=1, shuffle=True, seed=3) for name, frame in read_data(demo_data).items()
    }
    monkeypatch.setattr("reelrank.workspace.budget.Budget.block_users", lambda *_: 17)
    data = write_data(tmp_path / "data", **shuffled)
    again = reelrank.benchmark(data, workspace=tmp_path / "w", range_rows=4000, threads=1, **QUICK)
    assert len(again.sql("from user_ranges")) == 4
    assert_frame_equal(demo.sql(LISTS), again.sql(LISTS), check_exact=True)
    assert_frame_equal(demo.leaderboard(), again.leaderboard(), check_exact=True)


def test_threads_change_no_list_on_the_paths_that_large_data_takes(demo_data, tmp_path, monkeypatch):
    monkeypatch.setattr("reelrank.rank.boosting._ROWS_PER_THREAD", 100)
    monkeypatch.setattr("reelrank.retrieve.core.SAMPLE_RATINGS", 8000)
    one, three = (
        reelrank.benchmark(
            demo_data, workspace=tmp_path / str(threads), threads=threads, range_rows=rows, **QUICK
        )
        for threads, rows in [(1, 10**6), (3, 5000)]
    )
    assert_frame_equal(one.sql(LISTS), three.sql(LISTS), check_exact=True)


def test_rankers_trained_on_shuffled_labels_lose_their_gain(demo, demo_data, tmp_path, monkeypatch):
    true_labels = Side.labels.fget
    monkeypatch.setattr(
        Side, "labels", property(lambda side: np.random.default_rng(0).permutation(true_labels(side)))
    )
    rankers = ["ensemble_lightgbm", "flagship"]
    shuffled = reelrank.benchmark(demo_data, workspace=tmp_path, strategies=rankers, **QUICK)
    real, noise = (
        dict(run.leaderboard().filter(k=10, cohort="warm")["strategy", "ndcg"].rows())
        for run in (demo, shuffled)
    )
    for name in rankers:
        assert real[name] > real["popularity"] and noise[name] < 0.6 * real[name]
