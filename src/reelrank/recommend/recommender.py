"""Lists for real people, from models built on every rating."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from reelrank.errors import ReelrankError
from reelrank.listings import Listing, find_listing
from reelrank.progress import log, progress_bar
from reelrank.rank.footprint import require_memory
from reelrank.rank.strategies import Strategies
from reelrank.recommend.filters import MovieFilter
from reelrank.recommend.people import People
from reelrank.retrieve.arrays import Flags, to_array
from reelrank.retrieve.histories import Histories
from reelrank.retrieve.history import History
from reelrank.retrieve.strategy import Strategy
from reelrank.sql_files import read_parquet
from reelrank.workspace import runner
from reelrank.workspace.saving import save_rows
from reelrank.workspace.scope import Scope
from reelrank.workspace.store import Store


class Recommender:
    """Its rankers learn from an earlier cut of the ratings, to predict later likes."""

    def __init__(self, store: Store) -> None:
        if "tags" not in store or "links" not in store:
            raise ReelrankError(
                f"{store.root} has no data to recommend from yet. Run `reelrank benchmark` first."
            )
        # What an earlier version built for serving may not suit this one. Benchmark results stay as they are.
        store.drop(name for name in store.stale() if name.startswith("all_") or name == "title_keys")
        self.store, self._history = store, History(Scope(store))
        self._strategies = Strategies(self._history, inner_cut=True)
        self.people = People(self._history)

    def recommend(self, person: Histories, strategy: str, n: int, wanted: MovieFilter) -> pl.DataFrame:
        person = replace(person, allowed=person.allowed & self._allowed(wanted))
        chosen = self._strategy(strategy)
        if not person.like_counts[0]:
            like, top = self._history.like_threshold, self._history.scale_top
            log.warning(
                "None of these ratings is a like (%g of %g or more), so there is little to go on.", like, top
            )
        elif not chosen.serves(person)[0]:
            log.info("%s has too little to go on, so a simpler strategy made this list.", strategy)
        return self._rows(chosen, person, n).drop("user_id")

    def similar(self, title: str, n: int, wanted: MovieFilter) -> pl.DataFrame:
        """A movie's neighbours are S3's list for someone who likes only that movie."""
        person = replace(self.people.who_likes([title]), allowed=self._allowed(wanted))
        strategy = self._strategy("item_cf")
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

    def recommend_all(self, target: Path, form: str, strategy: str, n: int, wanted: MovieFilter) -> int:
        """Write every user's list, holding one block of users at a time. Returns the number of users."""
        chosen, allowed = self._strategy(strategy), self._allowed(wanted)
        users = pl.concat(part.select("user_id").unique().collect() for part in self._history.parts())[
            "user_id"
        ]
        label = {"data": pl.lit("synthetic")} if self.store.manifest.synthetic else {}
        with tempfile.TemporaryDirectory(prefix=".reelrank-", dir=target.parent) as folder:
            with progress_bar("recommending", len(users), " users") as advance:
                for number, batch in enumerate(self._history.batches(users, depth=self._length(n))):
                    rows = self._rows(chosen, replace(batch, allowed=allowed), n).with_columns(**label)
                    rows.write_parquet(Path(folder) / f"{number:09d}.parquet", compression="lz4")
                    advance(len(batch))
            with runner.connect(self.store) as con:
                files = read_parquet(Path(folder), "*.parquet")
                save_rows(con.sql(f"from {files}"), form, target)
        return len(users)

    def _strategy(self, name: str) -> Strategy:
        listing = find_listing(name)
        if listing.needs_genres and self._history.movies["genres"].is_null().all():
            raise ReelrankError(f"Cannot use {listing.name}: the data has no genres.")
        self.store.before_next_step = lambda: self._prepare(listing)
        try:
            return self._strategies[listing.name]
        finally:
            self.store.before_next_step = None

    def _prepare(self, listing: Listing) -> None:
        require_memory(self.store, [listing])
        log.info("Building %s on all ratings. Later calls reuse it.", listing.name)

    def _allowed(self, wanted: MovieFilter) -> Flags:
        allowed: Flags = self._history.rated & to_array(wanted.passes(self._history.movies), np.bool_)
        if not allowed.any():
            raise ReelrankError("No rated movie passes these filters.")
        return allowed

    def _length(self, n: int) -> int:
        return min(n, len(self._history.movies))

    def _rows(self, strategy: Strategy, batch: Histories, n: int) -> pl.DataFrame:
        entries = strategy.top(batch, self._length(n)).frame()
        rows, movies = to_array(entries["row"], np.int32), to_array(entries["movie"], np.int32)
        reasons = strategy.reasons(batch, self._length(n), rows, movies)
        details = self._history.movies.select("title", "year", "genres")[movies]
        entries = self._history.with_ids(batch, entries).hstack([*details, reasons])
        return entries.select("user_id", "rank", "movie_id", "title", "score", "year", "genres", "reason")
