"""The report's tables, against the same figures taken straight from the CSV files."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

from reelrank import Workspace, top


@pytest.fixture
def ratings(data: Path) -> pl.DataFrame:
    return pl.read_csv(data / "ratings.csv").with_columns(at=pl.from_epoch("timestamp"))


@pytest.fixture
def genres(data: Path) -> pl.DataFrame:
    return (
        pl.read_csv(data / "movies.csv")
        .select("movieId", genre=pl.col("genres").str.split("|"))
        .explode("genre")
    )


def test_snapshot(workspace: Workspace, ratings: pl.DataFrame) -> None:
    found = workspace.sql("from data_snapshot").row(0, named=True)
    per_user, movies = np.sort(ratings["userId"].value_counts()["count"]), ratings["movieId"].n_unique()
    expected = {
        "ratings": 6000,
        "users": 150,
        "movies": 400,
        "rated_movies": movies,
        "mean_rating": ratings["rating"].mean(),
        "like_share": (ratings["rating"] >= 4).mean(),
        "sparsity": 1 - 6000 / 150 / movies,
        "p90_ratings": np.percentile(per_user, 90),
        "top_share": per_user[-2:].sum() / 6000,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert found["last_day"] == ratings["at"].dt.date().max()


def test_likes_at_each_threshold(workspace: Workspace, ratings: pl.DataFrame) -> None:
    for rating, share in workspace.sql("select rating, share_at_least from rating_distribution").rows():
        assert share == pytest.approx((ratings["rating"] >= rating).mean())


def test_user_activity(workspace: Workspace, ratings: pl.DataFrame) -> None:
    counts = ratings["userId"].value_counts()["count"]
    bands = workspace.sql("from activity_histogram")
    assert bands["users"].sum() == workspace.sql("from user_segments")["users"].sum() == 150
    for low, high, users, share in bands.rows():
        assert users == counts.is_between(low, high - 1).sum()
        assert share == pytest.approx((counts >= low).mean())


def test_extreme_raters(workspace: Workspace, ratings: pl.DataFrame) -> None:
    found = workspace.sql("from extreme_raters")
    users = ratings.group_by("userId").agg(pl.len(), pl.mean("rating"))
    means = users.filter(pl.col("len") >= found["min_ratings"][0])["rating"].sort().to_list()
    assert found["mean_rating"].to_list() == pytest.approx(means[:-6:-1] + means[:5])


def test_naive_top_is_the_undamped_top(workspace: Workspace, ratings: pl.DataFrame) -> None:
    found, means = (
        workspace.sql("from naive_top"),
        ratings.group_by("movieId").agg(pl.mean("rating"))["rating"],
    )
    assert found["movie_id"].equals(top(damping=0, workspace=workspace.path).movies["movie_id"])
    assert found["tied_movies"][0] == (means == means.max()).sum()


def test_concentration(workspace: Workspace, ratings: pl.DataFrame) -> None:
    held = ratings["movieId"].value_counts(sort=True)["count"].cum_sum()
    expected = [(held < needed).sum() + 1 for needed in (3000, 4800, 5700)]
    assert workspace.sql("from movie_concentration")["movies"].to_list() == expected


def test_genre_means_and_medians(workspace: Workspace, ratings: pl.DataFrame, genres: pl.DataFrame) -> None:
    found = workspace.sql("select genre, rating_count, mean_rating, median_rating from genre_totals")
    joined = ratings.join(genres, "movieId")
    assert len(found) == genres["genre"].n_unique()
    for genre, *figures in found.rows():
        own = joined.filter(genre=genre)["rating"]
        assert figures == pytest.approx([len(own), own.mean(), own.median()])


def test_genre_pairs(workspace: Workspace, genres: pl.DataFrame) -> None:
    movies = {genre: set(ids) for genre, ids in genres.group_by("genre").agg("movieId").rows()}
    for one, other, both, jaccard in workspace.sql("from genre_pairs").rows():
        assert both == len(movies[one] & movies[other])
        assert jaccard == pytest.approx(both / len(movies[one] | movies[other]))


def test_time(workspace: Workspace, ratings: pl.DataFrame) -> None:
    years = ratings.group_by(year=pl.col("at").dt.year()).agg(pl.len(), pl.mean("rating")).sort("year")
    np.testing.assert_allclose(workspace.sql("from ratings_by_year").to_numpy(), years.to_numpy())
    alone = ratings["userId", "timestamp"].is_unique().mean()
    assert workspace.sql("from shared_seconds")["share"][0] == pytest.approx(alone)


def test_warm_share_agrees_with_the_folds(workspace: Workspace) -> None:
    share = workspace.sql("select warm_share from likes_per_user where likes = 5").item()
    assert share == pytest.approx(workspace.sql("from user_folds")["is_warm"].mean())


def test_example_hits_agree_with_the_metrics(workspace: Workspace) -> None:
    lists, users = workspace.sql("from example_lists"), workspace.sql("from example_users")
    assert users["percentile"].to_list() == [95, 75, 50]
    for user in users.to_dicts():
        ranks = lists.filter(user_id=user["user_id"], is_hit=True)["rank"].to_numpy()
        ideal = np.arange(1, min(10, user["truth_size"]) + 1)
        assert user["ndcg"] == pytest.approx((1 / np.log2(ranks + 1)).sum() / (1 / np.log2(ideal + 1)).sum())
