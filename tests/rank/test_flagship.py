"""The flagship's ranker: its loss, its blend, its novelty, and what it makes of time."""

import numpy as np
import polars as pl
import pytest
from support import QUICK, ratings_frame

import reelrank
from reelrank.rank import boosting, novelty
from reelrank.rank.blend import Blend
from reelrank.rank.flagship_features import _tops
from reelrank.rank.list_examples import ListExamples


def planted_lists(score, count=4000, size=8, seed=0):
    """Two features and a context. Each list has one hit, drawn from the softmax of `score`."""
    random = np.random.default_rng(seed)
    features = np.column_stack(
        [random.normal(size=(count * size, 2)), np.repeat(random.random(count) < 0.5, size)]
    )
    noisy = (score(*features.T) + random.gumbel(size=count * size)).reshape(count, size)
    targets = (noisy == noisy.max(axis=1, keepdims=True)).ravel()
    return ListExamples(features.astype(np.float32), targets.astype(np.float32), np.arange(count + 1) * size)


def test_a_users_level_is_the_mean_of_the_ten_highest_in_their_pool():
    random = np.random.default_rng(0)
    starts = np.array([0, 3, 3, 40, 300])
    values, in_pool = random.normal(size=(2, 300)).round(1), np.arange(300) % 3 != 1
    rows = pl.DataFrame(values.T).with_columns(user=np.repeat(np.arange(4), np.diff(starts)), in_pool=in_pool)
    expected = rows.select(pl.nth(0, 1).filter(pl.col("in_pool")).top_k(10).mean().over("user"))
    assert _tops(starts, in_pool, values) == pytest.approx(expected.to_numpy().T)


def test_the_loss_by_hand():
    lists = ListExamples(np.empty((3, 0)), np.array([0, 2, 1], np.float32), np.array([0, 2, 3]))
    loss, slopes, curvatures = lists.loss(np.log([3, 1, 5]))
    assert loss == pytest.approx(2 * np.log(4))
    assert slopes == pytest.approx([1.5, -1.5, 0]) and curvatures == pytest.approx([0.375, 0.375, 0])


def test_the_blend_finds_planted_weights_and_their_shift():
    lists = planted_lists(lambda a, b, context: a - 0.5 * b * context)
    blend = Blend.fit(lists, [2])
    assert blend.weights[:2] == pytest.approx(np.array([[1, 0], [0, -0.5]]), abs=0.1)
    assert blend.gains[0] > blend.gains[1] > blend.gains[2] == 0


def test_trees_are_grown_only_for_what_the_blend_misses_and_the_holdout_shares():
    def count(score, held_out_score):
        fit, holdout = planted_lists(score, 1000), planted_lists(held_out_score, 1000, seed=1)
        return boosting.count_list_trees(fit, holdout, Blend.fit(fit, []), {"num_leaves": 4}, 30, 5, 1)

    assert count(lambda a, b, _: a + abs(b), lambda a, b, _: a + abs(b)) > 10
    assert count(lambda a, b, _: a + abs(b), lambda a, b, _: a - abs(b)) == 0


@pytest.mark.parametrize(
    ("ease", "long_term", "chosen"),
    [
        ([2, 0, 1, 3], [2, 0, 1, 3], 0.5),  # Both gain 0.93, which no novelty falls below.
        ([2, 0, 1, 3], [0, 1, 2, 3], 0.2875),  # long_term's 1.43 is given up, until the tail leads EASE's.
        ([0, 1, 2, 3], [2, 0, 1, 3], 0.1375),  # EASE's 1.43 is never given up.
        ([0, 2, 3, 1], [2, 0, 1, 3], 0),  # EASE is perfect.
    ],
)
def test_novelty_by_hand(ease, long_term, chosen):
    """The first and last of four are liked; the first and third are in the head. Ranks 1 to 4 gain 1, .63, .5, .43.

    The likes start at ranks 1 and 4. From a novelty of 0.11 they are at 1 and 3, from 0.14 at 2 and 3, and from 0.28
    at 3 and 2, which is the first tail gain of 1.2 times 0.43.
    """
    lists = pl.DataFrame({"score": [0.28, 0.14, 0.11, 0], "is_hit": [True, False, False, True]})
    lists = lists.with_columns(
        is_head=pl.Series([True, False, True, False]), place=0, truth_size=2, tail_size=1
    )
    ranks = {"ease_rank": pl.Series(ease), "long_term_rank": pl.Series(long_term)}
    assert novelty.choose(lists.with_columns(obviousness=pl.col("is_head") * 1.0, **ranks)) == pytest.approx(
        chosen
    )


def test_a_signal_that_is_left_out_is_in_no_feature(demo, demo_copy, demo_data):
    without = reelrank.benchmark(
        demo_data, workspace=demo_copy.path, strategies="flagship", left_out="opinion", **QUICK
    )
    before, after = (set(run.sql("from flagship_features limit 0").columns) for run in (demo, without))
    assert before - after == {"predicted_residual", "like_chance", "seen_and_liked"}


def test_it_knows_what_day_it_is_even_for_people_without_a_history(tmp_path):
    """Synthetic: a movie comes out each day and is soon forgotten. Half of the visits are by newcomers."""
    random, rows = np.random.default_rng(0), []
    for visit in range(3000):
        day, user = visit / 20, int(random.integers(150)) if visit % 2 else 1000 + visit
        ages = np.unique(random.exponential(15, 3).astype(int))
        rows += [(user, 1000 + int(day) - int(age), 5.0, int(day * 86_400)) for age in ages]
    run = reelrank.benchmark(
        ratings_frame(rows),
        workspace=tmp_path,
        split="global-time",
        strategies="S1,trending,flagship",
        **QUICK,
    )
    for cohort in ("warm", "cold"):
        ndcg = dict(run.leaderboard().filter(k=10, cohort=cohort)["strategy", "ndcg"].rows())
        assert ndcg["flagship"] > max(5 * ndcg["popularity"], 0.9 * ndcg["trending"])
