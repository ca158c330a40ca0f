"""What every strategy promises, on data with awkward users and ids with gaps."""

import polars as pl
import pytest
from support import QUICK, ratings_frame, read_data, write_data

import reelrank
from reelrank.listings import BUILT_IN


@pytest.fixture(scope="module")
def awkward(demo, demo_data, tmp_path_factory):
    data, folder = read_data(demo_data), tmp_path_factory.mktemp("awkward")
    users = dict(
        zip(
            ("no likes", "seen most", "no history", "cold"),
            demo.sql("from eval_users")["user_id"],
            strict=False,
        )
    )
    movies, start = data["movies"]["movieId"].to_list(), int(data["ratings"]["timestamp"].median())
    rows = [(users["no likes"], movie, 1.0, start + i) for i, movie in enumerate(movies[:8])]
    rows += [(users["cold"], movie, 5.0, start + i) for i, movie in enumerate(movies[:3])]
    rows += [(users["no likes"], movies[9], 5.0, start + 999), (users["cold"], movies[9], 5.0, start + 999)]
    rows += [(users["no history"], movie, 5.0, start) for movie in movies[:3]]
    # Late ratings of movies outside the catalogue put the cutoff after nearly all the others.
    rows += [(users["seen most"], movie, 4.0, start + i) for i, movie in enumerate(movies[4:])]
    rows += [(users["seen most"], 10**6 + i, 5.0, start + 10**6) for i in range(60)]
    others = data["ratings"].filter(~pl.col("userId").is_in(list(users.values())))
    data["ratings"] = pl.concat([others, ratings_frame(rows)])
    spread = {name: frame.with_columns(pl.col("movieId") * 1_000_003 + 7) for name, frame in data.items()}
    return reelrank.benchmark(write_data(folder / "data", **spread), workspace=folder / "w", **QUICK), users


@pytest.mark.parametrize("strategy", BUILT_IN)
def test_lists_are_full_unseen_and_in_order(awkward, strategy):
    run, users = awkward
    train, likes = run.sql("from train"), dict(run.sql("select movie_id, like_count from movie_stats").rows())
    lists = run.sql(f"from recommendations where strategy = '{strategy}' order by rank")
    scored = run.sql("from eval_users")["user_id"]
    assert set(users.values()) <= set(scored)
    for user in scored:
        mine, unseen = (
            lists.filter(user_id=user),
            set(train["movie_id"]) - set(train.filter(user_id=user)["movie_id"]),
        )
        assert mine["rank"].to_list() == list(range(1, min(10, len(unseen)) + 1))
        assert mine["movie_id"].is_unique().all() and set(mine["movie_id"]) <= unseen
        order = [(-score, -likes[movie], movie) for movie, score in mine["movie_id", "score"].rows()]
        assert order == sorted(order)
    assert 0 < len(lists.filter(user_id=users["seen most"])) < 10


def test_who_falls_back_on_popularity(awkward):
    run, users = awkward

    def like_popularity(user):
        lists = run.sql(
            f"select strategy, list(movie_id order by rank) from recommendations where user_id = {user} group by 1"
        )
        by_strategy = dict(lists.rows())
        return {
            BUILT_IN[name].label
            for name, movies in by_strategy.items()
            if movies == by_strategy["popularity"]
        } - {None}

    assert (
        like_popularity(users["no likes"])
        == like_popularity(users["no history"])
        == {f"S{i}" for i in range(1, 8)}
    )
    assert like_popularity(users["cold"]) == {"S1", "S6", "S7"}
