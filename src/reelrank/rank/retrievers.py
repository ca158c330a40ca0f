"""The retrievers of one history, each fitted or loaded when first asked for."""

from functools import cached_property

from reelrank.retrieve import charts
from reelrank.retrieve.core import Core
from reelrank.retrieve.ease import Ease
from reelrank.retrieve.genre import GenreMatch
from reelrank.retrieve.genre_sets import GenreSets
from reelrank.retrieve.history import History
from reelrank.retrieve.item_cf import ItemCf
from reelrank.retrieve.network.examples import LATER, SOON
from reelrank.retrieve.network.scoring import Network, NetworkHead
from reelrank.retrieve.opinion import Opinion
from reelrank.retrieve.transitions import Transitions
from reelrank.retrieve.trending import Trending


class Retrievers:
    def __init__(self, history: History) -> None:
        self.history = history

    @cached_property
    def popularity(self) -> charts.Chart:
        return charts.popularity(self.history)

    @cached_property
    def genre_sets(self) -> GenreSets:
        return GenreSets(self.history)

    @cached_property
    def genre(self) -> GenreMatch:
        return GenreMatch(self.history, self.genre_sets, "user_genre_affinity", self.popularity)

    @cached_property
    def recent_genre(self) -> GenreMatch:
        return GenreMatch(self.history, self.genre_sets, "user_taste", self.popularity)

    @cached_property
    def item_cf(self) -> ItemCf:
        return ItemCf(self.history, self.genre if len(self.genre_sets.names) else self.popularity)

    @cached_property
    def neighbours(self) -> ItemCf:
        """S3 filled from S1, which needs no genre tables."""
        return ItemCf(self.history, self.popularity)

    @cached_property
    def trending(self) -> Trending:
        return Trending(self.history, self.popularity)

    @cached_property
    def core(self) -> Core:
        return Core(self.history)

    @cached_property
    def ease(self) -> Ease:
        return Ease(self.core, self.popularity)

    @cached_property
    def network(self) -> Network:
        return Network(self.core, self.genre_sets)

    @cached_property
    def sequence(self) -> NetworkHead:
        return NetworkHead(self.network, SOON, self.popularity)

    @cached_property
    def long_term(self) -> NetworkHead:
        return NetworkHead(self.network, LATER, self.popularity)

    @cached_property
    def opinion(self) -> Opinion:
        return Opinion(self.core)

    @cached_property
    def transitions(self) -> Transitions:
        return Transitions(self.core)
