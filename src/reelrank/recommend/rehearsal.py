"""One request of each kind: it tries a model out, and has its kernels compiled and loaded."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from reelrank.progress import held_back
from reelrank.recommend.people import NO_TIME, Person
from reelrank.recommend.recommender import Recommender
from reelrank.recommend.similar import similar

_LENGTH = 10


def rehearse(recommender: Recommender, users: Sequence[Person]) -> list[pl.DataFrame]:
    """For these users, for a fan of the most liked movie, and for a stranger; each also with most movies ruled out."""
    catalogue = recommender.catalogue
    fan = Person(np.zeros(1, np.int32), np.full(1, catalogue.scale_top, np.float64), np.full(1, NO_TIME))
    lists = [similar(recommender, movie, catalogue.rated, _LENGTH) for movie in (0, len(catalogue.rated) - 1)]
    with held_back(0):
        for people in ([*users, fan], [Person()]):
            manner = recommender.manner(people, None, _LENGTH, None)
            for allowed in (catalogue.rated, np.arange(len(catalogue.rated)) % 4 == 0):
                lists += recommender.each(people, [allowed] * len(people), manner)
    return lists
