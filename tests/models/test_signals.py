"""The flagship's signals, against values worked by hand and plain NumPy."""

import numpy as np
import pytest

import reelrank
from reelrank.models.head_movies import HeadMovies, sample_users
from reelrank.models.network import training
from reelrank.models.network.bags import WIDTH, bag_entries
from reelrank.models.network.examples import SOON, spread_cuts
from reelrank.models.rating_predictor import RatingPredictor
from reelrank.models.recency import fade
from reelrank.models.transitions import _count


@pytest.fixture(scope="module")
def train(demo_data):
    return reelrank.dataset(demo_data, threads=1)


def test_ratings_of_one_second_share_their_weight():
    weights = np.empty(4)
    fade(np.array([1, 5, 5, 9]), 1.0, weights)
    assert weights.tolist() == [0.125, 0.375, 0.375, 1]


def test_transitions_of_one_second_count_half_each_way():
    counts = np.zeros((3, 3), np.float32)
    _count(np.array([0, 3]), np.array([2, 0, 1], np.int32), np.array([1, 5, 5]), counts)
    two_on = 0.5 ** (2 / 3)
    assert counts == pytest.approx(np.array([[0, 0.5, 0], [0.5, 0, 0], [two_on, two_on, 0]]))


def test_cuts_never_fall_inside_a_second_or_before_a_history():
    assert set(spread_cuts(np.array([0, 4, 6]), np.array([1, 5, 5, 9, 20, 20]), 50, SOON)) == {1, 3}


def test_the_rating_predictor_is_ease_over_residuals(train):
    head = HeadMovies.of(train, 4000)
    sample, means = sample_users(train), train.catalogue.traits["mean"].to_numpy()[head.movies]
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


def test_the_networks_gradients_match_finite_differences(train, monkeypatch):
    monkeypatch.setattr(training, "_KEEP", (1, 1))
    head, random = HeadMovies.of(train, 4000), np.random.default_rng(0)
    content = random.normal(size=(len(head), 3)).astype(np.float32)
    trainer, sample = training.Trainer(head, content, sample_users(train), True, 0), sample_users(train)
    slots, end = head.slots_of(sample), sample.starts[1]
    cuts = spread_cuts(sample.starts[:2], sample.seconds[:end], 1, SOON)
    cut = cuts[0]
    bags, positions, shares = bag_entries(
        np.array([0]), cuts, np.array([False]), slots, sample.ratings, sample.seconds
    )
    targets = np.empty(end - cut)
    fade(sample.seconds[cut:end][::-1].copy(), SOON.half_life, targets)
    targets = targets[::-1] * np.where(sample.liked[cut:end], 1, SOON.non_like)

    def loss(weights):
        vectors, inputs = weights["own"] + content @ weights["content"], np.zeros((5, WIDTH))
        np.add.at(inputs, bags, shares[:, None] * vectors[slots[positions]])
        hidden = np.maximum(inputs.ravel() @ weights["hidden"] + weights["hidden_bias"], 0)
        logits = np.append(hidden, inputs) @ weights["soon"] @ vectors.T + weights["soon_bias"]
        return (
            np.log(np.exp(np.delete(logits, slots[:cut])).sum())
            - logits[slots[cut:end]] @ targets / targets.sum()
        )

    weights = {name: values.astype(np.float64) for name, values in trainer._weights.items()}
    for name, gradient in trainer._gradients(SOON, cuts, trainer._vectors(), random).items():
        step = random.normal(size=gradient.shape) * 1e-7
        change = loss(weights | {name: weights[name] + step}) - loss(weights)
        assert change == pytest.approx((gradient * step).sum(), rel=1e-2), name
