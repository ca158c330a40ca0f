"""Train rows as models see them: movies numbered, users in batches, and a cache for what is learned from them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
import polars as pl

from reelrank.data.arrays import Arrays
from reelrank.data.catalogue import Catalogue
from reelrank.data.histories import Histories
from reelrank.data.mapping import mapped
from reelrank.data.profiles import Profile, Profiles
from reelrank.errors import ReelrankError
from reelrank.workspace import layout
from reelrank.workspace.budget import return_freed_memory
from reelrank.workspace.cache import Stored
from reelrank.workspace.keys import is_repeatable
from reelrank.workspace.relations import UserRange
from reelrank.workspace.tables import Tables, user_ranges

if TYPE_CHECKING:
    from reelrank.data.validation import Validation

_WHAT_IT_IS = ("train", "movie_stats", "user_stats", "movies", "movie_genres", "rating_scale")


class Fittable[Made](Protocol):
    def fit(self, train: Dataset) -> Made: ...


class Learner(Protocol):
    """A value that turns a Dataset into arrays, or into the bytes of other files."""

    def learn(self, train: Dataset) -> Mapping[str, Any]: ...


class _Result(NamedTuple):
    made: Any
    validations: set[str]  # that it learned from
    seconds: dict[str, float]  # of the steps behind it
    value: object  # It stays alive, as its key may be its identity.


class Dataset:
    """`tables` has `train`, `train_tags`, the movies and the files of sql/stats/, and nothing that is held out."""

    def __init__(
        self,
        tables: Tables,
        is_dated: bool,
        validations: Callable[[], Iterator[Validation]],
        is_for_now: bool,
        is_inner: bool = False,
    ) -> None:
        self.tables, self.is_dated = tables.child("stats"), is_dated
        self.budget, self._cache = tables.cache.budget, tables.cache
        self.key = self._cache.key([self.tables[name].key for name in _WHAT_IT_IS], is_for_now)
        self._is_for_now, self._is_inner = is_for_now, is_inner
        self.is_for_trials = False  # Then no model is stored.
        self._made: dict[str, _Result] = {}
        self._for_learning: dict[str, Any] = {}
        self._validations: list[Validation] = []
        self._further = validations()  # cut only when asked for
        self._being_made: list[set[str]] = []  # for each value being made, the validations that it has used

    @cached_property
    def catalogue(self) -> Catalogue:
        movies = (
            self.tables.scan("movie_stats")
            .join(self.tables.scan("movies"), on="movie_id")
            .sort("movie_index")
        )
        scale = self.tables.read("rating_scale").row(0, named=True)
        return Catalogue(
            movies.collect().rechunk(),
            scale["like_threshold"],
            scale["scale_top"],
            self._is_for_now,
            self.budget,
        )

    @cached_property
    def has_genres(self) -> bool:
        return not self.tables.scan("movie_genres").head(1).collect().is_empty()

    # Its users

    @cached_property
    def _ranges(self) -> list[UserRange]:
        return user_ranges(self.tables.stored("user_ranges"))

    def parts(self) -> Iterator[pl.LazyFrame]:
        """The ratings, one range of users at a time."""
        train, user = self.tables.stored("train"), pl.col("user_id")
        for users in self._ranges:
            if train.entry.ranges == users.ranges:
                yield train.scan(users.number)
            else:
                rows = (
                    train.scan() if users.first is None else train.scan().filter(user >= pl.lit(users.first))
                )
                yield rows if users.beyond is None else rows.filter(user < pl.lit(users.beyond))

    def batches(self, user_ids: pl.Series, bytes_per_user: int = 1) -> Iterator[Histories]:
        """These users in order of id, in blocks small enough for the work on them to fit in memory."""
        size, user_ids = self.budget.block_users(bytes_per_user), user_ids.sort()
        starts = pl.Series([users.first for users in self._ranges[1:]], dtype=user_ids.dtype)
        edges = [0, *user_ids.search_sorted(starts, "left"), len(user_ids)]
        for part, first, last in zip(self.parts(), edges, edges[1:], strict=False):
            if last > first:
                users = Histories.of(self.catalogue, user_ids[first:last], part)
                blocks = -(-len(users) // size)
                for block in range(blocks):
                    yield users.slice(len(users) * block // blocks, len(users) * (block + 1) // blocks)

    def users(self, user_ids: Sequence[int | str] | None = None) -> Histories:
        """These users, or all who have ratings, in order of id and all at once."""
        rows, user = self.tables.scan("train"), pl.col("user_id")
        if user_ids is None:
            wanted = self.tables.scan("user_stats").select(user).collect().to_series()
        else:
            wanted = (
                pl.Series("user_id", user_ids).cast(rows.collect_schema()["user_id"], strict=False).unique()
            )
            if wanted.has_nulls():
                raise ReelrankError("Some of these are not user ids of this data.")
            rows = rows.filter(user.is_between(pl.lit(wanted.min()), pl.lit(wanted.max())))
        return Histories.of(self.catalogue, wanted.sort(), rows)

    def profile(self, name: str, **variables: Any) -> Profile:
        """A per-user table of sql/stats/."""
        self.tables.offer(name, self.tables.query(name, **variables))
        return Profile(self._profiles, name, variables)

    @cached_property
    def _profiles(self) -> Profiles:
        return Profiles(
            {name: self.tables.read(name) for name in ("movie_genres", "rating_scale")}, self.budget
        )

    # What is learned from it

    def validation(self) -> Validation:
        """The cut that rankers learn from."""
        return self.validations(1)[0]

    def validations(self, most: int | None = None) -> list[Validation]:
        """That cut, and any others that show more of what the lists are for."""
        while (most is None or len(self._validations) < most) and (cut := next(self._further, None)):
            self._validations.append(cut)
        self._note({cut.key for cut in self._validations[:most]})
        return self._validations[:most]

    def fitted[Made](self, model: Fittable[Made]) -> Made:
        """The model fitted on this, once however many strategies use it."""
        return self.once(model, lambda: model.fit(self))

    def once[Made](self, value: object, make: Callable[[], Made]) -> Made:
        key = self._cache.key(value)
        if key not in self._made:
            self._being_made.append(used := set[str]())
            try:
                with self._cache.bill() as seconds:
                    self._made[key] = _Result(make(), used, seconds, value)
            finally:
                self._being_made.pop()
        made, used, seconds, _ = self._made[key]
        self._note(used)
        self._cache.charge(seconds)
        result: Made = made
        return result

    def while_learning[Made](self, name: str, make: Callable[[], Made]) -> Made:
        """Something large that several models learn from. It stays until `finish_learning`."""
        if name not in self._for_learning:
            self._for_learning[name] = make()
        result: Made = self._for_learning[name]
        return result

    def finish_learning(self) -> None:
        self._for_learning.clear()
        return_freed_memory()

    def key_of(self, value: object) -> str:
        """The key of what a value has made from this: it covers any validation that it learned from."""
        return self._cache.key(value, self.key, sorted(self._made[self._cache.key(value)].validations))

    def learned(self, name: str, learner: Learner, is_bulky: bool = False) -> Arrays:
        """Its arrays: from the cache if they are there, and mapped, so that only what is used is read.

        Those that are bulky, and quick to make again, are not stored for an inner cut.
        """
        if self.is_for_trials or not is_repeatable(learner) or (is_bulky and self._is_inner):
            return dict(learner.learn(self))
        return self.cached(name, learner, lambda: learner.learn(self))

    def cached(self, name: str, recipe: object, learn: Callable[[], Mapping[str, Any]]) -> Arrays:
        """As `learned`, for a `recipe` that names all that `learn` uses besides this Dataset."""

        def build(stored: Stored) -> None:
            with self._cache.step(self.tables.label(name)) as step, self._cache.bill() as parts:
                output = step.output(stored)
                _save(learn(), output.folder)
                output.facts["parts"] = parts

        model = self._cache.stored(layout.MODELS, name, [recipe, self.key], build)
        self._cache.charge({model.key: model.entry.seconds} | model.entry.facts.get("parts", {}))
        return {path.stem: mapped(path) for path in model.paths if path.suffix == ".npy"}

    def write_table(self, name: str, about: str, recipe: object, parts: Iterable[pl.DataFrame]) -> Stored:
        """Show users something learned. `parts` is read only if the cache lacks the table."""
        table = self._cache.written(name, self.tables.label(name), [recipe, self.key], parts)
        return self.tables.show(name, table, about)

    def forget_models(self) -> None:
        """Between trials. What they learn from stays."""
        self._made.clear()
        return_freed_memory()

    def forget(self) -> None:
        """Let the fitted models leave memory."""
        self._made.clear()
        for validation in self._validations:
            self.forget_inner(validation)
        self.finish_learning()

    def forget_inner(self, validation: Validation) -> None:
        """The same for those of a validation cut, once it has taught what it can."""
        if validation.train is not self:
            validation.train.forget()

    def _note(self, validations: set[str]) -> None:
        for used in self._being_made:
            used |= validations


def _save(files: Mapping[str, Any], folder: Path) -> None:
    for name, content in files.items():
        if isinstance(content, bytes):
            (folder / name).write_bytes(content)
        else:
            np.save(folder / name, content, allow_pickle=False)
