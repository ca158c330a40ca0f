"""Which movies a list holds: the strategy's, then unrated ones by their content, then those that a dislike shuns."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from reelrank.data.arrays import Flags, Floats, Ints
from reelrank.data.histories import Histories
from reelrank.models.fitted import Fitted
from reelrank.models.lists import Lists
from reelrank.models.scores import Scores
from reelrank.recommend.people import Person

if TYPE_CHECKING:
    from reelrank.recommend.kit import AnyKit


def choose_for(
    kit: AnyKit,
    fitted: Fitted,
    batch: Histories,
    people: Sequence[Person],
    allowed: Sequence[Flags],
    n: int,
) -> Lists:
    """For a batch of these people, each with their own allowed movies."""
    wanted = list(allowed)
    for row, person in enumerate(people):
        if len(person.disliked):
            likes = person.movies[person.ratings >= batch.catalogue.like_threshold]
            wanted[row] = unwatched(allowed[row], Person(watched=kit.reasons.shunned(likes, person.disliked)))
    is_shared = all(mask is wanted[0] for mask in wanted)
    lists = choose(kit, fitted, batch, wanted[0][None] if is_shared else np.stack(wanted), n)
    for row in np.flatnonzero(lists.movies[:, -1] < 0).tolist():
        if (shunned := allowed[row] & ~wanted[row]).any():
            last = choose(kit, fitted, batch.slice(row, row + 1), shunned[None], n)
            _append(lists, row, last.movies[0], last.scores[0])
    return lists


def choose(kit: AnyKit, fitted: Fitted, batch: Histories, allowed: Flags, n: int) -> Lists:
    """`allowed` has a row for each user, or one for all."""
    rated = batch.catalogue.rated
    if fitted.knows_content:
        return fitted.among(batch, allowed, n)
    lists = fitted.among(batch, allowed & rated, n)
    for row in np.flatnonzero(lists.movies[:, -1] < 0).tolist():
        own, is_open = slice(*batch.starts[row : row + 2]), allowed[row % len(allowed)] & ~rated
        is_open[batch.movies[own]] = False
        if is_open.any() and isinstance(fitted, Scores):
            last = fitted.among(batch.slice(row, row + 1), is_open[None], n)
            _append(lists, row, last.movies[0], last.scores[0])
        elif is_open.any():
            movies = best_of(kit.reasons.likeness.to(batch.movies[own][batch.liked[own]]), is_open, n)
            _append(lists, row, movies, np.zeros(len(movies)))
    return lists


def best_of(scores: Floats, is_open: Flags, n: int) -> Ints:
    """Equal scores go to the lower index."""
    movies = np.flatnonzero(is_open)
    if 0 < n < len(movies):
        movies = movies[scores[movies] >= np.partition(scores[movies], -n)[-n]]
    return movies[np.argsort(-scores[movies], kind="stable")[:n]]


def unwatched(allowed: Flags, person: Person) -> Flags:
    if not len(person.watched):
        return allowed
    allowed = allowed.copy()
    allowed[person.watched] = False
    return allowed


def _append(lists: Lists, row: int, movies: Ints, scores: Floats) -> None:
    """As many as fit, scoring no more than those above them."""
    size = int((lists.movies[row] >= 0).sum())
    count = min(len(movies), lists.movies.shape[1] - size)
    lists.movies[row, size : size + count] = movies[:count]
    lists.scores[row, size : size + count] = np.minimum(
        scores[:count], lists.scores[row, :size].min(initial=np.inf)
    )
