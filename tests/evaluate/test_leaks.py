"""Neither the order of the input nor the budget may reach a list. test_every_split.py covers held-out rows."""

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal
from support import LISTS, QUICK, read_data, write_data

import reelrank
from reelrank.rank import flagship_ranker
from reelrank.rank.training_set import Side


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
    true_lists = flagship_ranker.labelled_lists
    shuffled_targets = pl.col("target").shuffle(0).over("place")
    monkeypatch.setattr(
        flagship_ranker, "labelled_lists", lambda *given: true_lists(*given).with_columns(shuffled_targets)
    )
    rankers = ["ensemble_lightgbm", "flagship"]
    shuffled = reelrank.benchmark(demo_data, workspace=tmp_path, strategies=rankers, **QUICK)
    real, noise = (
        dict(run.leaderboard().filter(k=10, cohort="warm")["strategy", "ndcg"].rows())
        for run in (demo, shuffled)
    )
    for name in rankers:
        assert real[name] > real["popularity"] and noise[name] < 0.6 * real[name]
