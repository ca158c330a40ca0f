"""The calls that a workspace and a fitted model share."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from reelrank import defaults
from reelrank.api.arguments import FileOrFrame, Genres, PathLike, Years, as_filter, as_length, as_path
from reelrank.errors import ReelrankError
from reelrank.files import check_not_input, output_file
from reelrank.frames import as_file
from reelrank.workspace import saving

if TYPE_CHECKING:
    import polars as pl

    from reelrank.data.arrays import Flags
    from reelrank.recommend.built_kit import Choice
    from reelrank.recommend.recommender import Recommender
    from reelrank.recommend.requests import Movies
    from reelrank.sources.unpack import InputFile

Named = str | int | Sequence[str | int]  # titles as text, and ids as numbers or as "id:…"
MOST_IN_GROUP = 20


class Filters(TypedDict, total=False):
    genre: Genres
    year: Years
    tag: Genres
    unrated: bool
    only: FileOrFrame | Iterable[int | str]
    exclude: FileOrFrame | Iterable[int | str]


class Recommending(ABC):
    @property
    @abstractmethod
    def synthetic(self) -> bool: ...

    @property
    @abstractmethod
    def input_paths(self) -> list[str]: ...

    @abstractmethod
    def _recommender(self) -> AbstractContextManager[Recommender]: ...

    def recommend(
        self,
        *,
        user: int | str | None = None,
        like: Named = (),
        dislike: Named = (),
        ratings: FileOrFrame | Sequence[FileOrFrame] = None,
        strategy: Choice | None = None,
        n: int = defaults.LIST_LENGTH,
        novelty: float | None = None,
        rating_scale: float | None = None,
        date_order: str | None = None,
        **filters: Unpack[Filters],
    ) -> pl.DataFrame:
        """Movies, with reasons. A `user`'s history, `ratings`, `like` and `dislike` add up to one person.

        Several `ratings` are a group. With nothing to go on, it gives the current chart.
        """
        sources = list(ratings) if isinstance(ratings, list | tuple) else [] if ratings is None else [ratings]
        if len(sources) > MOST_IN_GROUP or (len(sources) > 1 and user is not None):
            raise ReelrankError(f"A group is up to {MOST_IN_GROUP} files of ratings, without a user.")
        with self._recommender() as recommender:
            from reelrank.recommend.people import Person

            requests, allowed = recommender.requests, _allowed(recommender, filters)
            brought = []
            for source, name in zip(sources, _names(sources), strict=True):
                with _as_input(source, "ratings") as file:
                    brought.append(replace(requests.from_file(file, date_order, rating_scale), name=name))
            people = [
                requests.person(user, one, _listed(like), _listed(dislike)) for one in brought or [Person()]
            ]
            manner = recommender.manner(people, strategy, as_length(n), novelty)
            if len(people) > 1:
                return recommender.together(people, allowed, manner)
            return recommender.each(people, [allowed], manner)[0]

    def similar(
        self, title: str | int, *, n: int = defaults.LIST_LENGTH, **filters: Unpack[Filters]
    ) -> pl.DataFrame:
        """The movies that the same people like."""
        with self._recommender() as recommender:
            from reelrank.recommend.similar import similar

            movie = recommender.requests.movie(title)
            return similar(recommender, movie, _allowed(recommender, filters), as_length(n))

    def search(self, text: str, *, n: int = defaults.LIST_LENGTH) -> pl.DataFrame:
        """The movies whose title someone may be typing."""
        with self._recommender() as recommender:
            return recommender.search(text, as_length(n))

    def recommend_all(
        self,
        output: PathLike,
        *,
        form: str | None = None,
        strategy: Choice | None = None,
        n: int = defaults.LIST_LENGTH,
        novelty: float | None = None,
        **filters: Unpack[Filters],
    ) -> int:
        """Write every user's list as parquet, csv or json, by default as the name ends. Returns how many users."""
        form = form or Path(output).suffix.lower().lstrip(".")
        if form not in saving.FORMS:
            raise ReelrankError(f"The lists of all users go to a file ending in .{', .'.join(saving.FORMS)}.")
        lists = [
            given for given in (filters.get("only"), filters.get("exclude")) if isinstance(given, str | Path)
        ]
        check_not_input(as_path(output), [*self.input_paths, *lists])
        with self._recommender() as recommender, output_file(as_path(output)) as aside:
            allowed = _allowed(recommender, filters)
            return recommender.everyone(
                aside, form, allowed, recommender.manner([], strategy, as_length(n), novelty)
            )


def _allowed(recommender: Recommender, filters: Filters) -> Flags:
    from reelrank.recommend.requests import Limits

    if unknown := filters.keys() - Filters.__optional_keys__:
        raise TypeError(f"Unknown argument {min(unknown)!r}.")
    with ExitStack() as files:
        only, exclude = (_movies(filters.get(role), files) for role in ("only", "exclude"))
        kind, tags = as_filter(filters.get("genre"), filters.get("year")), _listed(filters.get("tag"))
        return recommender.requests.allowed(
            Limits(kind, tuple(tags), bool(filters.get("unrated")), only, exclude)
        )


def _movies(given: Any, files: ExitStack) -> Movies | None:
    if isinstance(given, str | os.PathLike) or hasattr(given, "columns"):
        return files.enter_context(_as_input(given, "movies"))
    return None if given is None else _listed(given)


@contextmanager
def _as_input(given: FileOrFrame, stem: str) -> Iterator[InputFile]:
    from reelrank.sources.personal import small_file

    with as_file(given, stem) as place:
        yield small_file(as_path(place), "" if place is given else "the data frame")


def _listed(given: Any) -> list[Any]:
    return (
        []
        if given is None
        else list(given)
        if isinstance(given, Iterable) and not isinstance(given, str)
        else [given]
    )


def _names(sources: Sequence[FileOrFrame]) -> list[str]:
    """Of the files or, as every Letterboxd export has a ratings.csv, of their folders. Failing that, numbers."""
    paths = [Path(one) if isinstance(one, str | os.PathLike) else Path() for one in sources]
    choices = [path.stem for path in paths], [path.parent.name for path in paths]
    numbers = [f"person {number + 1}" for number in range(len(paths))]
    return next((names for names in choices if len(set(names) - {""}) == len(paths)), numbers)
