"""The trained network at work."""

from itertools import product

import numpy as np

from reelrank.data.arrays import Arrays, Flags, Floats, Ints
from reelrank.data.histories import Histories
from reelrank.models.exact import Rounded, whole_rows
from reelrank.models.factors import TILE_MOVIES, TILE_USERS, dot
from reelrank.models.fitted import Fitted
from reelrank.models.lists import EMPTY, Lists, offer, pack, score_of
from reelrank.models.network import trunk
from reelrank.models.network.latest import after_latest
from reelrank.models.network.layers import Pass
from reelrank.models.network.prior import PERIODS
from reelrank.models.timelines import minutes_left, timelines
from reelrank.parts import Part
from reelrank.threads import in_threads, kernel, one_blas_thread, reordering_kernel

_STRETCH = 256  # movies
_FEWEST_USERS = 2  # that are worth a thread
_USUAL_DEPTH = 60  # All lists up to this length share one pass over the movies.
_SEEN, _LOWEST, _HIGHEST = (
    np.float32(limit) for limit in (-61, -60, 60)
)  # Beyond these, exp would overflow a sum.


class TrainedNetwork(Part):
    """One or several. With their vectors side by side, a query's product with a movie is the mean of their tastes."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays, self.vectors = arrays, Rounded(arrays["vectors"])
        self._members = [
            Pass({name: Rounded(layer.T) for name, layer in zip(trunk.LAYERS, layers, strict=True)})
            for layers in zip(*(arrays[name] for name in trunk.LAYERS), strict=True)
        ]

    def periods(self, batch: Histories) -> Ints:
        """That of each user's moment. A few undated ratings are about a taste, not about a time."""
        periods = np.searchsorted(self.arrays["period_edges"], minutes_left(batch, batch.moments))
        return np.where(batch.is_dated | (batch.sizes == 0), periods, PERIODS)

    def queries(self, batch: Histories) -> Floats:
        """Heads × users × (a vector, and the weight of the lift)."""
        return batch.once(self, lambda: self._queries(batch))

    def _queries(self, batch: Histories) -> Floats:
        def read(movies: Ints, grades: Ints, pauses: Ints, lasts: Ints) -> Floats:
            parts = np.hsplit(self.arrays["vectors"][movies], len(self._members))
            found = [
                trunk.queries(member, vectors, grades, pauses)[0][lasts] / len(parts)
                for member, vectors in zip(self._members, parts, strict=True)
            ]
            return np.dstack([*(part[:, :, :-1] for part in found), np.sum(found, axis=0)[:, :, -1:]])

        queries = np.zeros((trunk.HEADS, len(batch), len(self._members) * trunk.WIDTH + 1), np.float32)
        queries[:, :, -1] = 1  # Without a history there is only the prior.
        after_latest(
            timelines(batch),
            int(self.arrays["window"]),
            read,
            queries.swapaxes(0, 1),
            batch.catalogue.threads,
        )
        return queries

    def best(self, batch: Histories, head: int, n: int) -> tuple[Ints, Floats]:
        """Heaps of at least n, for the other movies and for the head movies, and the sums of exp(score) over both."""
        n = max(n, _USUAL_DEPTH)
        # For a few users, reading the vectors takes longer than the sums, so all heads share one pass.
        heads = tuple(range(trunk.HEADS)) if trunk.HEADS * len(batch) <= TILE_USERS else (head,)
        heaps, totals = batch.once((self, heads, n), lambda: self._best(batch, heads, n))
        return heaps[heads.index(head)], totals[heads.index(head)]

    def _best(self, batch: Histories, heads: tuple[int, ...], n: int) -> tuple[Ints, Floats]:
        queries, vectors = self.queries(batch)[list(heads)], self.vectors
        whole, units = whole_rows(queries[:, :, :-1].reshape(len(heads) * len(batch), -1).copy())
        whole, units = whole.reshape(len(heads), len(batch), -1), units.reshape(len(heads), -1)
        heaps, totals = np.full((len(heads), 2, len(batch), n), EMPTY), np.zeros(units.shape)
        prior = (vectors.units, self.arrays["shares"], self.arrays["lifts"], self.periods(batch))
        own = list(zip(queries[:, :, -1].copy(), units, heaps, strict=True))
        open_to = (batch.starts, batch.movies, batch.allowed, batch.catalogue.is_head)
        rated, width = batch.catalogue.rated_count, TILE_MOVIES * max(TILE_USERS // units.size, 1)

        def run(first: int, last: int) -> None:
            for user, movie in product(range(first, last, TILE_USERS), range(0, len(batch.allowed), width)):
                users = slice(user, min(user + TILE_USERS, last))
                tiles = vectors.products(whole[:, users], slice(movie, movie + width))
                for tile, of_head in zip(tiles, own, strict=True):
                    _score_tile(tile, user, movie, *prior, *open_to, *of_head)
                _add_up(np.exp(tiles, out=tiles), rated - movie, user, totals)

        with one_blas_thread():
            threads = batch.catalogue.threads
            in_threads(run, len(batch), threads, min(TILE_USERS, max(len(batch) // threads, _FEWEST_USERS)))
        return heaps, totals


class HeadScores(Fitted):
    """A score is the log of the movie's share of the ratings around that time, plus the user's taste for it."""

    knows_content = True

    def __init__(self, network: TrainedNetwork, head: int, only_tail: bool) -> None:
        self._network, self._head, self._only_tail = network, head, only_tail

    def serves(self, batch: Histories) -> Flags:
        return np.ones(len(batch), np.bool_)

    def rank(self, batch: Histories, n: int) -> Lists:
        heaps = self._network.best(batch, self._head, n)[0]
        return Lists.from_heaps(np.sort(heaps[0] if self._only_tail else np.hstack(list(heaps)))[:, -n:])

    def signals(self, batch: Histories, rows: Ints, movies: Ints) -> tuple[Floats, Floats]:
        """The log of the softmax over unseen movies, and the taste alone."""
        network, arrays = self._network, self._network.arrays
        queries, totals = network.queries(batch)[self._head], network.best(batch, self._head, 1)[1]
        tastes = _pair_products(queries, rows, arrays["vectors"], movies)
        lifts = queries[rows, -1] * arrays["lifts"][network.periods(batch)[rows], movies]
        return tastes + arrays["shares"][movies] + lifts - np.log(totals)[rows], tastes


@kernel
def _score_tile(
    tile: Floats, first_user: int, first_movie: int, movie_units: Floats, shares: Floats, lifts: Floats,
    periods: Ints, starts: Ints, seen: Ints, allowed: Flags, is_head: Flags, trusts: Floats, user_units: Floats,
    heaps: Ints,
) -> None:  # fmt: skip
    """Turn products of whole numbers into scores, and offer the best."""
    units, own_shares = movie_units[first_movie:], shares[first_movie:]
    both = heaps.reshape(-1, heaps.shape[2])
    for user in range(first_user, first_user + len(tile)):
        row, lift = tile[user - first_user], lifts[periods[user], first_movie:]
        unit, trust = user_units[user], trusts[user]
        for i in range(len(row)):
            row[i] = min(max(row[i] * unit * units[i] + own_shares[i] + trust * lift[i], _LOWEST), _HIGHEST)
        for position in range(starts[user], starts[user + 1]):
            if 0 <= seen[position] - first_movie < len(row):
                row[seen[position] - first_movie] = _SEEN
        # Head movies come first. Most stretches lie beyond them, and have nothing as good as the worst that is kept.
        for start in range(0, len(row), _STRETCH):
            scores, first, better = row[start : start + _STRETCH], first_movie + start, 0
            floor = _SEEN if is_head[first] else max(score_of(heaps[0, user, 0]), _SEEN)
            for i in range(len(scores)):
                better += scores[i] > floor
            for i in range(len(scores) if better else 0):
                if scores[i] > floor and allowed[first + i]:
                    offer(both, user + heaps.shape[1] * is_head[first + i], pack(scores[i], first + i))


@kernel
def _add_up(tiles: Floats, count: int, first_user: int, totals: Floats) -> None:
    """So many first columns, in pieces that do not depend on the width of a tile. Rated movies come first."""
    for head in range(len(tiles)):
        for user in range(tiles.shape[1]):
            for start in range(0, min(count, tiles.shape[2]), TILE_MOVIES):
                totals[head, first_user + user] += _sum(
                    tiles[head, user, start : min(start + TILE_MOVIES, count)]
                )


@reordering_kernel
def _sum(values: Floats) -> np.float32:
    total = np.float32(0)
    for i in range(len(values)):
        total += values[i]
    return total


@kernel
def _pair_products(queries: Floats, rows: Ints, vectors: Floats, movies: Ints) -> Floats:
    products = np.empty(len(rows), np.float32)
    for pair in range(len(rows)):
        products[pair] = dot(vectors[movies[pair]], queries[rows[pair]])
    return products
