"""BPR (Rendle et al., 2009): factors that put each like above a movie drawn at random, by stochastic gradients."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from reelrank.data.arrays import Arrays, Floats, Ints
from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories
from reelrank.models.factors import FactorScores
from reelrank.models.likes import all_likes, liked_count, likes_of
from reelrank.models.strategy import Size, Strategy
from reelrank.progress import progress_bar
from reelrank.threads import in_threads, inlined, reordering_kernel
from reelrank.values import Between, SearchSpace, seed_setting, setting

_VISITS = 4  # to each user in an epoch. Several likes a visit keep the user's vector in the cache.
_LEAST_PASSES, _MOST_PASSES, _AMPLE_STEPS = 20, 400, 4000  # over a history, to find its vector
_FOLD_IN_RATE = 0.25  # of the training rate. More would fit the history too closely.
_MOST_TRIED = 256


@dataclass(frozen=True)
class Bpr(Strategy):
    """A vector's last place holds the movie's bias, or a 1 for a user. It trains on one thread."""

    factors: int = setting(64, 1, 2048)
    rate: float = setting(0.04, 1e-5, 0.5)
    ridge: float = setting(0.01, 0, 1)
    epochs: int = setting(100, 1, 10_000)
    seed: int = seed_setting()

    family = "bpr"
    search_space: ClassVar[SearchSpace] = {
        "factors": Between(16, _MOST_TRIED, log=True),
        "rate": Between(0.005, 0.2, log=True),
        "ridge": Between(0.0005, 0.1, log=True),
    }

    def fit(self, train: Dataset) -> BprScores:
        return BprScores(train.learned("bpr", self)["vectors"], self)

    def learn(self, train: Dataset) -> Arrays:
        count, likes, random = liked_count(train), all_likes(train), np.random.default_rng(self.seed)
        users, movies = (
            (random.random((rows, self.factors + 1), np.float32) - 0.5) / self.factors
            for rows in (len(likes.starts) - 1, count)
        )
        users[:, -1] = 1
        with progress_bar("bpr", self.epochs) as advance:
            for _ in range(self.epochs):
                order = np.concatenate([random.permutation(len(users)) for _ in range(_VISITS)])
                _epoch(order, *likes, users, movies, self.rate, self.ridge, int(random.integers(2**62)))
                advance(1)
        return {"vectors": movies}

    def memory(self, size: Size) -> float:
        factors = max(self.factors, _MOST_TRIED * size.has_trials)
        return 8 * size.likes + 8 * factors * (size.users + 2 * size.movies) + size.range_bytes


class BprScores(FactorScores):
    def __init__(self, vectors: Floats, settings: Bpr) -> None:
        super().__init__(vectors)
        self._settings = settings

    def queries(self, batch: Histories) -> Floats:
        users, settings = np.zeros((len(batch), self.vectors.shape[1]), np.float32), self._settings
        users[:, -1] = 1
        likes = likes_of(batch, len(self.vectors))
        given = (*likes, users, self.vectors, settings.rate, settings.ridge, settings.seed)
        in_threads(lambda first, last: _fold_in(first, last, *given), len(batch), batch.catalogue.threads)
        return users


@inlined
def _draw(state: int, count: int) -> tuple[int, int]:
    """The next state of Knuth's linear congruential generator, and from its high bits a number below `count`."""
    state = state * 6364136223846793005 + 1442695040888963407
    return state, (state >> 33 & 0x7FFFFFFF) * count >> 31


@inlined
def _doubt(users: Floats, user: int, movies: Floats, like: int, other: int) -> np.float32:
    """The chance that it gives the wrong order."""
    lead = np.float32(0)
    for i in range(users.shape[1] - 1):
        lead += users[user, i] * (movies[like, i] - movies[other, i])
    doubt: np.float32 = np.float32(1) / (np.float32(1) + np.exp(lead + movies[like, -1] - movies[other, -1]))
    return doubt


@reordering_kernel
def _epoch(
    order: Ints,
    starts: Ints,
    columns: Ints,
    users: Floats,
    movies: Floats,
    rate: float,
    ridge: float,
    state: int,
) -> None:
    liker, kept = np.full(len(movies), -1, np.int32), np.float32(1 - rate * ridge)
    for user in order:
        liked = columns[starts[user] : starts[user + 1]]
        for movie in liked:
            liker[movie] = user
        state, extra = _draw(state, _VISITS)
        for _ in range((len(liked) + extra) // _VISITS):
            state, place = _draw(state, len(liked))
            state, other = _draw(state, len(movies))
            if liker[other] != user:
                step = np.float32(rate) * _doubt(users, user, movies, liked[place], other)
                own, up, down = users[user], movies[liked[place]], movies[other]
                for i in range(len(own) - 1):
                    was, gap = own[i], up[i] - down[i]
                    own[i], up[i], down[i] = (
                        kept * was + step * gap,
                        kept * up[i] + step * was,
                        kept * down[i] - step * was,
                    )
                up[-1], down[-1] = kept * up[-1] + step, kept * down[-1] - step


@reordering_kernel
def _fold_in(
    first: int, last: int, starts: Ints, columns: Ints, users: Floats, movies: Floats, rate: float, ridge: float,
    seed: int,
) -> None:  # fmt: skip
    """The same steps with the movies held still, at a rate that falls to zero. Every user gets the same draws."""
    liker = np.full(len(movies), -1, np.int32)
    for user in range(first, last):
        liked, state = columns[starts[user] : starts[user + 1]], seed
        for movie in liked:
            liker[movie] = user
        steps = max(_LEAST_PASSES * len(liked), min(_MOST_PASSES * len(liked), _AMPLE_STEPS))
        for done in range(steps):
            state, place = _draw(state, len(liked))
            state, other = _draw(state, len(movies))
            if liker[other] != user:
                now = np.float32(_FOLD_IN_RATE * rate * (1 - done / steps))
                step, kept = (
                    now * _doubt(users, user, movies, liked[place], other),
                    np.float32(1 - now * ridge),
                )
                own, up, down = users[user], movies[liked[place]], movies[other]
                for i in range(len(own) - 1):
                    own[i] = kept * own[i] + step * (up[i] - down[i])
