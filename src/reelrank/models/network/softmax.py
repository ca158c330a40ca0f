"""The loss: a softmax of each question's targets against a sample of the movies that its user has not rated."""

import numpy as np

from reelrank.data.arrays import Floats, Ints
from reelrank.models.network.examples import Questions
from reelrank.models.network.prior import Prior
from reelrank.models.network.trunk import NEXT
from reelrank.threads import kernel, reordering_kernel

_DRAWN, _POWER = 384, 0.6  # movies for a shard, by this power of their ratings
_LIMIT = np.float32(30)  # of a logit: beyond it, exp would overflow a sum or reach the slow subnormal range
_TINY = np.float32(1e-6)
_NEVER = np.float32(-1000)


class Negatives:
    """Draws distinct movies, evenly spread over the ranks of popularity, with known chances."""

    def __init__(self, shares: Floats) -> None:
        weights, self._count = np.exp(_POWER * shares.astype(np.float64)), min(_DRAWN, len(shares))
        # The commonest would have a chance above one. They leave the excess to the others.
        falling = np.sort(weights)[::-1]
        scales = (self._count - np.arange(self._count)) / np.cumsum(falling[::-1])[::-1][: self._count]
        chances = np.minimum(weights * scales.max(), 1)
        self._reach, self._log_chances = np.cumsum(chances), np.log(chances).astype(np.float32)

    def draw(self, random: np.random.Generator, asked: Questions) -> tuple[Ints, Floats]:
        """The movies, with the log of each one's chance. What comes next elsewhere in these windows is certain:
        those are the closest rivals, and to meet them only by chance would make the softmax noisy."""
        drawn = np.searchsorted(self._reach[:-1], random.random() + np.arange(self._count))
        return _with_next_movies(drawn, self._log_chances, asked)


@kernel
def _with_next_movies(drawn: Ints, log_chances: Floats, asked: Questions) -> tuple[Ints, Floats]:
    most = len(drawn) + len(asked.heads)
    movies, logs, count = np.empty(most, np.int32), np.zeros(most, np.float32), 0
    taken = np.zeros(len(log_chances), np.bool_)
    for question in range(len(asked.heads)):
        movie = asked.targets[question, 0]
        if asked.heads[question] == NEXT and not taken[movie]:
            taken[movie], movies[count], count = True, movie, count + 1
    for movie in drawn:
        if not taken[movie]:
            taken[movie], movies[count], logs[count], count = True, movie, log_chances[movie], count + 1
    return movies[:count], logs[:count]


def gradients(
    asked: Questions, queries: Floats, vectors: Floats, slots: Ints, drawn: Ints, log_chances: Floats,
    prior: Prior, own_prior: Prior,
) -> tuple[Floats, Floats]:  # fmt: skip
    """Of `queries` (rows × heads) and `vectors`. Movie m has the vector `slots[m]`, and the drawn ones come first."""
    chosen = queries[asked.rows, asked.heads]
    tastes, negatives, lifts = (
        chosen[:, :-1],
        vectors[: len(drawn)],
        np.ascontiguousarray(prior.lifts[:, drawn]),
    )
    odds = tastes @ negatives.T
    _add_prior(odds, asked, chosen, slots, prior.shares[drawn] - log_chances, lifts)
    np.exp(odds, out=odds)
    to_queries, to_vectors = np.zeros_like(queries), np.zeros_like(vectors)
    _weigh_targets(odds, asked, chosen, vectors, slots, lifts, own_prior, to_queries, to_vectors)
    to_queries[asked.rows, asked.heads, :-1] += odds @ negatives
    to_vectors[: len(drawn)] += odds.T @ tastes
    return to_queries, to_vectors


@reordering_kernel
def _add_prior(
    logits: Floats, asked: Questions, chosen: Floats, slots: Ints, shares: Floats, lifts: Floats
) -> None:
    open_shares, window, known = shares.copy(), -1, 0
    for question in range(len(logits)):
        if asked.seen_spans[question, 0] != window:
            window = known = asked.seen_spans[question, 0]
            for column in range(len(shares)):
                open_shares[column] = shares[column]
        for movie in asked.seen[known : asked.seen_spans[question, 1]]:
            if 0 <= slots[movie] < len(shares):
                open_shares[slots[movie]] = _NEVER
        known, row, lift, trust = (
            asked.seen_spans[question, 1],
            logits[question],
            lifts[asked.periods[question]],
            chosen[question, -1],
        )
        for column in range(len(row)):
            row[column] = min(max(row[column] + open_shares[column] + trust * lift[column], -_LIMIT), _LIMIT)


@reordering_kernel
def _weigh_targets(
    odds: Floats, asked: Questions, chosen: Floats, vectors: Floats, slots: Ints, lifts: Floats, own: Prior,
    to_queries: Floats, to_vectors: Floats,
) -> None:  # fmt: skip
    """Add the targets' gradients, and turn `odds` into those of the negatives' logits."""
    width, excess = vectors.shape[1], np.empty(asked.targets.shape[1], np.float32)
    for question in range(len(odds)):
        row, query, period = odds[question], chosen[question], asked.periods[question]
        to_query, lift = to_queries[asked.rows[question], asked.heads[question]], lifts[period]
        total = lifted = pushed = np.float32(0)
        for column in range(len(row)):
            total, lifted = total + row[column], lifted + row[column] * lift[column]
        found = 0
        for movie in asked.targets[question]:
            found += movie >= 0
        for place, movie in enumerate(asked.targets[question, :found]):
            vector, to_vector = vectors[slots[movie]], to_vectors[slots[movie]]
            logit = own.shares[movie] + query[width] * own.lifts[period, movie]
            for i in range(width):
                logit += query[i] * vector[i]
            itself = row[slots[movie]] if slots[movie] < len(row) else np.float32(0)  # is no rival
            rivals = max(total - itself, _TINY * total)
            share = np.float32(asked.weights[question] / found / (rivals + np.exp(min(logit, _LIMIT))))
            pull = share * rivals
            excess[place] = share * itself
            to_query[width] -= share * itself * (lift[slots[movie]] if itself else 0)
            for i in range(width):
                to_query[i] -= pull * vector[i]
            for i in range(width):
                to_vector[i] -= pull * query[i]
            to_query[width] -= pull * own.lifts[period, movie]
            pushed += share
        to_query[width] += pushed * lifted
        for column in range(len(row)):
            row[column] *= pushed
        for place, movie in enumerate(asked.targets[question, :found]):
            if slots[movie] < len(row):
                row[slots[movie]] -= excess[place]
