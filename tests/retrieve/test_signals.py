"""The flagship's signals, against values worked by hand and plain NumPy."""

import numpy as np
import pytest

from reelrank.rank.retrievers import Retrievers
from reelrank.retrieve.history import History
from reelrank.retrieve.network import training
from reelrank.retrieve.network.bags import WIDTH, bag_entries
from reelrank.retrieve.network.examples import SOON, spread_cuts
from reelrank.retrieve.recency import fade
from reelrank.retrieve.transitions import _count
from reelrank.workspace.budget import Budget
from reelrank.workspace.scope import Scope
from reelrank.workspace.store import Store


@pytest.fixture(scope="module")
def retrievers(demo):
    return Retrievers(History(Scope.of_split(Store(demo.path, Budget.parse("2GB", 1)))))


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


def test_opinion_is_ease_over_residuals(retrievers):
    core = retrievers.core
    sample, means = core.sample(), core.traits["mean"].to_numpy()[core.movies]
    ratings = sample.matrix().toarray()[:, core.movies]
    errors = np.where(ratings > 0, ratings - means, 0)
    residuals = np.where(
        ratings > 0, errors - errors.sum(1, keepdims=True) / ((ratings > 0).sum(1, keepdims=True) + 5), 0
    )
    inverse = np.linalg.inv(residuals.T @ residuals + 800 * np.eye(len(core)))
    expected = residuals[3] @ (np.eye(len(core)) - inverse / inverse.diagonal())
    ours = retrievers.opinion.signals(sample, np.full(len(core), 3, np.int32), core.movies)[
        "predicted_residual"
    ]
    assert ours == pytest.approx(expected, abs=1e-5) and abs(expected).max() > 1e-3


def test_the_networks_gradients_match_finite_differences(retrievers, monkeypatch):
    monkeypatch.setattr(training, "_KEEP", (1, 1))
    core, random = retrievers.core, np.random.default_rng(0)
    content = random.normal(size=(len(core), 3)).astype(np.float32)
    trainer, sample = training.Trainer(core, content), core.sample()
    slots, end = core.slots_of(sample), sample.starts[1]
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
