"""From the words of a request, its ids, titles, files and filters, to people and the movies that they may get."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from reelrank.data.arrays import Flags, Ints, to_array
from reelrank.errors import ReelrankError
from reelrank.progress import log
from reelrank.recommend.filters import MovieFilter
from reelrank.recommend.ids import Id, Ids
from reelrank.recommend.imports.matches import Matcher, listed
from reelrank.recommend.imports.movie_lists import read_movies
from reelrank.recommend.imports.ratings import Imported, read_ratings
from reelrank.recommend.people import NO_TIME, Person
from reelrank.recommend.titles.lookup import Titles
from reelrank.sources.unpack import InputFile

if TYPE_CHECKING:
    from reelrank.recommend.kit import AnyKit

Movies = InputFile | Sequence[Id]
_MOST_QUOTED = 5


@dataclass(frozen=True)
class Limits:
    """On the movies of a list."""

    kind: MovieFilter = MovieFilter()
    tags: tuple[str, ...] = ()
    unrated: bool = False
    only: Movies | None = None
    exclude: Movies | None = None


class Requests:
    def __init__(self, kit: AnyKit) -> None:
        self._kit, self._catalogue = kit, kit.catalogue
        self.ids, self._of_kind = Ids(kit.catalogue.movies["movie_id"]), lru_cache(64)(self._passing)
        self._has_titles = kit.catalogue.movies["title"].count() > 0

    @cached_property
    def titles(self) -> Titles:
        return Titles(self._kit.title_keys)

    # Who

    def person(self, user: Id | None, brought: Person, like: Sequence[Id], dislike: Sequence[Id]) -> Person:
        """A user's history, then the ratings that they brought, then the movies that they named."""
        now = self._catalogue.end_second
        person = replace(self._known(user).then(brought, now), name=brought.name)
        if like or dislike:
            person = person.then(self._named(like, dislike, is_all=not len(person.movies)), now)
        if not len(person.movies):
            log.warning("With no rating to go on, this is the current chart.")
        return person

    def movie(self, named: Id) -> int:
        """A number is an id, and text a title. Where ids are text, one of those comes first."""
        if not isinstance(named, str) or self.ids.are_text or not self._has_titles:
            if (place := int(self.ids.places([named])[0])) >= 0:
                return place
            if not isinstance(named, str):
                raise ReelrankError(f"No movie has the id {named}.")
        return int(self.ids.places([self.titles.find(named)])[0])

    def imported(self, file: InputFile, date_order: str | None, rating_scale: float | None) -> Imported:
        return read_ratings(file, self._matcher, self._catalogue.scale_top, date_order, rating_scale)

    def from_file(self, file: InputFile, date_order: str | None, rating_scale: float | None) -> Person:
        found = self.imported(file, date_order, rating_scale)
        if len(found.unmatched):
            counts = (
                f"Matched {len(found.ratings)} movies of {file.name}; left out {len(found.unmatched)} rows"
            )
            log.warning("%s:%s", counts, listed(found.unmatched))
        rows = found.ratings.with_columns(pl.col("rated_at").dt.epoch("s")).rows()
        return replace(self.rated(rows), watched=self.ids.places(found.watched))

    def rated(self, rows: Sequence[tuple[Id, float, int | None]]) -> Person:
        """From each one's id, rating and epoch second. Of repeats, the latest counts."""
        if not rows:
            return Person()
        ids, ratings, seconds = zip(*rows, strict=True)
        movies, values = self._places(ids, "ratings"), np.array(ratings, np.float64)
        lowest, top = min(self._kit.lowest_rating, 0), self._catalogue.scale_top
        if len(odd := values[~((values >= lowest) & (values <= top))]):
            raise ReelrankError(f"The rating {odd[0]:g} is not from {lowest:g} to {top:g}.")
        times = np.array([NO_TIME if second is None else second for second in seconds], np.int64)
        order = np.argsort(times, kind="stable")[::-1]
        kept = order[np.unique(movies[order], return_index=True)[1]]
        kept = kept[movies[kept] >= 0]
        return Person(movies[kept], values[kept], times[kept])

    def _known(self, user: Id | None) -> Person:
        if user is None:
            return Person()
        if self._kit.users is None:
            raise ReelrankError(
                "This model was fitted without histories, so it knows no user. Give their ratings."
            )
        if (person := self._kit.users.find(user)) is None:
            log.warning("No user has the id %s.", user)
        return person or Person()

    def _named(self, like: Sequence[Id], dislike: Sequence[Id], is_all: bool) -> Person:
        """Those that cannot be found are left out. If this `is_all` that is known of the person, one must remain."""
        liked, disliked, misses = set[int](), set[int](), []
        for found, names in ((liked, like), (disliked, dislike)):
            for named in names:
                try:
                    found.add(self.movie(named))
                except ReelrankError as error:
                    misses.append(str(error))
        if is_all and not (liked if like else disliked):
            raise ReelrankError("\n".join(misses))
        if both := liked & disliked:
            raise ReelrankError(f"{self._kit.reasons.name(min(both))} is given as both a like and a dislike.")
        for miss in misses:
            log.warning("%s\nGoing on without it.", miss)
        movies, ratings = (
            np.array([*liked], np.int32),
            np.full(len(liked), self._catalogue.scale_top, np.float64),
        )
        return Person(movies, ratings, np.full(len(liked), NO_TIME), disliked=np.array([*disliked], np.int32))

    # What

    def allowed(self, limits: Limits) -> Flags:
        """By movie. The caller must not change it."""
        allowed = self._of_kind(limits.kind, limits.tags, limits.unrated)
        if limits.only is not None:
            allowed = allowed & self._flags(limits.only, "only")
        if limits.exclude is not None:
            allowed = allowed & ~self._flags(limits.exclude, "exclude")
        if not allowed.any():
            raise ReelrankError("No movie of the catalogue passes these filters.")
        return allowed

    def _passing(self, kind: MovieFilter, tags: tuple[str, ...], unrated: bool) -> Flags:
        allowed: Flags = to_array(kind.passes(self._catalogue.movies), np.bool_)
        if tags:
            allowed &= self._marked(np.concatenate([self._kit.tags.movies(tag) for tag in tags]))
        return allowed & ~self._catalogue.rated if unrated else allowed

    def _flags(self, movies: Movies, role: str) -> Flags:
        ids = (
            read_movies(movies, self._matcher, role == "exclude") if isinstance(movies, InputFile) else movies
        )
        places = self._places(ids, role)
        return self._marked(places[places >= 0])

    def _marked(self, movies: Ints) -> Flags:
        flags = np.zeros(len(self._catalogue.movies), np.bool_)
        flags[movies] = True
        return flags

    def _places(self, ids: Sequence[Id], role: str) -> Ints:
        places = self.ids.places(ids)
        if unknown := [ids[index] for index in np.flatnonzero(places < 0).tolist()]:
            log.warning("No movie has %d of the ids in `%s`: %s.", len(unknown), role, _quoted(unknown))
        return places

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.titles, self._kit.links, self._catalogue.movies["movie_id"])


def _quoted(ids: Sequence[Id]) -> str:
    return ", ".join(map(str, ids[:_MOST_QUOTED])) + "…" * (len(ids) > _MOST_QUOTED)
