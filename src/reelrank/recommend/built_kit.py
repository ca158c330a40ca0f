"""The kit of a workspace, or of a fit in progress: each piece is built when it is first needed."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import polars as pl

from reelrank import defaults
from reelrank.data.cut import uncut
from reelrank.data.inputs import define_inputs, describe_inputs, reading_notices
from reelrank.data.log import Log, announced_log, unfiltered_log
from reelrank.errors import ReelrankError, UnsuitedError
from reelrank.evaluate.entrants import Entrant, as_tuned, from_text, from_value, names_a_file
from reelrank.evaluate.memory import Demanding, require_memory, require_memory_to_read
from reelrank.evaluate.results import require_leaderboard
from reelrank.models.fitted import Fitted, popular
from reelrank.models.from_model import Model
from reelrank.models.rating_predictor import PredictedRatings, RatingPredictor
from reelrank.models.strategy import Strategy
from reelrank.models.trending import Trending
from reelrank.progress import log
from reelrank.recommend.affinity import SharedLikers
from reelrank.recommend.reasons import Reasons
from reelrank.recommend.tags import Tags
from reelrank.recommend.titles.keys import title_keys
from reelrank.recommend.users import DatasetUsers
from reelrank.settings import Settings
from reelrank.sources.locate import Source
from reelrank.values import with_shared
from reelrank.versions import version
from reelrank.workspace.cache import Cache, Stored
from reelrank.workspace.manifest import Run
from reelrank.workspace.tables import Tables

Choice = str | Strategy | Model


class BuiltKit:
    """It has a log's files and a run's settings, but no split, filter or ablation."""

    def __init__(self, ratings: Log, links: Stored, settings: Mapping[str, Any], synthetic: bool) -> None:
        self._log, self._links, self.synthetic = ratings, links, synthetic
        self.ratings, self._settings = uncut(ratings), {**settings, "left_out": None}
        self.catalogue = self.ratings.catalogue
        self.has_text_users = self.ratings.tables.scan("train").collect_schema()["user_id"] == pl.String
        self._fitted: dict[object, tuple[Entrant, Fitted]] = {}

    def strategy(self, choice: Choice | None) -> tuple[str, Fitted]:
        entrant, fitted = self.entered(defaults.STRATEGY if choice is None else choice)
        return entrant.name, fitted

    def entered(self, choice: Choice) -> tuple[Entrant, Fitted]:
        key = choice if isinstance(choice, str) else id(choice)
        if key not in self._fitted:
            entrant = _entrant(choice, self._settings)
            try:
                with self._building(entrant.name, entrant.strategy):
                    if reason := entrant.strategy.unsuited(self.ratings):
                        raise UnsuitedError(reason)
                    self._fitted[key] = entrant, self.ratings.fitted(entrant.strategy)
            except UnsuitedError as error:
                raise ReelrankError(f"Cannot use {entrant.name}: {error}. Try another --strategy.") from error
        return self._fitted[key]

    @cached_property
    def chart(self) -> Fitted:
        if Trending().unsuited(self.ratings):
            return popular(self.catalogue)
        with self._building("the current chart", Trending()):
            return self.ratings.fitted(Trending())

    @cached_property
    def predictor(self) -> PredictedRatings | None:
        """None if all ratings are the same."""
        if self.lowest_rating == self._range[1]:
            return None
        predictor = with_shared(RatingPredictor(), self._settings)
        with self._building("the rating predictor", predictor):
            return self.ratings.fitted(predictor)

    @cached_property
    def reasons(self) -> Reasons:
        with self._building("the evidence for reasons", SharedLikers()):
            return Reasons.of(self.ratings)

    @property
    def lowest_rating(self) -> float:
        return self._range[0]

    @cached_property
    def users(self) -> DatasetUsers:
        return DatasetUsers(self.ratings)

    @cached_property
    def tags(self) -> Tags:
        return Tags.of(self.ratings)

    @cached_property
    def links(self) -> pl.DataFrame:
        return self._links.read()

    @cached_property
    def title_keys(self) -> pl.DataFrame:
        about, recipe = title_keys.__doc__ or "", version(title_keys.__module__)
        return self.ratings.write_table(
            "title_keys", about, recipe, map(title_keys, [self.catalogue.movies])
        ).read()

    @cached_property
    def _range(self) -> tuple[float, float]:
        totals = self._log.tables.scan("movie_totals").select(
            pl.min("lowest_rating"), pl.max("highest_rating")
        )
        return totals.collect().row(0)

    @contextmanager
    def _building(self, name: str, model: Demanding) -> Iterator[None]:
        def prepare() -> None:
            require_memory(self._log, [model])
            log.info("Building %s on all ratings.", name)

        self._log.tables.cache.before_next_step = prepare
        try:
            yield
        finally:
            self._log.tables.cache.before_next_step = None


def kit_of_run(run: Run, tables: Tables) -> BuiltKit:
    require_leaderboard(run)
    return BuiltKit(unfiltered_log(tables), tables.stored("links"), run.settings, run.synthetic)


def kit_of_data(source: Source, settings: Settings, cache: Cache, choice: Choice) -> BuiltKit:
    """A mistake in the `choice` of strategy, or too small a budget for it, is refused before the data is read."""
    require_memory_to_read(cache.budget, source, [_entrant(choice, settings.as_dict()).strategy])
    tables = Tables(cache, settings.variables | {"core": 0, "likes_only": False})
    ratings = announced_log(define_inputs(tables, source, describe_inputs(source, []), settings.reading))
    for notice in reading_notices(tables, "tags", "links"):
        log.warning("%s", notice)
    return BuiltKit(ratings, tables.stored("links"), settings.as_dict(), source.synthetic)


def _entrant(choice: Choice, settings: Mapping[str, Any]) -> Entrant:
    """A built-in strategy that the run entered with settings of its own also goes by its name there."""
    if not isinstance(choice, str):
        return from_value(choice)
    variants = (text for text in settings["strategies"] if "=" in text and not names_a_file(text))
    given = next((text for text in variants if from_text(text, {}).name == choice), choice)
    return as_tuned(from_text(given, settings), settings)
