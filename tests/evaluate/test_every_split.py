"""What every strategy promises under every split: proper lists, which no held-out row can change.

The data has awkward users, ids with gaps, and movies that were rated twice.
"""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import EVERY, LISTS, QUICK, ratings_frame, read_data, write_data

import reelrank
from reelrank.listings import BUILT_IN, SPLITS

SETTINGS = QUICK | {"network_steps": 12, "keep_strays": True, "strategies": list(EVERY.values())}
COLUMNS = "user_id userId, movie_id movieId, rating, epoch(rated_at)::bigint as timestamp"
STRAY = 10.0  # Were the scale taken from test rows, this would turn most likes into dislikes.
c = pl.col


@pytest.fixture(scope="module")
def awkward(demo, demo_data):
    data, kinds = read_data(demo_data), ("no likes", "seen most", "no history", "cold")
    users = dict(zip(kinds, demo.sql("from eval_users")["user_id"], strict=False))
    movies, start = data["movies"]["movieId"].to_list(), int(data["ratings"]["timestamp"].median())
    rows = [(users["no likes"], movie, 1.0, start + i) for i, movie in enumerate(movies[:8])]
    rows += [(users["cold"], movie, 5.0, start + i) for i, movie in enumerate(movies[:3])]
    rows += [(users["no likes"], movies[9], 5.0, start + 999), (users["cold"], movies[9], 5.0, start + 999)]
    rows += [(users["no history"], movie, 5.0, start) for movie in movies[:3]]
    # Late ratings of movies outside the catalogue put the cutoff after nearly all the others.
    rows += [(users["seen most"], movie, 4.0, start + i) for i, movie in enumerate(movies[4:])]
    rows += [(users["seen most"], 10**6 + i, 5.0, start + 10**6) for i in range(60)]
    others = data["ratings"].filter(~c("userId").is_in(list(users.values())))
    again = others.sample(300, seed=0).with_columns(c("timestamp") + 30, rating=3.5)
    data["ratings"] = pl.concat([others, again, ratings_frame(rows)])
    return {name: frame.with_columns(c("movieId") * 1_000_003 + 7) for name, frame in data.items()}, users


def run_on(folder, split, data):
    test = data.get("test")
    files = write_data(folder, **{name: frame for name, frame in data.items() if name != "test"})
    return reelrank.benchmark(files, workspace=folder / "w", split=split, test=test, **SETTINGS)


@pytest.fixture(scope="module", params=SPLITS)
def case(request, awkward, tmp_path_factory):
    data, split = awkward[0], request.param
    if split == "given":
        is_late = c("timestamp") > c("timestamp").quantile(0.8).over("userId")
        data = data | {"ratings": data["ratings"].filter(~is_late), "test": data["ratings"].filter(is_late)}
    return split, data, run_on(tmp_path_factory.mktemp(split), split, data)


def test_lists_are_full_unseen_and_in_order(case):
    run = case[2]
    likes = dict(run.sql("select movie_id, like_count from movie_stats").rows())
    seen = dict(run.sql("select user_id, list(movie_id) from train group by 1").rows())
    rated = {movie for movies in seen.values() for movie in movies}
    lists = run.sql("from recommendations order by rank").partition_by("strategy", "user_id", as_dict=True)
    assert set(lists) == {(name, user) for name in BUILT_IN for user in run.sql("from eval_users")["user_id"]}
    for (_, user), mine in lists.items():
        unseen = rated - set(seen.get(user, ()))
        assert mine["rank"].to_list() == list(range(1, min(10, len(unseen)) + 1))
        assert mine["movie_id"].is_unique().all() and set(mine["movie_id"]) <= unseen
        order = [(-score, -likes[movie], movie) for movie, score in mine["movie_id", "score"].rows()]
        assert order == sorted(order)


def test_each_side_has_a_user_and_movie_once_and_truth_is_unseen(case):
    run = case[2]
    for side in ("train", "test"):
        assert not run.sql(f"select user_id, movie_id from {side}").is_duplicated().any()
    assert run.sql("from truth semi join train using (user_id, movie_id)").is_empty()


def with_other_held_out_rows(split, data, run):
    """Other ratings, movies, times and tags, as far as the split still leaves the same train."""
    whose = "semi join (from user_folds where fold = 'eval') using (user_id)" * (split == "user-time")
    held, train = run.sql(f"select {COLUMNS} from test {whose}"), run.sql(f"select {COLUMNS} from train")
    source = "test" if split == "given" else "ratings"
    keys, random = ["userId", "movieId", "timestamp"], np.random.default_rng(0)
    if split == "new-user":  # A shot's own repeats decide whether it is one.
        held = held.join(train, on=keys[:2], how="anti").filter(c("rating") >= 4)
    rows = data[source].join(held.select(*keys, is_held=True), on=keys, how="left", maintain_order="left")
    new = {
        "rating": pl.Series(
            random.choice([4.5, STRAY] if split == "new-user" else [1.0, 5.0, STRAY], len(rows))
        )
    }
    if split not in (
        "random",
        "new-user",
    ):  # Those two draw their lots by movie. Some of these repeat a train row.
        new["movieId"] = data["movies"]["movieId"].sample(len(rows), with_replacement=True, seed=0)
    if split not in ("user-time", "global-time"):  # Those two take their cutoffs from the times.
        new["timestamp"] = c("timestamp") + 1000
    rows = rows.with_columns(
        **{name: pl.when("is_held").then(value).otherwise(name) for name, value in new.items()}
    )
    tags = rows.filter("is_held").select(*keys[:2], tag=pl.lit("late"), timestamp="timestamp")
    return data | {source: rows.drop("is_held"), "tags": pl.concat([data["tags"], tags])}


def test_held_out_rows_change_no_list(case, tmp_path):
    split, data, before = case
    after = run_on(tmp_path / "data", split, with_other_held_out_rows(split, data, before))

    assert after.sql("select max(rating) from test").item() == STRAY
    assert not before.sql("from test order by all").equals(after.sql("from test order by all"))
    for table in ("train", "train_tags", "rating_scale"):
        assert_frame_equal(*(run.sql(f"from {table} order by all") for run in (before, after)))
    scored_twice = before.sql("from eval_users").join(after.sql("from eval_users"), on="user_id")
    old, new = (
        run.sql(LISTS).join(scored_twice, on="user_id", how="semi", maintain_order="left")
        for run in (before, after)
    )
    assert len(scored_twice) >= 10 and set(old["strategy"]) == set(BUILT_IN)
    assert_frame_equal(old, new, check_exact=True)


@pytest.mark.parametrize("case", ["user-time"], indirect=True)
def test_who_falls_back_on_popularity(case, awkward):
    run, users = case[2], awkward[1]

    def like_popularity(user):
        query = f"select strategy, list(movie_id order by rank) from recommendations where user_id = {user} group by 1"
        by_strategy = dict(run.sql(query).rows())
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
    assert 0 < len(run.sql(f"from lists_item_cf where user_id = {users['seen most']}")) < 10
