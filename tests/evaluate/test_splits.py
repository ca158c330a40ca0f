"""Each split and filter against its definition, and the logs that need them."""

import math

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import LISTS, QUICK, cli, ratings_frame, read_data, refusal, write_data

import reelrank
from reelrank.listings import DEFAULTS

c = pl.col


@pytest.fixture(scope="module")
def ratings(demo_data):
    return read_data(demo_data)["ratings"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The tests share a workspace, and so the reading of the same frames."""
    usual = {"workspace": tmp_path_factory.mktemp("splits"), "strategies": "S1"}
    return lambda data, **settings: reelrank.benchmark(data, **usual | settings)


def pairs(run, table):
    return set(run.sql(f"select user_id, movie_id from {table}").rows())


def test_leave_last_out_takes_the_files_last_row_of_the_last_moment(run):
    rows = [
        (1, 7, 5, 10),
        (1, 9, 5, 20),
        (2, 9, 5, 5),
        (1, 3, 5, 20),
        (1, 8, 5, 15),
        (3, 1, 5, 1),
        (3, 7, 2, 0),
    ]
    result = run(ratings_frame(rows), split="leave-last-out", eval_share=1)
    assert pairs(result, "test") == {(1, 3), (3, 1)} and len(pairs(result, "train")) == 5


def test_models_see_one_moment_in_file_order_under_leave_last_out(run):
    class Spy(reelrank.Model):
        def fit(self, train, movies):
            self.seen = movies["movie_id"].gather(train.movies[: train.starts[1]]).to_list()

        def score(self, users):
            return np.ones(len(users.allowed))

    rows = [(1, movie, 5, 10) for movie in (7, 2, 9, 4, 1)] + [(2, 1, 5, 1), (2, 2, 5, 2)]
    run(ratings_frame(rows), split="leave-last-out", eval_share=1, models=[spy := Spy()])
    assert spy.seen == [7, 2, 9, 4]


def test_random_holds_out_a_fifth_of_each_user_by_seed(run, ratings):
    first = run(ratings, split="random", run="a")
    sizes = dict(first.sql("select user_id, count(*) from test group by 1").rows())
    assert sizes == {user: math.ceil(count / 5) for user, count in ratings.group_by("userId").len().rows()}
    assert pairs(first, "test") == pairs(run(ratings.reverse(), split="random"), "test")
    assert pairs(first, "test") != pairs(run(ratings, split="random", seed=1), "test")


def test_given_takes_its_sides_from_the_files(ratings, tmp_path):
    train, test = ratings[:-400:2], pl.concat([ratings[1::2], ratings[:5]])
    data = write_data(tmp_path / "data", ratings=train, held=test)
    assert (
        cli(
            "benchmark",
            data,
            "--test",
            data / "held.csv",
            "--strategies",
            "S1",
            "--workspace",
            tmp_path / "w",
        ).exit_code
        == 0
    )
    result, sides = (
        reelrank.Workspace(tmp_path / "w"),
        [set(rows["userId", "movieId"].rows()) for rows in (train, test)],
    )
    assert [pairs(result, "train"), pairs(result, "test")] == sides and result.settings.split == "given"
    assert pairs(result, "truth") == set(test.filter(c("rating") >= 4)["userId", "movieId"].rows()) - sides[0]


def test_newcomers_keep_only_undated_shots(run, ratings):
    result = run(ratings, split="new-user", shots=3)
    newcomers = result.sql("from user_folds where fold = 'eval'")["user_id"].implode()
    likes = ratings.filter(c("userId").is_in(newcomers), c("rating") >= 4)
    shots = result.sql("from train").filter(c("user_id").is_in(newcomers))
    assert shots["rated_at"].is_null().all() and shots["rating"].min() >= 4
    assert dict(shots.group_by("user_id").len().rows()) == dict(
        likes.group_by("userId").agg(pl.len().clip(0, 3)).rows()
    )
    assert pairs(result, "truth") == set(likes["userId", "movieId"].rows()) - pairs(result, "train")
    assert len(result.sql("from train")) - len(shots) == len(ratings.filter(~c("userId").is_in(newcomers)))


def test_likes_only_comes_before_the_core(run, ratings):
    expected, rounds = ratings.filter(c("rating") >= 4), 0
    while len(kept := expected.filter(pl.len().over("userId") >= 12, pl.len().over("movieId") >= 12)) < len(
        expected
    ):
        expected, rounds = kept, rounds + 1
    result = run(ratings, likes_only=True, core=12)
    assert rounds > 2 and pairs(result, "ratings") == set(expected["userId", "movieId"].rows())
    assert pairs(result, "train") | pairs(result, "test") == pairs(result, "ratings")
    # People are still served from all that they rated.
    dropped = ratings.join(expected, on="userId", how="anti")["userId"][0]
    listed = result.recommend(user=dropped, strategy="S1", n=200)["movie_id"]
    assert not set(listed) & set(ratings.filter(userId=dropped)["movieId"])


def test_like_all_counts_even_a_zero(run, ratings):
    result = run(ratings.with_columns(c("rating") * 2 - 1), like="all", strategies="S3")
    assert result.sql("select min(rating) from train").item() <= 0
    assert pairs(result, "truth") == pairs(result, "test")
    assert result.sql("select bool_and(similarity between 0 and 1.0001) from movie_neighbours").item()
    assert "every rating is a like" in result.report().read_text("utf-8").lower()


@pytest.mark.parametrize("split", ["user-time", "new-user"])
def test_every_strategy_can_score_every_user(run, demo_data, split):
    result = run(demo_data, split=split, **QUICK | {"eval_share": 1, "strategies": ()})
    assert set(result.leaderboard()["strategy"]) == set(DEFAULTS)
    assert (
        result.leaderboard()["users"].max() == result.sql("select count(distinct user_id) from truth").item()
    )
    inner = "late_" if split == "user-time" else "validation_"
    assert pairs(result, f"{inner}train") | pairs(result, f"{inner}test") == pairs(result, "train")


def test_a_later_rerating_leaves_the_past_alone(run, ratings):
    cutoff = int(ratings["timestamp"].quantile(0.8))
    again = (
        ratings.filter(c("timestamp") < cutoff, c("rating") >= 4)
        .sample(700, seed=1)
        .with_columns(timestamp=pl.lit(cutoff + 5, pl.Int64))
    )
    settings = {
        "split": "global-time",
        "cutoff": pl.from_epoch(pl.Series([cutoff]))[0],
        "strategies": "S1,S3",
        "eval_share": 1,
    }
    clean, repeated = run(ratings, run="a", **settings), run(pl.concat([ratings, again]), run="b", **settings)
    for query in ("from train order by all", "from truth order by all", LISTS):
        assert_frame_equal(clean.sql(query), repeated.sql(query))
    assert (
        len(repeated.sql("from ratings")) == len(ratings)
        and len(repeated.sql("from repeated_ratings")) == 700
    )


def test_times_in_whole_days_are_ordered_by_a_draw(run, ratings):
    days = ratings.with_columns(
        pl.from_epoch(c("timestamp").min().over("userId") + c("movieId") % 2 * 86_400).dt.date()
    )
    result = run(days)
    assert 0.09 < len(pairs(result, "test")) / len(ratings) < 0.13
    assert result.sql("select count(distinct user_id) from train").item() == ratings["userId"].n_unique()
    assert result.sql(
        "select user_id from train a join test b using (user_id) where a.rated_at > b.rated_at"
    ).is_empty()
    assert any("seeded draw" in notice for notice in result.record.notices)


def test_counts_are_not_stars(run, ratings):
    plays = ratings.with_columns(rating=np.random.default_rng(0).zipf(2, len(ratings)).clip(1, 300))
    result = run(plays)
    assert pairs(result, "truth") == pairs(result, "test") and "counts" in result.record.notices[0]
    assert run(plays, like=3).sql("select sum(like_count) from movie_stats").item() < 0.4 * len(plays)


def test_a_log_without_times(demo_data, tmp_path):
    frames = read_data(demo_data)
    data = write_data(tmp_path / "data", ratings=frames["ratings"].drop("timestamp"), movies=frames["movies"])
    result = reelrank.benchmark(data, workspace=tmp_path / "w", **QUICK)
    assert result.settings.split == "random" and "no times, so it gets the random split" in " ".join(
        result.record.notices
    )
    ndcg = dict(result.leaderboard().filter(k=10, cohort="all")["strategy", "ndcg"].rows())
    assert set(ndcg) == set(DEFAULTS) - {"sequence", "trending"}
    assert min(ndcg["long_term"], ndcg["flagship"]) > ndcg["popularity"]
    assert len(result.recommend(user=1)) == len(reelrank.top(data, workspace=tmp_path / "other").movies) == 10
    page = result.report().read_text("utf-8").partition("<script>")[0]
    assert "gets the random split" in page and "None" not in page and str(tmp_path) not in page
    assert "needs times" in refusal("benchmark", data, "--split", "global-time", "--workspace", result.path)


def test_folds_pool_users_and_count_each_once(run, ratings):
    single, pooled = run(ratings, eval_share=0.4, run="a"), run(ratings, eval_share=0.4, folds=3, run="b")
    assert_frame_equal(
        single.sql("from user_metrics order by all"), pooled.sql("from fold1_user_metrics order by all")
    )
    scored = [set(pooled.sql(f"from fold{n}_user_metrics")["user_id"]) for n in (1, 2, 3)]
    assert not scored[0] & scored[1] and scored[0] & scored[2]
    board = pooled.leaderboard().filter(k=10, cohort="all")
    assert board["users"].item() == pooled.sql("select count(distinct user_id) from truth").item()
    assert "needs a single split" in refusal("export", pooled.path / "out", "--workspace", pooled.path)
    assert "pools 3 folds" in pooled.report().read_text("utf-8")


@pytest.mark.parametrize("split", ["global-time", "random"])
def test_folds_cut_afresh(run, ratings, split):
    result = run(ratings, split=split, folds=2, eval_share=1)
    if split == "global-time":
        assert pairs(result, "fold2_train") | pairs(result, "fold2_test") == pairs(result, "train")
    assert pairs(result, "fold2_test") != pairs(result, "test")
    both = pl.concat(result.sql(f"from fold{n}_user_metrics where k = 10") for n in (1, 2))
    means = both.group_by("user_id").agg(pl.mean("ndcg"))["ndcg"]
    row = result.leaderboard().filter(k=10, cohort="all").row(0, named=True)
    assert row["users"] == len(means) < len(both) and row["ndcg"] == pytest.approx(means.mean())
    assert row["ndcg_high"] - row["ndcg"] == pytest.approx(1.96 * means.std() / len(means) ** 0.5)


def test_train_shows_no_gap_where_a_row_was_left_out(run, ratings):
    positions = run(ratings, split="leave-last-out").sql(
        "select max(position) = count(*) from train group by user_id"
    )
    assert positions.to_series().all()


def test_a_test_file_may_be_bare_pairs_and_is_filtered_as_train_is(run, ratings):
    train, test = ratings[::2], ratings[1::2].select("userId", "movieId")
    assert pairs(run(train, test=test), "truth") == set(test.rows())
    cored = run(train, test=test, core=8)
    assert 0 < len(pairs(cored, "truth")) < len(test)
    assert cored.sql("from truth where user_id not in (select user_id from train)").is_empty()


def test_a_view_does_not_undo_a_purchase_but_a_return_does(run):
    steps = {1: ["buy", "view"], 2: ["buy", "return"], 3: ["view", "view"], 4: ["return", "buy"]}
    rows = [
        (user, movie, event, 10 * movie + i)
        for user in range(9)
        for movie in steps
        for i, event in enumerate(steps[movie])
    ]
    events = pl.DataFrame(rows, ["user", "item", "event", "timestamp"], orient="row")
    result = run(events, like_values="buy", eval_share=1, split="random")
    assert result.sql("select distinct movie_id, rating from ratings order by 1").rows() == [
        (1, 1),
        (2, -1),
        (3, 0),
        (4, 1),
    ]
