"""The compiled retrievers, against dense NumPy."""

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array

import reelrank
from reelrank.models.lists import Lists, best_of_pairs, empty_heaps


def dense(frame, rows, columns, shape):
    matrix = np.zeros(shape)
    matrix[frame[rows].to_numpy(), frame[columns].to_numpy()] = frame[:, -1].to_numpy()
    return matrix


def unit_rows(matrix):
    return matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-30)


@pytest.fixture(scope="module")
def ratings(demo):
    train = demo.sql("select user_id, movie_id, rating from train")
    return dense(
        train,
        "user_id",
        "movie_id",
        (train["user_id"].max() + 1, demo.sql("select max(movie_id) from movies").item() + 1),
    )


def assert_best_scores(demo, strategy, scores, ratings):
    lists = demo.sql(
        "from recommendations semi join (from eval_users where is_warm) using (user_id) "
        f"where strategy = '{strategy}' order by rank"
    )
    assert lists["user_id"].n_unique() > 30
    for (user,), mine in lists.group_by("user_id"):
        best = np.sort(scores[user][ratings.any(axis=0) & (ratings[user] == 0)])[::-1][:10]
        assert mine["score"].to_numpy() == pytest.approx(best, abs=1e-5)
        assert scores[user][mine["movie_id"].to_numpy()] == pytest.approx(best, abs=1e-5)


def test_neighbours_match_a_dense_cosine(demo, ratings):
    vectors = unit_rows((ratings * (ratings >= 4)).T)
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, 0)
    ours = dense(demo.sql("from movie_neighbours"), "movie_id", "neighbour_id", cosines.shape)
    assert ours[ours > 0] == pytest.approx(cosines[ours > 0], abs=1e-6)
    assert np.sort(ours)[:, -50:] == pytest.approx(np.sort(cosines)[:, -50:], abs=1e-6)
    assert (ours > 0).sum(axis=1).max() == 50 and demo.sql(
        "select min(similarity) from movie_neighbours"
    ).item() > 0


def test_neighbours_of_many_sparse_movies_and_likes(tmp_path):
    """Enough likes for several stretches, and movies so rare that their pairs are retraced."""
    random, count = np.random.default_rng(0), 260_000
    pairs = {
        "user": random.integers(30_000, size=count),
        "movie": (random.random(count) ** 8 * 30_000).astype(int),
    }
    log = pl.DataFrame(pairs).unique().sort(pl.all())
    log.with_columns(
        rating=random.choice([4.1, 5], len(log)), timestamp=10**9 + random.permutation(len(log))
    ).write_csv(tmp_path / "log.csv")
    run = reelrank.benchmark(tmp_path / "log.csv", workspace=tmp_path / "w", strategies="S3", eval_share=0.01)
    users, movies, values = (
        column.to_numpy() for column in run.sql("select user_id, movie_id, rating from train")
    )
    vectors = csr_array((values / np.sqrt(np.bincount(movies, values**2))[movies], (movies, users)))
    cosines = (vectors @ vectors.T).tocoo()
    theirs = pl.DataFrame({"movie_id": cosines.row, "similarity": cosines.data}).filter(
        cosines.row != cosines.col
    )
    theirs = theirs.group_by("movie_id").agg(pl.col("similarity").top_k(50).sum()).sort("movie_id")
    ours = run.sql("select movie_id, sum(similarity) similarity from movie_neighbours group by 1 order by 1")
    assert len(values) > 2**17 and ours.to_numpy() == pytest.approx(theirs.to_numpy(), abs=1e-4)


def test_ease_matches_the_closed_form(demo, ratings):
    likes = (ratings >= 4).astype(float)
    inverse = np.linalg.inv(likes.T @ likes + 300 * np.eye(likes.shape[1]))
    assert_best_scores(demo, "ease", likes @ (np.eye(len(inverse)) - inverse / inverse.diagonal()), ratings)


def test_item_cf_sums_similarities(demo, ratings):
    similar = dense(demo.sql("from movie_neighbours"), "movie_id", "neighbour_id", (ratings.shape[1],) * 2)
    assert_best_scores(demo, "item_cf", (ratings >= 4) @ similar, ratings)


@pytest.mark.parametrize(
    ("strategy", "table"), [("genre", "user_genre_affinity"), ("recent_genre", "user_taste")]
)
def test_genre_strategies_rank_by_cosine(demo, ratings, strategy, table):
    genres = pl.Enum(demo.sql("select distinct genre from movie_genres")["genre"])
    users, movies = (
        demo.sql(query).with_columns(pl.col("genre").cast(genres).to_physical())
        for query in (f"from {table}", "select *, 1 from movie_genres")
    )
    users = dense(users, "user_id", "genre", (ratings.shape[0], len(genres.categories)))
    movies = dense(movies, "movie_id", "genre", (ratings.shape[1], len(genres.categories)))
    assert_best_scores(demo, strategy, unit_rows(users) @ unit_rows(movies).T, ratings)


@pytest.mark.parametrize("seed", range(10))
def test_heaps_pick_what_a_sort_would(seed):
    random = np.random.default_rng(seed)
    count, n = random.integers(1, 200), random.integers(1, 40)
    movies = random.permutation(count).astype(np.int32)
    scores = random.choice(np.float32([-np.inf, -2.5, -1e-30, -0.0, 0.0, 1e-30, 1, 3e38]), count)
    heaps = empty_heaps(1, n)
    best_of_pairs(np.zeros(count, np.int32), movies, scores, heaps)
    expected = sorted(
        zip(movies.tolist(), scores.tolist(), strict=True), key=lambda pair: (-pair[1], pair[0])
    )
    assert Lists.from_heaps(heaps).frame()["movie", "score"].rows() == expected[:n]
