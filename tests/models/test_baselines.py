"""The baselines, against their definitions in dense float64 NumPy and against planted rules."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.optimize import nnls
from support import EVERY, ratings_frame

import reelrank
from reelrank.models.factors import FactorScores
from reelrank.models.likes import liked_count
from reelrank.models.network.layers import Pass
from reelrank.models.network.trunk import WIDTH
from reelrank.models.timelines import FIRST, TIED, Timelines

BASELINES = ("als", "bpr", "rp3beta", "slim", "sasrec")


@pytest.fixture(scope="module")
def train(demo_data):
    return reelrank.dataset(demo_data, threads=1)


@pytest.fixture(scope="module")
def likes(train):
    matrix = train.users().matrix(likes_only=True).toarray()[:, : liked_count(train)] > 0
    return matrix[matrix.any(axis=1)].astype(np.float64)


@pytest.mark.parametrize("normalised", [False, True])
def test_rp3beta_is_the_walk(train, likes, normalised):
    to_users, to_movies = ((side / side.sum(axis=1, keepdims=True)) ** 0.8 for side in (likes.T, likes))
    walks = to_users @ to_movies / likes.sum(axis=0) ** 0.3
    np.fill_diagonal(walks, 0)
    best = -np.sort(-walks)[:, :7]
    totals = best.sum(axis=1, keepdims=True) if normalised else 1
    ours = reelrank.strategy("rp3beta", neighbours=7, alpha=0.8, beta=0.3, normalised=normalised).learn(train)
    assert ours["scores"] == pytest.approx(best / totals, rel=1e-4)
    assert np.take_along_axis(walks, ours["movies"], 1)[best > 0] == pytest.approx(best[best > 0], rel=1e-4)


def test_slim_is_the_elastic_net(train):
    """Which is a non-negative least squares problem, once the penalties are folded into its matrix and target."""
    model = reelrank.strategy("slim", l1=0.3, l2=40)
    learned = model.learn(train)
    weights, ones = (
        learned["weights"] * learned["units"][:, None],
        (train.users().matrix(likes_only=True).toarray() > 0) * 1.0,
    )
    gram = (ones.T @ ones)[: len(weights), : len(weights)]
    for target in (0, 5, 150):
        others = np.arange(len(gram)) != target
        lower = np.linalg.cholesky(gram[others][:, others] + 40 * np.eye(len(gram) - 1))
        exact = nnls(lower.T, np.linalg.solve(lower, gram[others, target] - 0.3))[0]
        assert weights[others, target] == pytest.approx(exact, abs=0.02 * exact.max())
        assert weights[target, target] == 0 and 0 < np.count_nonzero(exact) < len(exact)


@pytest.mark.parametrize("alpha", [3, 30])
def test_als_reaches_the_scores_of_exact_solves(train, likes, alpha):
    def solved(ones, fixed):
        weights = 1 + (alpha - 1) * ones
        grams = np.tensordot(weights, fixed[:, :, None] * fixed[:, None, :], 1) + 10 * np.eye(3)
        return np.linalg.solve(grams, ((weights * ones) @ fixed)[:, :, None])[:, :, 0]

    movies = np.random.default_rng(100).standard_normal((likes.shape[1], 3), np.float32)
    for _ in range(150):
        movies = solved(likes.T, solved(likes, movies))
    model, users = (
        reelrank.strategy("als", factors=3, ridge=10, alpha=alpha, iterations=150).fit(train),
        train.users(),
    )
    ours = model.queries(users)[users.like_counts > 0] @ model.vectors.T
    assert ours == pytest.approx(solved(likes, movies) @ movies.T, abs=0.02)


def test_skipped_tiles_hold_nothing_better():
    """Vectors shrink down the catalogue, but for one near its end."""
    random = np.random.default_rng(0)
    users = reelrank.dataset(ratings_frame([(movie % 250, movie, 5.0, 0) for movie in range(5000)])).users()
    vectors = (random.normal(size=(5000, 8)) / np.arange(1, 5001)[:, None] ** 0.5).astype(np.float32)
    vectors[3500] *= 100
    queries = random.normal(size=(250, 8)).astype(np.float32)

    class Given(FactorScores):
        def queries(self, batch):
            return queries

    exact = np.where(users.matrix().toarray() > 0, -np.inf, queries @ vectors.T)
    lists = Given(vectors).top(users, 10)
    assert lists.scores == pytest.approx(-np.sort(-exact)[:, :10], abs=0.02) and (lists.movies == 3500).any()
    assert np.take_along_axis(exact, lists.movies, 1) == pytest.approx(lists.scores, abs=0.02)


def test_sasrec_gradients_match_finite_differences():
    random, model, sizes = np.random.default_rng(0), reelrank.strategy("sasrec", length=6), (4, 1, 6)
    pauses = np.concatenate([[FIRST] + [TIED] * (size - 1) for size in sizes])
    weights = model._first_weights(random) | {"vectors": random.normal(0, 0.1, (len(pauses), WIDTH))}
    weights, slope = (
        {name: w.astype(np.float64) for name, w in weights.items()},
        random.normal(size=(11, WIDTH)),
    )

    def norm(x):
        return np.column_stack(
            [(x / np.sqrt((x * x).mean(1, keepdims=True) + 1e-5))[:, :-1], np.ones(len(x))]
        )

    def window(x, w):
        x = 8 * x + w["places"][: len(x)][::-1]
        for block in range(2):
            queries, keys, values = np.hsplit(norm(x) @ w[f"asks{block}"], 3)
            odds = np.tril(np.exp(queries @ keys.T / 8))
            x = x + odds / odds.sum(axis=1, keepdims=True) @ values @ w[f"joins{block}"]
            x = x + np.maximum(norm(x) @ w[f"into{block}"], 0) @ w[f"out{block}"]
        return norm(x)

    def plain(w):
        return np.vstack([window(x, w) for x in np.split(w["vectors"], np.cumsum(sizes)[:-1])])

    through = Pass({name: values.astype(np.float32) for name, values in weights.items()})
    queries, back = model.queries(through, through.weights["vectors"], pauses, pauses)
    assert queries[:, 0, :-1] == pytest.approx(plain(weights), abs=1e-4)
    to_vectors = back(np.pad(slope, ((0, 0), (0, 1)))[:, None].astype(np.float32))
    for name in weights:
        step = random.normal(size=weights[name].shape) * 1e-8
        change = ((plain(weights | {name: weights[name] + step}) - plain(weights)) * slope).sum()
        assert change == pytest.approx((through.gradients.get(name, to_vectors) * step).sum(), rel=5e-3), name


def test_leaving_ratings_out_of_timelines_by_hand():
    pauses = np.array([FIRST, TIED, 5, TIED, TIED, FIRST, FIRST, 3], np.uint8)
    lines = Timelines(
        np.array([0, 5, 6, 8]), *[np.arange(8)] * 2, pauses, np.arange(8), np.ones(3, bool), False
    )
    kept = lines.only(np.array([0, 1, 0, 1, 1, 0, 0, 1], bool))
    assert (kept.starts.tolist(), kept.movies.tolist()) == ([0, 3, 3, 4], [1, 3, 4, 7])
    assert kept.pauses.tolist() == [FIRST, TIED + 1, TIED, FIRST]


@pytest.mark.parametrize("name", ["als:ridge=3:factors=4", *BASELINES[1:]])
def test_a_stranger_gets_their_own_camp_and_dislikes_do_not_count(name):
    random = np.random.default_rng(0)
    rows = [
        (user, 20 * (user % 3) + int(movie), 5.0, step)
        for user in range(90)
        for step, movie in enumerate(random.choice(20, 6, replace=False))
    ]
    train = reelrank.dataset(ratings_frame(rows))
    rated = [(0, 21, 5.0), (0, 22, 5.0), *((0, movie, 1.0) for movie in range(40, 46))]
    frame = ratings_frame([(*row, 0) for row in rated]).rename({"userId": "user_id", "movieId": "movie_id"})
    frame = frame.with_columns(rated_at=frame["timestamp"].cast(pl.Datetime("us")))
    stranger = reelrank.Histories.of(train.catalogue, frame["user_id"].unique(), frame.lazy())
    lists = stranger.with_ids(reelrank.strategy(name).fit(train).top(stranger, 5).frame())
    assert set(lists["movie_id"]) <= set(range(20, 40)) - {21, 22} and len(lists) == 5


def test_threads_and_ranges_of_users_change_no_list(train, demo_data):
    other = reelrank.dataset(demo_data, threads=3, range_rows=4000)
    for name in BASELINES:
        one, several = (
            reelrank.strategy(EVERY[name]).fit(data).top(data.users(), 10) for data in (train, other)
        )
        assert np.array_equal(one.movies, several.movies) and np.array_equal(one.scores, several.scores), name
        assert (one.own == 10).mean() > 0.9


def test_filters_apply_before_ranking(train):
    allowed = train.catalogue.rated & (np.arange(len(train.catalogue.movies)) % 7 == 0)
    lists = reelrank.strategy(EVERY["als"]).fit(train).top(replace(train.users(), allowed=allowed), 5)
    assert allowed[lists.movies].all() and (lists.own == 5).mean() > 0.9
