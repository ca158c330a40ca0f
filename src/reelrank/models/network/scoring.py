"""The trained network at work."""

import numpy as np
import polars as pl

from reelrank.data.arrays import Arrays, Flags, Floats, Ints
from reelrank.data.histories import Histories
from reelrank.models.exact import Rounded
from reelrank.models.fitted import Fitted, because
from reelrank.models.lists import Lists, best_of_dense, empty_heaps
from reelrank.models.network import trunk
from reelrank.models.network.layers import Pass
from reelrank.models.network.prior import PERIODS
from reelrank.models.timelines import FIRST, minutes_left, timelines
from reelrank.threads import in_threads, kernel, one_blas_thread, reordering_kernel

# So much is worked on at once, which stays in the cache.
_ROWS, _SCORES, _FEWEST_USERS = 1024, 2**19, 16
_LIMIT = np.float32(60)  # of a logit: exp of more would overflow a sum


class TrainedNetwork:
    def __init__(self, arrays: Arrays) -> None:
        self.arrays, self.vectors = arrays, Rounded(arrays["vectors"])
        self._layers = {name: Rounded(arrays[name].T) for name in trunk.LAYERS}

    def periods(self, batch: Histories) -> Ints:
        """That of each user's moment. A few undated ratings are about a taste, not about a time."""
        periods = np.searchsorted(self.arrays["period_edges"], minutes_left(batch, batch.moments))
        return np.where(batch.is_dated | (batch.sizes == 0), periods, PERIODS)

    def queries(self, batch: Histories) -> Floats:
        """Heads × users × (a vector, and the weight of the lift)."""
        return batch.once(self, lambda: self._queries(batch))

    def _queries(self, batch: Histories) -> Floats:
        lines, users = timelines(batch), np.flatnonzero(batch.sizes)
        sizes = np.minimum(batch.sizes[users], self.arrays["window"])
        starts = np.concatenate([[0], np.cumsum(sizes)])
        read = np.arange(starts[-1]) + np.repeat(batch.starts[users + 1] - starts[1:], sizes)
        movies, grades, pauses = lines.movies[read], lines.grades[read], lines.pauses[read]
        pauses[starts[:-1]] = FIRST
        queries = np.zeros((trunk.HEADS, len(batch), trunk.WIDTH + 1), np.float32)
        queries[:, :, -1] = 1  # Without a history there is only the prior.
        edges = np.unique(np.searchsorted(starts, [*range(0, starts[-1], _ROWS), starts[-1]]))

        def run(first: int, last: int) -> None:
            for one, beyond in zip(edges[first:last], edges[first + 1 : last + 1], strict=True):
                rows = slice(starts[one], starts[beyond])
                given = (self.arrays["vectors"][movies[rows]], grades[rows], pauses[rows])
                found = trunk.queries(Pass(self._layers), *given)[0]
                queries[:, users[one:beyond]] = found[starts[one + 1 : beyond + 1] - 1 - rows.start].swapaxes(
                    0, 1
                )

        with one_blas_thread():
            in_threads(run, len(edges) - 1, batch.catalogue.threads, 1)
        return queries


class HeadScores(Fitted):
    """A score is the log of the movie's share of the ratings around that time, plus the user's taste for it."""

    def __init__(self, network: TrainedNetwork, head: int, among: Flags | bool = True) -> None:
        self._network, self._head, self._among = network, head, among
        self._prior = network.arrays["shares"], network.arrays["lifts"]

    def serves(self, batch: Histories) -> Flags:
        return np.ones(len(batch), np.bool_)

    def rank(self, batch: Histories, n: int) -> Lists:
        heaps, totals = self._over_all_movies(batch, n)
        batch.once((self, "totals"), lambda: totals)
        return Lists.from_heaps(heaps)

    def signals(self, batch: Histories, rows: Ints, movies: Ints) -> tuple[Floats, Floats]:
        """The log of the softmax over unseen movies, and the taste alone."""
        network, (shares, lifts) = self._network, self._prior
        queries = network.queries(batch)[self._head]
        tastes = _pair_products(queries, rows, network.arrays["vectors"], movies)
        scores = tastes + shares[movies] + queries[rows, -1] * lifts[network.periods(batch)[rows], movies]
        totals = batch.once((self, "totals"), lambda: self._over_all_movies(batch, 1)[1])
        return scores - np.log(totals + np.float32(1e-30))[rows], tastes

    def explain(self, batch: Histories, rows: Ints, movies: Ints) -> pl.Series:
        vectors = self._network.vectors.whole  # They are all about equally long.
        closest = _closest_likes(rows, movies, batch.starts, batch.movies, batch.liked, vectors)
        return because(batch, closest, "liked by people with a history like yours")

    def _over_all_movies(self, batch: Histories, n: int) -> tuple[Ints, Floats]:
        """The heaps of the best, and the sums of exp(score) over unseen movies."""
        network, columns = self._network, np.arange(len(batch.allowed), dtype=np.int32)
        queries, periods = network.queries(batch)[self._head], network.periods(batch)
        heaps, totals = empty_heaps(len(batch), n), np.empty(len(batch), np.float32)
        step, allowed = max(_SCORES // len(columns), _FEWEST_USERS), batch.allowed & self._among

        def run(first: int, last: int) -> None:
            for one in range(first, last, step):
                users = slice(one, min(one + step, last))
                starts = batch.starts[one : users.stop + 1]
                scores = np.ascontiguousarray(queries[users, :-1]) @ network.vectors
                _add_prior(scores, queries[users], periods[users], *self._prior, starts, batch.movies)
                best_of_dense(0, len(scores), starts, batch.movies, allowed, scores, columns, heaps[users])
                totals[users] = np.exp(scores, out=scores).sum(axis=1)

        with one_blas_thread():
            in_threads(run, len(batch), batch.catalogue.threads, _FEWEST_USERS)
        return heaps, totals


@kernel
def _add_prior(
    scores: Floats, queries: Floats, periods: Ints, shares: Floats, lifts: Floats, starts: Ints, seen: Ints
) -> None:
    for user in range(len(scores)):
        row, lift, trust = scores[user], lifts[periods[user]], queries[user, -1]
        for movie in range(len(row)):
            row[movie] = min(max(row[movie] + shares[movie] + trust * lift[movie], -_LIMIT), _LIMIT)
        for movie in seen[starts[user] : starts[user + 1]]:
            row[movie] = -_LIMIT


@kernel
def _pair_products(queries: Floats, rows: Ints, vectors: Floats, movies: Ints) -> Floats:
    products = np.empty(len(rows), np.float32)
    for pair in range(len(rows)):
        products[pair] = _dot(vectors[movies[pair]], queries[rows[pair]])
    return products


@kernel
def _closest_likes(
    rows: Ints, targets: Ints, starts: Ints, movies: Ints, liked: Flags, vectors: Floats
) -> Ints:
    """The position of the like whose vector is nearest each target's, or -1."""
    best = np.full(len(rows), -1, np.int64)
    for pair in range(len(rows)):
        most = np.float32(0)
        for position in range(starts[rows[pair]], starts[rows[pair] + 1]):
            if (
                liked[position]
                and (product := _dot(vectors[targets[pair]], vectors[movies[position]])) > most
            ):
                most, best[pair] = product, position
    return best


@reordering_kernel
def _dot(short: Floats, other: Floats) -> np.float32:
    total = np.float32(0)
    for i in range(len(short)):
        total += short[i] * other[i]
    return total
