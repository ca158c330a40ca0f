"""One list for several people."""

import numpy as np

from reelrank.data.arrays import Flags, Floats, Ints
from reelrank.models.lists import Lists

SHORTLIST = 200  # of each member's best movies


def shortlist(lists: Lists, movie_count: int) -> Flags:
    listed = np.zeros(movie_count, np.bool_)
    listed[lists.movies[lists.movies >= 0]] = True
    return listed


def compromise(lists: Lists, n: int) -> tuple[Ints, Floats]:
    """From each member's order of the same movies. Places compare across people and strategies, as scores do not.

    A movie's score is 1 less the root mean square of its places, each from 0 to 1. So a poor place for one
    member costs more than middling ones for all.
    """
    movies, back = np.unique(lists.movies[lists.movies >= 0], return_inverse=True)
    places = np.nonzero(lists.movies >= 0)[1] / max(len(movies), 1)
    scores = 1 - np.sqrt(np.bincount(back, places**2, len(movies)) / len(lists.movies))
    best = np.argsort(-scores, kind="stable")[:n]
    return movies[best], scores[best]
