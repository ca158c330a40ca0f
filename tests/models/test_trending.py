"""Faded likes against plain arithmetic, and the choice of their half-life."""

import polars as pl
import pytest
from support import QUICK, ratings_frame

import reelrank

DAY = 86_400
MOMENTS = {"user-time": "last_rated_at::date", "global-time": "(select max(rated_at)::date + 1 from train)"}


@pytest.mark.parametrize("split", MOMENTS)
def test_scores_are_likes_faded_to_the_moment_of_the_list(demo_data, warm_cache, split):
    run = reelrank.benchmark(
        demo_data, workspace=warm_cache, split=split, strategies="trending:half_life=90:name=mine"
    )
    expected = run.sql(f"""
        with users as (select user_id, {MOMENTS[split]} as today from eval_users left join user_stats using (user_id))
        select users.user_id, likes.movie_id, sum(0.5 ** ((today - likes.rated_at::date) / 90)) as score
        from users join train likes on likes.rating >= 4 and likes.rated_at::date < today
        where (users.user_id, likes.movie_id) not in (select (user_id, movie_id) from train)
        group by 1, 2 qualify row_number() over (partition by users.user_id order by score desc) <= 10""")
    expected = expected.filter(pl.len().over("user_id") == 10).sort("user_id", "score")
    ours = run.sql("from lists_mine").join(expected, on="user_id", how="semi").sort("user_id", "score")
    assert len(ours) >= 100 and ours["score"].to_list() == pytest.approx(
        expected["score"].to_list(), rel=1e-5
    )


def test_the_half_life_is_the_best_on_the_inner_cut(demo_data, warm_cache):
    settings = {"workspace": warm_cache, "split": "global-time", "eval_share": 1, "k": 10}
    tried = reelrank.benchmark(demo_data, strategies="trending", run="a", **settings).sql(
        "from trending_half_life"
    )
    best, ndcg = tried.row(tried["ndcg"].arg_max())
    run, named = reelrank.Workspace(warm_cache, run="a"), f"trending:half_life={best}:name=mine"
    lists = "select user_id, rank, movie_id from recommendations order by all"
    assert reelrank.benchmark(demo_data, strategies=named, **settings).sql(lists).equals(run.sql(lists))
    on_train = reelrank.benchmark(run.sql("from train"), strategies=named, **settings).leaderboard()
    assert tried["ndcg"].n_unique() > 5 and on_train.filter(cohort="all")["ndcg"].item() == pytest.approx(
        ndcg
    )


def test_newcomers_get_todays_chart_from_the_flagship(tmp_path):
    """Each week has its own three hits, and its own viewers. The first week's have the most likes."""
    rows = [
        (100 * week + viewer, 3 * week + hit, 5, 10**9 + (7 * week + viewer % 7) * DAY + 60 * hit)
        for week in range(12)
        for viewer in range(60 if week == 0 else 30)
        for hit in range(3)
    ]
    rows += [
        (5000 + fan, movie, 5, 10**9 + movie * 2 * DAY)
        for fan in range(40)
        for movie in range(fan % 4, 30, 2)
    ]
    settings = QUICK | {"eval_share": 1, "k": 3, "train_share": 0.98, "split": "global-time"}
    run = reelrank.benchmark(
        ratings_frame(rows), workspace=tmp_path, strategies="S1,trending,flagship", **settings
    )
    lists = run.sql("""
        select strategy, list(distinct movie_id order by movie_id) from recommendations
        anti join train using (user_id) group by 1""")
    assert dict(lists.rows()) == {"trending": [33, 34, 35], "flagship": [33, 34, 35], "popularity": [0, 1, 2]}
