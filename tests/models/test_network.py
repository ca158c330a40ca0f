"""The network, against a plain float64 copy of its arithmetic and against data with a planted rule."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from support import ratings_frame, write_data

import reelrank
from reelrank.models.exact import Rounded
from reelrank.models.network import examples, softmax, trunk
from reelrank.models.network.layers import Pass
from reelrank.models.network.prior import period_edges, priors
from reelrank.models.network.scoring import TrainedNetwork
from reelrank.models.network.strategies import Network
from reelrank.models.network.vectors import slots_for
from reelrank.models.timelines import FIRST, PAUSES, all_timelines


@pytest.fixture(scope="module")
def lines(demo_data):
    return all_timelines(reelrank.dataset(demo_data, threads=1))


def plain_queries(weights, vectors, grades, pauses):
    def gate(x):
        return 0.5 + 0.5 * x / np.sqrt(1 + x * x)

    def norm(x):
        return np.column_stack(
            [(x / np.sqrt((x * x).mean(1, keepdims=True) + 1e-5))[:, :-1], np.ones(len(x))]
        )

    gains, shifts = np.hsplit(trunk._CONTEXTS[grades.astype(int) * PAUSES + pauses] @ weights["context"], 2)
    x = vectors * (1 + gains) + shifts
    for block in range(trunk.BLOCKS):
        values, keeps, shows = np.hsplit(norm(x) @ weights[f"into{block}"], 3)
        states = [0]
        for value, keep, pause in zip(values, gate(keeps + trunk._PATIENCE), pauses, strict=True):
            states.append(keep * states[-1] * (pause != FIRST) + np.sqrt(1 - keep**2 + 1e-5) * value)
        x = x + (np.array(states[1:]) * shows * gate(shows)) @ weights[f"out{block}"]
    return (norm(x) @ weights["heads"]).reshape(len(x), trunk.HEADS, -1)


def test_gradients_match_finite_differences(lines):
    random, edges, count = np.random.default_rng(0), period_edges(lines), lines.movies.max() + 1
    asked = examples.questions(lines, edges, examples.windows(lines, random, 16)[:6], 3, 0)
    prior, own = priors(lines, edges, count)
    drawn = random.choice(count, 150, replace=False).astype(np.int32)
    log_chances = np.log(random.uniform(0.2, 1, 150)).astype(np.float32)
    movies, slots = slots_for(count, drawn, asked.movies, asked.targets.ravel())
    weights = {name: w + random.normal(0, 0.05, w.shape) for name, w in trunk.first_weights(random).items()}
    weights["vectors"] = random.normal(0, 0.15, (len(movies), trunk.WIDTH))

    def loss(weights):
        vectors, total = weights["vectors"], 0
        queries = plain_queries(weights, vectors[slots[asked.movies]], asked.grades, asked.pauses)
        for i, query in enumerate(queries[asked.rows, asked.heads]):
            score, period = vectors @ query[:-1], asked.periods[i]
            odds = np.exp(
                score[:150] + prior.shares[drawn] + query[-1] * prior.lifts[period, drawn] - log_chances
            )
            odds[np.isin(drawn, asked.seen[slice(*asked.seen_spans[i])])] = 0
            targets = asked.targets[i][asked.targets[i] >= 0]
            for movie in targets:
                logit = score[slots[movie]] + own.shares[movie] + query[-1] * own.lifts[period, movie]
                total += (
                    asked.weights[i]
                    / len(targets)
                    * (np.log(odds[drawn != movie].sum() + np.exp(logit)) - logit)
                )
        return total

    through = Pass({name: values.astype(np.float32) for name, values in weights.items()})
    vectors = through.weights["vectors"]
    queries, back = trunk.queries(through, vectors[slots[asked.movies]], asked.grades, asked.pauses)
    to_queries, to_vectors = softmax.gradients(asked, queries, vectors, slots, drawn, log_chances, prior, own)
    np.add.at(to_vectors, slots[asked.movies], back(to_queries))
    assert set(asked.heads) == {0, 1, 2} and set(through.gradients) == set(trunk.LAYERS)
    for name, gradient in (through.gradients | {"vectors": to_vectors}).items():
        step = random.normal(size=gradient.shape) * 1e-7
        change = loss(weights | {name: weights[name] + step}) - loss(weights)
        assert change == pytest.approx((gradient * step).sum(), rel=5e-3), name


def test_every_user_has_a_turn_and_no_target_has_been_seen(lines):
    chosen = examples.windows(lines, np.random.default_rng(0), 8)
    assert set(chosen[:, 0]) == set(range(len(lines.is_dated)))
    asked = examples.questions(lines, period_edges(lines), chosen, 3, 0)
    for row, targets, span in zip(asked.rows, asked.targets, asked.seen_spans, strict=True):
        seen = asked.seen[slice(*span)]
        assert seen[-1] == asked.movies[row] and targets[0] >= 0 and not np.isin(targets, seen).any()


def test_negatives_are_drawn_with_the_chances_that_they_claim(lines):
    negatives, random = softmax.Negatives(-1.5 * np.log(np.arange(1.0, 2001))), np.random.default_rng(0)
    nothing = examples.questions(lines, period_edges(lines), np.empty((0, 4), np.int32), 3, 0)
    estimates = np.zeros(2000)
    for _ in range(2000):
        movies, logs = negatives.draw(random, nothing)
        estimates[movies] += np.exp(-logs) / 2000
    assert (
        len(movies) == 384
        and estimates == pytest.approx(1, abs=0.4)
        and estimates.mean() == pytest.approx(1, abs=0.01)
    )


def test_rounded_products_are_close_and_the_same_in_any_batch():
    left, right = np.random.default_rng(0).normal(size=(2, 300, 128)).astype(np.float32)
    right[0] = left[0] = 7  # The largest sum that there can be.
    whole = left @ Rounded(right)
    lengths = np.outer(*(np.linalg.norm(side, axis=1) for side in (left, right)))
    assert (
        abs(whole - left @ right.T) / lengths
    ).max() < 128**0.5 / 4000  # each number is off by half a unit at most
    assert np.array_equal(whole, np.vstack([left[at : at + 7] @ Rounded(right) for at in range(0, 300, 7)]))


def test_it_learns_a_planted_order_and_its_direction():
    rows = [
        (user, (7 * user + step) % 60, 5.0, 1000 * user + step) for user in range(120) for step in range(8)
    ]
    train = reelrank.dataset(ratings_frame(rows))
    users = train.users()
    lists = users.with_ids(reelrank.strategy("sequence").fit(train).top(users, 1).frame())
    assert ((lists["movie_id"] - 7 * lists["user_id"] - 8) % 60 < 2).mean() > 0.9


def test_a_movie_without_ratings_is_placed_by_its_genre_and_tags(tmp_path):
    """Two camps rate their own 30 movies. Nobody has rated four more, each of which is marked in one way."""
    random = np.random.default_rng(0)
    rows = [
        (user, 30 * (user % 2) + int(movie), 5.0, step)
        for user in range(200)
        for step, movie in enumerate(random.choice(30, 8, replace=False))
    ]
    genres = ["War"] * 30 + ["Musical"] * 30 + ["War", "Musical", None, None]
    marked = {movie: "tanks" if movie < 30 else "songs" for movie in range(60)} | {62: "Tanks", 63: "songs"}
    data = write_data(
        tmp_path,
        ratings=ratings_frame(rows),
        movies=pl.DataFrame({"movieId": range(64), "title": "A (1990)", "genres": genres}),
        tags=pl.DataFrame(
            {"userId": 1, "movieId": list(marked), "tag": list(marked.values()), "timestamp": 1}
        ),
    )
    train = reelrank.dataset(data)
    users = replace(train.users(), allowed=np.ones(64, bool))
    lists = users.with_ids(reelrank.strategy("long_term").fit(train).top(users, 56).frame())
    for first in (60, 62):
        pair = (
            lists.filter(pl.col("movie_id").is_in([first, first + 1]))
            .sort("rank")
            .unique("user_id", keep="first")
        )
        assert len(pair) == 200 and (pair["movie_id"] % 2 == pair["user_id"] % 2).mean() > 0.9


def test_only_the_first_head_is_asked_amid_the_ratings_of_one_second():
    rows = [(user, (user + step) % 50, 5.0, step // 4) for user in range(60) for step in range(20)]
    lines = all_timelines(reelrank.dataset(ratings_frame(rows)))
    whole = np.array([(user, 0, 19, 0) for user in range(60)], np.int32)
    asked = examples.questions(lines, period_edges(lines), whole, 3, 0)
    places = [set(asked.rows[asked.heads == head] % 19) for head in range(trunk.HEADS)]
    assert places == [set(range(19)), {3, 7, 11, 15}, {3, 7, 11, 15}]


def test_more_effort_than_the_data_needs_trains_further_networks_whose_tastes_are_averaged():
    rows = [(user, (user + step) % 30, 5.0, step) for user in range(20) for step in range(5)]
    train = reelrank.dataset(ratings_frame(rows))
    one, both = (train.fitted(Network(effort=effort)) for effort in (1, 2))
    users, width = train.users(), trunk.WIDTH
    other = TrainedNetwork(
        both.arrays
        | {name: both.arrays[name][1:] for name in trunk.LAYERS}
        | {"vectors": both.arrays["vectors"][:, width:]}
    )
    first, second, mean = (
        net.queries(users)[..., :-1] @ net.arrays["vectors"].T for net in (one, other, both)
    )
    assert mean == pytest.approx((first + second) / 2, abs=1e-4) and abs(first - second).max() > 0.1
