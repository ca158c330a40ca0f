"""Lists for real people, from models built on every rating."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from reelrank.data.arrays import Flags, to_array
from reelrank.data.cut import uncut
from reelrank.data.histories import Histories
from reelrank.data.log import unfiltered_log
from reelrank.errors import ReelrankError, UnsuitedError
from reelrank.evaluate.entrants import Entrant, as_tuned, from_text, from_value, names_a_file
from reelrank.evaluate.memory import require_memory
from reelrank.evaluate.results import require_leaderboard
from reelrank.models.fitted import Fitted
from reelrank.models.from_model import Model
from reelrank.models.strategy import Strategy
from reelrank.progress import log, progress_bar
from reelrank.recommend.filters import MovieFilter
from reelrank.recommend.people import People
from reelrank.sql_files import read_parquet
from reelrank.values import checked
from reelrank.workspace.manifest import Run
from reelrank.workspace.saving import save_rows
from reelrank.workspace.tables import Tables

Choice = str | Strategy | Model


class Recommender:
    """It has a run's input files and settings, but no split, filter or ablation."""

    def __init__(self, run: Run, tables: Tables) -> None:
        require_leaderboard(run)
        self._run, self._cache = run, tables.cache
        self._log = unfiltered_log(tables)
        self._ratings = uncut(self._log)
        self._catalogue = self._ratings.catalogue
        self._fitted: dict[object, tuple[Entrant, Fitted]] = {}
        self._untuned_item_cf = from_text("item_cf", run.settings).strategy
        self.people = People(self._ratings, tables.stored("links"))

    def recommend(
        self, person: Histories, strategy: Choice, n: int, wanted: MovieFilter, novelty: float | None
    ) -> pl.DataFrame:
        person = replace(person, allowed=person.allowed & self._allowed(wanted), novelty=novelty)
        entrant, chosen = self._strategy(strategy, novelty)
        if not person.like_counts[0]:
            like, top = self._catalogue.like_threshold, self._catalogue.scale_top
            log.warning(
                "None of these ratings is a like (%g of %g or more), so there is little to go on.", like, top
            )
        elif not chosen.serves(person)[0]:
            log.info("%s has too little to go on, so a simpler strategy made this list.", entrant.name)
        return self._rows(chosen, person, n).drop("user_id")

    def similar(self, title: str, n: int, wanted: MovieFilter) -> pl.DataFrame:
        """A movie's neighbours are S3's list for someone who likes only that movie."""
        person = replace(self.people.who_likes([title]), allowed=self._allowed(wanted))
        strategy = self._strategy(self._untuned_item_cf)[1]
        is_neighbour = pl.col("rank") <= int(strategy.top(person, self._length(n)).own[0])
        reason = (
            pl.when(is_neighbour)
            .then(pl.lit("liked by the same people"))
            .otherwise(pl.lit("a stand-in: similar genres, or popular"))
        )
        return (
            self._rows(strategy, person, n)
            .drop("user_id")
            .with_columns(score=pl.when(is_neighbour).then("score").otherwise(0), reason=reason)
        )

    def recommend_all(
        self, target: Path, form: str, strategy: Choice, n: int, wanted: MovieFilter, novelty: float | None
    ) -> int:
        """Write every user's list, holding one block of users at a time. Returns the number of users."""
        chosen, allowed = self._strategy(strategy, novelty)[1], self._allowed(wanted)
        users = pl.concat(part.select("user_id").unique().collect() for part in self._ratings.parts())[
            "user_id"
        ]
        user_bytes = chosen.bytes_per_user(len(allowed), self._length(n))
        label = {"data": pl.lit("synthetic")} if self._run.synthetic else {}
        with tempfile.TemporaryDirectory(prefix=".reelrank-", dir=target.parent) as folder:
            with progress_bar("recommending", len(users), " users") as advance:
                for number, batch in enumerate(self._ratings.batches(users, user_bytes)):
                    rows = self._rows(
                        chosen, replace(batch, allowed=allowed, novelty=novelty), n
                    ).with_columns(**label)
                    rows.write_parquet(Path(folder) / f"{number:09d}.parquet", compression="lz4")
                    advance(len(batch))
            with self._cache.connect() as con:
                files = read_parquet(Path(folder), "*.parquet")
                save_rows(con.sql(f"from {files}"), form, target)
        return len(users)

    def _strategy(self, choice: Choice, novelty: float | None = None) -> tuple[Entrant, Fitted]:
        checked("novelty", 0 if novelty is None else novelty, float, 0, 1)
        key = choice if isinstance(choice, str) else id(choice)
        if key not in self._fitted:
            settings = self._run.settings | {"left_out": None}
            entrant = (
                as_tuned(from_text(self._as_given(choice), settings), settings)
                if isinstance(choice, str)
                else from_value(choice)
            )
            self._cache.before_next_step = lambda: self._prepare(entrant)
            try:
                if reason := entrant.strategy.unsuited(self._ratings):
                    raise UnsuitedError(reason)
                self._fitted[key] = entrant, self._ratings.fitted(entrant.strategy)
            except UnsuitedError as error:
                raise ReelrankError(f"Cannot use {entrant.name}: {error}. Try another --strategy.") from error
            finally:
                self._cache.before_next_step = None
        entrant, fitted = self._fitted[key]
        if novelty and not hasattr(fitted, "novelty"):
            raise ReelrankError(f"Only the flagship can trade familiar for novel, not {entrant.name}.")
        return entrant, fitted

    def _as_given(self, name: str) -> str:
        """A built-in strategy that the run entered with settings of its own also goes by its name there."""
        variants = (
            text for text in self._run.settings["strategies"] if "=" in text and not names_a_file(text)
        )
        return next((text for text in variants if from_text(text, {}).name == name), name)

    def _prepare(self, entrant: Entrant) -> None:
        require_memory(self._log, [entrant.strategy])
        log.info("Building %s on all ratings. Later calls reuse it.", entrant.name)

    def _allowed(self, wanted: MovieFilter) -> Flags:
        allowed: Flags = self._catalogue.rated & to_array(wanted.passes(self._catalogue.movies), np.bool_)
        if not allowed.any():
            raise ReelrankError("No rated movie passes these filters.")
        return allowed

    def _length(self, n: int) -> int:
        return min(n, len(self._catalogue.movies))

    def _rows(self, strategy: Fitted, batch: Histories, n: int) -> pl.DataFrame:
        entries = strategy.top(batch, self._length(n)).frame()
        rows, movies = to_array(entries["row"], np.int32), to_array(entries["movie"], np.int32)
        reasons = strategy.reasons(batch, self._length(n), rows, movies)
        details = self._catalogue.movies.select("title", "year", "genres")[movies]
        entries = batch.with_ids(entries).hstack([*details, reasons])
        return entries.select("user_id", "rank", "movie_id", "title", "score", "year", "genres", "reason")
