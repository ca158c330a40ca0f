"""The made-up world behind `synth`: movies in niches, and people who rate them in sittings."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

DAY = 86_400
FIRST_SECOND, LAST_SECOND = 1_104_537_600, 1_704_067_200  # 2005 to 2023
FAVOURITES = 3


@dataclass(frozen=True)
class World:
    """Movies are numbered from 0, niche by niche; each movie's sequel is the next one."""

    niche: Ints
    edges: Floats  # movie m owns the stretch edges[m] to edges[m + 1], as long as it is popular
    quality: Floats

    @classmethod
    def invent(cls, rng: np.random.Generator, movies: int) -> World:
        niches = int(np.clip(movies**0.5 / 2.5, 1, 60))
        weight = 1 / (rng.permutation(movies) + 12.0) ** 1.1
        fame = np.log(weight) - np.log(weight).mean()
        edges = np.concatenate([[0], np.cumsum(weight)]) / weight.sum()
        return cls(np.arange(movies) * niches // movies, edges, 0.1 * fame + rng.normal(0, 0.4, movies))

    def draw(self, rng: np.random.Generator, niches: Ints) -> Ints:
        """One movie per entry, by popularity within that niche; -1 stands for all niches."""
        bounds = self.edges[np.searchsorted(self.niche, np.arange(self.niche[-1] + 2))]
        spots = rng.uniform(
            np.where(niches < 0, 0, bounds[niches]), np.where(niches < 0, 1, bounds[niches + 1])
        )
        return np.minimum(np.searchsorted(self.edges, spots, "right") - 1, len(self.niche) - 1)


def activity(rng: np.random.Generator, users: int, movies: int, ratings: int) -> Ints:
    """How many movies each user rates: skewed, and adding up to `ratings` exactly."""
    most = max(movies // 2, -(-ratings // users))
    counts = np.full(users, min(20, max(1, ratings // users // 4)))
    weight = rng.lognormal(0, 1.1, users)
    while left := ratings - int(counts.sum()):
        share = weight * (counts < most)
        counts = np.minimum(counts + rng.multinomial(left, share / share.sum()), most)
    return counts


def rate(rng: np.random.Generator, world: World, counts: Ints) -> tuple[Ints, Ints, Floats, Ints]:
    """The (user, movie, rating, second) columns for a block of users, in order of user and time."""
    users, size = len(counts), int(counts.sum())
    user = np.repeat(np.arange(users), counts)
    opens = rng.random(size) < 1 / 9
    opens[np.cumsum(counts) - counts] = True
    sitting = np.cumsum(opens) - 1

    favourites = rng.integers(0, world.niche[-1] + 1, (users, FAVOURITES))
    mood = favourites[user[opens], rng.integers(0, FAVOURITES, sitting[-1] + 1)]
    niches = np.where(rng.random(size) < 0.65, mood[sitting], -1)
    movie = world.draw(rng, niches)
    sequels = np.flatnonzero(~opens & (rng.random(size) < 0.25))
    movie[sequels] = (movie[sequels - 1] + 1) % len(world.niche)
    _replace_repeats(rng, world, user, movie, niches)

    suits = (favourites[user] == world.niche[movie, None]).any(axis=1)
    opinion = 3.1 + rng.normal(0, 0.35, users)[user] + world.quality[movie] + 0.7 * suits
    rating = np.clip(np.round(2 * rng.normal(opinion, 0.7)) / 2, 0.5, 5)
    return user, movie, rating, _times(rng, user, opens, sitting)


def _replace_repeats(rng: np.random.Generator, world: World, user: Ints, movie: Ints, niches: Ints) -> None:
    movies = len(world.niche)
    rows = np.arange(len(user))
    for attempt in range(9):
        is_repeat = np.ones(len(rows), bool)
        is_repeat[np.unique(user[rows] * movies + movie[rows], return_index=True)[1]] = False
        repeats = rows[is_repeat]
        rows = rows[np.isin(user[rows], user[repeats])]
        if attempt < 4:
            movie[repeats] = world.draw(rng, niches[repeats])
        elif attempt < 8:
            movie[repeats] = rng.integers(0, movies, len(repeats))
    # The few who have seen too much for luck to help get movies that they have not.
    for person in np.unique(user[repeats]):
        start, end = np.searchsorted(user, [person, person + 1])
        own = repeats[(repeats >= start) & (repeats < end)]
        movie[own] = rng.choice(np.setdiff1d(np.arange(movies), movie[start:end]), len(own), replace=False)


def _times(rng: np.random.Generator, user: Ints, opens: NDArray[np.bool_], sitting: Ints) -> Ints:
    users, owner = user[-1] + 1, user[opens]
    joined = rng.uniform(FIRST_SECOND, LAST_SECOND - 30 * DAY, users)
    stays = np.where(rng.random(users) < 0.6, 1, rng.random(users) ** 3) * (LAST_SECOND - joined)
    starts = (joined[owner] + stays[owner] * rng.random(len(owner))).astype(np.int64)
    starts = starts[np.lexsort((starts, owner))]
    elapsed = np.cumsum(np.where(rng.random(len(user)) < 0.15, 0, rng.integers(2, 90, len(user))))
    times: Ints = starts[sitting] + elapsed - elapsed[opens][sitting]
    return times
