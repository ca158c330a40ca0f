"""Runs stand side by side until they are dropped."""

import duckdb
import numpy as np
import pytest
from polars.testing import assert_frame_equal
from scipy import stats
from support import LISTS, cli, cli_rows, folder_of, refusal

import reelrank


@pytest.fixture
def run(demo_data, warm_cache):
    usual = {"workspace": warm_cache, "strategies": "S1,S3", "eval_share": 0.5, "k": 10}
    return lambda **settings: reelrank.benchmark(demo_data, **usual | settings)


def test_a_later_run_keeps_the_earlier_one_and_its_evaluated_lists(run):
    first = run(run="first")
    first.evaluate(first.sql("from lists_item_cf"), name="theirs")
    board, lists = first.leaderboard(), first.sql(LISTS)
    assert run().runs()["run"].to_list() == ["first"]
    latest = run(split="random", strategies="S1")
    assert_frame_equal(first.leaderboard(), board)
    assert_frame_equal(latest.sql(LISTS.replace("recommendations", "first.recommendations")), lists)
    assert "theirs" in board["strategy"] and set(latest.leaderboard()["strategy"]) == {"popularity"}

    listed = cli_rows("runs", "--workspace", first.path)
    assert [(row["run"], row["split"], row["strategies"]) for row in listed] == [
        ("first", "user-time", 3),
        ("run1", "random", 1),
    ]
    assert 'split = "user-time"' in cli("settings", "--run", "first", "--workspace", first.path).stdout
    assert "run first, finished" in first.report().read_text("utf-8")
    assert "holds: first, run1" in refusal("sql", "from train", "--run", "third", "--workspace", first.path)
    with duckdb.connect(first.path / "reelrank.duckdb", read_only=True) as con:
        assert [con.table(name).shape[0] for name in ("first.strategies", "strategies")] == [3, 1]


def test_a_name_is_reused_without_loss(run):
    run(run="mine"), run(run="mine"), run()
    assert run(run="mine").runs()["run"].to_list() == ["mine"]
    assert run(run="mine", seed=1).runs()["run", "changed"].rows() == [("run1", ""), ("mine", "seed=1")]


def test_an_edited_strategy_makes_a_new_run(run, tmp_path):
    for score in ("like_count", "like_count", "rating_count"):
        (tmp_path / "mine.sql").write_text(f"select movie_id, {score} as score from movie_stats")
        workspace = run(strategies=[tmp_path / "mine.sql"])
    assert len(workspace.runs()) == 2


def test_dropping_a_run_frees_only_what_is_its_own(run, tmp_path):
    first, second = run(run="a", workspace=tmp_path / "new"), run(run="b", like=3, workspace=tmp_path / "new")
    own, shared = (
        [folder_of(first, name) for name in ("truth", "neighbour_arrays")],
        folder_of(first, "train"),
    )
    assert [row["run"] for row in cli_rows("runs", "--drop", "a", "--workspace", first.path)] == ["b"]
    assert not any(folder.exists() for folder in own) and shared == folder_of(second, "train")
    assert all(row["rows"] >= 0 for row in cli_rows("tables", "--workspace", first.path))
    second.drop("b")
    assert not list(first.path.glob("*/*")) and "no finished benchmark" in refusal(
        "tables", "--workspace", first.path
    )


def test_only_caches_are_cleared_at_the_limit(run, monkeypatch):
    first = run(run="a", strategies="S3,S5", base_rounds=3, pool_size=10)
    lists, caches = first.sql(LISTS), [folder_of(first, name) for name in ("features", "neighbour_arrays")]
    run(run="b", like=3)
    assert all(folder.exists() for folder in caches)
    monkeypatch.setenv("REELRANK_CACHE_LIMIT", "0MB")
    latest = run(run="c", like=3.5)
    assert not any(folder.exists() for folder in caches) and folder_of(latest, "neighbour_arrays").exists()
    assert_frame_equal(first.sql(LISTS), lists)
    assert "was cleared" in refusal("sql", "from a.features", "--workspace", first.path)
    assert "no run 'z'" in refusal("sql", "from z.train", "--workspace", first.path)
    assert len(first.recommend(user=1, strategy="S3")) == 10 and first.report().exists()


@pytest.mark.parametrize(
    ("change", "paired"), [({"neighbours": 3}, True), ({"seed": 1, "eval_share": 0.2}, False)]
)
def test_compare_agrees_with_scipy(run, change, paired):
    runs = run(run="a"), run(run="b", **change)
    rows = cli_rows("compare", "a", "b", "--workspace", runs[0].path)
    [row] = [
        row
        for row in rows
        if (row["strategy_a"], row["strategy_b"], row["cohort"]) == ("item_cf", "item_cf", "all")
    ]
    a, b = (
        one.sql("from user_metrics where strategy = 'item_cf' order by user_id")["ndcg"].to_numpy()
        for one in runs
    )
    theirs = stats.bootstrap(
        [a, b], lambda a, b, axis: b.mean(axis) - a.mean(axis), paired=paired, method="percentile", rng=0
    )
    low, high = theirs.confidence_interval
    assert row["paired"] == paired and row["difference"] == pytest.approx(np.mean(b) - np.mean(a))
    # Users whom both runs happen to score narrow an unpaired interval a little.
    assert (row["difference_low"], row["difference_high"]) == pytest.approx(
        (low, high), abs=0.15 * (high - low)
    )


def test_a_table_that_no_step_needs_is_computed_when_queried(run, tmp_path):
    """Its oracle is the stored table, which a SQL strategy gets by naming it."""
    query = "select user_id, genre, weight from {}user_taste order by all"
    lazy = run(run="lazy", strategies="S4", half_life_days=30)
    assert not folder_of(lazy, "user_taste").exists()
    rows = lazy.sql(query.format(""))
    other = run(run="other", strategies="S4", half_life_days=31)
    with duckdb.connect(other.path / "reelrank.duckdb", read_only=True) as con:
        assert_frame_equal(con.sql(query.format("lazy.")).pl(), rows)
        assert not con.sql(query.format("")).pl().equals(rows)

    (file := tmp_path / "tastes.sql").write_text(
        "select user_id, movie_id, sum(weight) as score from user_taste join movie_genres using (genre) group by all"
    )
    stored = run(run="stored", strategies=str(file), half_life_days=30)
    assert folder_of(stored, "user_taste").exists()
    assert_frame_equal(stored.sql(query.format("")), rows)
    stored.drop("stored", "other")
    assert_frame_equal(lazy.sql(query.format("")), rows)
