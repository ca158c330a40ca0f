"""The flagship's signals, against values worked by hand and plain NumPy."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from support import ratings_frame

import reelrank
from reelrank.data.histories import Histories
from reelrank.models import momentum
from reelrank.models.head_movies import HeadMovies
from reelrank.models.network.prior import period_edges
from reelrank.models.rating_predictor import RatingPredictor
from reelrank.models.recency import fade
from reelrank.models.timelines import timelines
from reelrank.models.transitions import Transitions

BFLOAT16 = 2**-8  # the most that rounding to it changes


@pytest.fixture(scope="module")
def train(demo_data):
    return reelrank.dataset(demo_data, threads=1)


def test_ratings_of_one_second_share_their_weight():
    weights = np.empty(4)
    fade(np.array([1, 5, 5, 9]), 1.0, weights)
    assert weights.tolist() == [0.125, 0.375, 0.375, 1]


def test_transitions_by_hand():
    """One user rates 10, 11 and 12 in turn, and dislikes 12. Another has rated only 11."""
    train = reelrank.dataset(ratings_frame([(1, 10, 5, 0), (1, 11, 5, 60), (1, 12, 1, 120), (2, 11, 5, 180)]))
    person = train.users([2])
    others = (
        train.catalogue.movies.filter(pl.col("movie_id") != 11).sort("movie_id")["movie_index"].to_numpy()
    )
    found = Transitions().fit(train).signals(person, np.zeros(2, np.int32), others.copy())
    damping = (2 + 5) ** -0.5
    assert found["follows_last"] == pytest.approx([0, damping * 0.5 ** (1 / 3)], rel=BFLOAT16)
    assert found["precedes_recent"] == pytest.approx([damping * 0.5 ** (1 / 3), 0], rel=BFLOAT16)
    assert found["near_recent"] == pytest.approx([damping * 0.5 ** (1 / 10), 0], rel=BFLOAT16)


@pytest.mark.parametrize("is_for_now", [True, False])
def test_momentum_fades_by_the_share_of_ratings_made_since(train, is_for_now, monkeypatch):
    monkeypatch.setattr(train, "catalogue", replace(train.catalogue, is_for_now=is_for_now))
    everyone = train.users()
    users = everyone.slice(0, 20)
    rows, movies = np.repeat(np.arange(20), 5), np.tile(np.arange(5), 20)
    own, overall = momentum.RecentRatings(momentum.Momentum().learn(train)).faded(users, rows, movies)
    times, scale = np.sort(everyone.seconds), 3
    for pair, now in enumerate(users.moments[rows]):
        ages = (
            np.searchsorted(times, now, "right") - np.searchsorted(times, everyone.seconds, "right")
        ) / len(times)
        weights = (
            0.5 ** (ages * momentum.TICKS / momentum.HALF_LIVES[scale])
            * (everyone.seconds <= now)
            * everyone.liked
        )
        assert own[pair, 1, scale] == pytest.approx(
            weights[everyone.movies == movies[pair]].sum(), rel=0.1, abs=0.2
        )
        assert overall[pair, 1, scale] == pytest.approx(weights.sum(), rel=0.03, abs=2)
    assert own[:, 1, scale].max() > 5


def test_the_head_is_that_of_tail_ndcg(demo):
    catalogue = reelrank.dataset(demo.sql("from train")).catalogue
    assert set(catalogue.movies.filter(catalogue.is_head)["movie_id"]) == set(
        demo.sql("from head_movies")["movie_id"]
    )


def test_the_rating_predictor_is_ease_over_residuals(train):
    head = HeadMovies.of(train, 4000)
    sample, means = train.users(), train.catalogue.traits["mean"].to_numpy()[head.movies]
    ratings = sample.matrix().toarray()[:, head.movies]
    errors = np.where(ratings > 0, ratings - means, 0)
    residuals = np.where(
        ratings > 0, errors - errors.sum(1, keepdims=True) / ((ratings > 0).sum(1, keepdims=True) + 5), 0
    )
    inverse = np.linalg.inv(residuals.T @ residuals + 800 * np.eye(len(head)))
    expected = residuals[3] @ (np.eye(len(head)) - inverse / inverse.diagonal())
    ours = (
        RatingPredictor()
        .fit(train)
        .signals(sample, np.full(len(head), 3, np.int32), head.movies)["predicted_residual"]
    )
    assert ours == pytest.approx(expected, abs=1e-5) and abs(expected).max() > 1e-3


def test_undated_users_move_no_clock_and_age_no_movie():
    """A ranker learns on a cut with more newcomers than it later meets, so they must not shift what it sees."""
    rows = [(user, user // 10 + step, 5.0, 10**5 * user + step) for user in range(100) for step in range(3)]
    train = reelrank.dataset(ratings_frame(rows))
    dated = train.users()
    undated = replace(dated, is_dated=~dated.is_dated, seconds=0 * dated.seconds + train.catalogue.end_second)
    alone, mixed = (timelines(batch) for batch in (dated, Histories.joined([undated, dated])))
    clock = momentum.clock_of(alone)
    assert np.array_equal(clock, momentum.clock_of(mixed))
    assert np.array_equal(period_edges(alone), period_edges(mixed))
    for one, other in zip(
        *(momentum._ages_by_movie(lines, clock, 12) for lines in (alone, mixed)), strict=True
    ):
        assert np.array_equal(one, other)
