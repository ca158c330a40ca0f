"""The retrievers of one history, each fitted or loaded when first asked for."""

from functools import cached_property

from reelrank.retrieve import charts
from reelrank.retrieve.genre import GenreMatch, GenreSets
from reelrank.retrieve.history import History
from reelrank.retrieve.item_cf import ItemCf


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
