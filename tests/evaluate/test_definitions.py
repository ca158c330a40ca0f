"""The tables of sql/, against values worked by hand and against NumPy."""

import hashlib
import math

import numpy as np
import polars as pl
import pytest
from support import ratings_frame, read_data, write_data

import reelrank

DAY = 86_400


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    ratings = [
        *[(1, 10, 5.0, 0), (1, 20, 4.0, 365 * DAY), (1, 30, 3.0, 400 * DAY), (1, 40, 4.5, 500 * DAY)],
        *[
            (2, 10, 2.0, 100),
            (2, 10, 4.0, 101),
            (2, 99, 4.0, 107),
        ],  # a repeat, and a movie outside the catalogue
        *[(3, 10, 5.0, 7), (3, 20, 5.0, 7)],  # all in one second
    ]
    genres = ["A|B", "B", "C", "(no genres listed)", "A"]
    movies = pl.DataFrame({"movieId": [10, 20, 30, 40, 50], "title": list("vwxyz"), "genres": genres})
    tags = pl.DataFrame(
        {"userId": [1, 1, 9], "movieId": 10, "tag": "t", "timestamp": [5, 499 * DAY, 600 * DAY]}
    )
    data = write_data(folder / "data", ratings=ratings_frame(ratings), movies=movies, tags=tags)
    strategies = "popularity,genre,recent_genre"
    with pytest.MonkeyPatch.context() as patch:  # With so few rows, user 3's tie would call for a draw.
        patch.setattr("reelrank.data.splits.by_time._MOST_OVERSHOOT", math.inf)
        return reelrank.benchmark(
            data, workspace=folder / "w", strategies=strategies, eval_share=1, k=2, warm_likes=2
        )


def test_cutoffs_are_interpolated_then_rounded_down(tiny):
    cutoffs = tiny.sql("select epoch(cutoff) from cutoffs order by user_id").to_series().to_list()
    assert cutoffs == [470 * DAY, 105, 7]  # 105.8 would round to 106
    assert tiny.sql("select user_id, movie_id from truth order by all").rows() == [
        (1, 40),
        (2, 99),
        (3, 10),
        (3, 20),
    ]


def test_a_repeat_keeps_the_latest_rating(tiny):
    assert tiny.sql(
        "select rating from ratings where user_id = 2 and movie_id = 10"
    ).to_series().to_list() == [4.0]


def test_user_statistics(tiny):
    columns = "rating_count, mean_rating, rating_deviation, active_days, ratings_per_day"
    assert tiny.sql(f"select {columns} from user_stats order by user_id").rows() == [
        (3, 4, 1, 400, 3 / 400),
        (1, 4, 0, 1, 1),
    ]


def test_movie_statistics(tiny):
    stats = {row["movie_id"]: row for row in tiny.sql("from movie_stats").to_dicts()}
    assert (stats[10]["mean_rating"], stats[10]["rating_variance"], stats[20]["rating_variance"]) == (
        4.5,
        0.5,
        0,
    )
    assert stats[10]["damped_mean"] == pytest.approx((9 + 5 * 4) / 7)
    assert stats[10]["bayesian_score"] == pytest.approx((9 + 50 * 4) / 52)
    assert stats[10]["log_tag_count"] == pytest.approx(math.log(3))  # not the tag after user 1's cutoff
    assert (stats[50]["rating_count"], stats[50]["damped_mean"]) == (0, 4)


def test_affinity_and_taste(tiny):
    weights = "select genre, weight from {} where user_id = 1"
    assert dict(tiny.sql(weights.format("user_genre_affinity")).rows()) == {"A": 0.5, "B": 1}
    length = math.hypot(0.5, 1.5)
    assert dict(tiny.sql(weights.format("user_taste")).rows()) == pytest.approx(
        {"A": 0.5 / length, "B": 1.5 / length}
    )


def test_metrics(tiny):
    # Users 1 and 2 liked movies that nobody rated in train. User 3 has no history, and likes the top two.
    rows = tiny.sql("select cohort, users, precision, ndcg from leaderboard where strategy = 'popularity'")
    assert sorted(rows.rows()) == [
        ("all", 3, pytest.approx(1 / 3), pytest.approx(1 / 3)),
        ("cold", 2, 0.5, 0.5),
        ("warm", 1, 0, 0),
    ]


@pytest.mark.parametrize("share", [0.33, 0.9])
@pytest.mark.parametrize("split", ["user-time", "global-time"])
def test_cutoffs_match_numpy(demo_data, tmp_path, split, share):
    run = reelrank.benchmark(demo_data, workspace=tmp_path, strategies="S1", split=split, train_share=share)
    ratings = read_data(demo_data)["ratings"]
    for user, cutoff in run.sql("select user_id, epoch(cutoff) from cutoffs").rows():
        times = (ratings if split == "global-time" else ratings.filter(userId=user))["timestamp"].to_numpy()
        assert cutoff == times.min() + math.floor(np.quantile(times - times.min(), share) + 1e-6)


def test_a_given_date_is_the_cutoff(demo_data, tmp_path):
    middle = pl.from_epoch(read_data(demo_data)["ratings"]["timestamp"]).median().date()
    run = reelrank.benchmark(
        demo_data, workspace=tmp_path, strategies="S1", split="global-time", cutoff=middle
    )
    last_train, first_test = run.sql("select (select max(rated_at) from train), min(rated_at) from test").row(
        0
    )
    assert last_train.date() < middle <= first_test.date()


def test_folds_follow_the_documented_hash(demo):
    for user, fold in demo.sql("select user_id, fold from user_folds").rows():
        draw = int(hashlib.md5(f"100:{user}".encode()).hexdigest()[:8], 16) / 2**32
        assert fold == ("eval" if draw < 0.3 else "fit")
