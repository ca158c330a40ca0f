"""Lists for real people, from models built on every rating."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from reelrank.data.arrays import Flags, Floats, Ints, offsets
from reelrank.data.histories import Histories
from reelrank.data.mapping import shed_pages
from reelrank.errors import ReelrankError
from reelrank.models.fitted import Chart, Fitted
from reelrank.models.lists import Lists
from reelrank.progress import log, progress_bar
from reelrank.recommend import groups
from reelrank.recommend.choosing import choose, choose_for, unwatched
from reelrank.recommend.people import Person, as_batch
from reelrank.recommend.requests import Requests
from reelrank.sql_files import read_parquet
from reelrank.values import checked
from reelrank.workspace.connection import connect
from reelrank.workspace.saving import save_rows

if TYPE_CHECKING:
    from reelrank.recommend.built_kit import Choice
    from reelrank.recommend.kit import AnyKit


@dataclass(frozen=True)
class Manner:
    """How a list is made. People who want theirs in the same manner can share a batch."""

    fitted: Fitted
    n: int
    novelty: float | None


class Recommender:
    def __init__(self, kit: AnyKit) -> None:
        self.kit, self.catalogue, self.requests = kit, kit.catalogue, Requests(kit)
        self.details = kit.catalogue.movies.select("movie_id", "title", "year", "genres")

    def manner(
        self, people: Sequence[Person], strategy: Choice | None, n: int, novelty: float | None
    ) -> Manner:
        """It says what these people should know about their list."""
        checked("novelty", 0 if novelty is None else novelty, float, 0, 1)
        n, (name, fitted) = min(n, len(self.details)), self.kit.strategy(strategy)
        if novelty and not hasattr(fitted, "novelty"):
            raise ReelrankError(f"Only the flagship can trade familiar for novel, not {name}.")
        if people and not any(len(person.movies) for person in people):
            return Manner(self.kit.chart, n, None)
        like, top = self.catalogue.like_threshold, self.catalogue.scale_top
        for person in people:
            if not (person.ratings >= like).any():
                log.warning(
                    "None of these ratings is a like (%g of %g or more), so there is little to go on.",
                    like,
                    top,
                )
            elif not fitted.knows_content and not fitted.serves(self._batch([person], None))[0]:
                log.info("%s has too little to go on, so a simpler strategy made this list.", name)
        return Manner(fitted, n, novelty)

    def each(self, people: Sequence[Person], allowed: Sequence[Flags], manner: Manner) -> list[pl.DataFrame]:
        """A list for each person, of their own allowed movies. It is the same whoever else is in the batch."""
        batch, masks = (
            self._batch(people, manner.novelty),
            list(map(unwatched, allowed, people, strict=True)),
        )
        lists = choose_for(self.kit, manner.fitted, batch, people, masks, manner.n)
        rows, entries = self._entries(manner.fitted, batch, lists, people)
        starts = offsets(rows, len(people)).tolist()
        shed_pages()
        return [entries.slice(first, last - first) for first, last in pairwise(starts)]

    def together(self, people: Sequence[Person], allowed: Flags, manner: Manner) -> pl.DataFrame:
        """One list, of movies that none of them has seen. Its predicted rating is the lowest of theirs."""
        batch, fitted = self._batch(people, manner.novelty), manner.fitted
        seen = Person(watched=np.concatenate([batch.movies, *(person.watched for person in people)]))

        def orders(open_to: Flags, n: int) -> Lists:
            return choose_for(self.kit, fitted, batch, people, [open_to] * len(people), min(n, len(allowed)))

        best = orders(unwatched(allowed, seen), max(groups.SHORTLIST, manner.n))
        listed = groups.shortlist(best, len(allowed))
        movies, scores = groups.compromise(orders(listed, max(int(listed.sum()), 1)), manner.n)
        same = Lists(np.tile(movies, (len(people), 1)), np.tile(scores, (len(people), 1)), best.own)
        rows, entries = self._entries(fitted, batch, same, people)
        is_own = entries["reason"] != self.kit.reasons.plain(np.tile(movies, len(people)))
        whose = pl.format("{}: {}", pl.Series([person.name for person in people]).gather(rows), "reason")
        reasons = pl.col("own").drop_nulls().str.join("; ").replace("", None).fill_null(pl.first("reason"))
        return (
            entries.with_columns(own=pl.when(is_own).then(whose))
            .group_by("rank", maintain_order=True)
            .agg(
                pl.exclude("reason", "own", "predicted_rating").first(),
                reasons.alias("reason"),
                pl.min("predicted_rating"),
            )
        )

    def everyone(self, target: Path, form: str, allowed: Flags, manner: Manner) -> int:
        """Write every user's list, holding one block of users at a time. Returns the number of users."""
        if (users := self.kit.users) is None:
            raise ReelrankError("This model was fitted without histories, so it knows no user.")
        fitted, label = manner.fitted, {"data": pl.lit("synthetic")} if self.kit.synthetic else {}
        _ = self.kit.reasons, self.kit.predictor  # built before the bar starts
        with tempfile.TemporaryDirectory(prefix=".reelrank-", dir=target.parent) as folder:
            with progress_bar("recommending", len(users.ids), " users") as advance:
                for number, block in enumerate(users.batches(fitted.bytes_per_user(len(allowed), manner.n))):
                    batch = replace(block, novelty=manner.novelty)
                    rows, entries = self._entries(
                        fitted, batch, choose(self.kit, fitted, batch, allowed[None], manner.n)
                    )
                    entries = entries.select(batch.user_ids.gather(rows).alias("user_id"), pl.all(), **label)
                    entries.write_parquet(Path(folder) / f"{number:09d}.parquet", compression="lz4")
                    advance(len(batch))
            with connect(self.catalogue.budget) as con:
                save_rows(con.sql(f"from {read_parquet(Path(folder), '*.parquet')}"), form, target)
        return len(users.ids)

    def search(self, text: str, n: int) -> pl.DataFrame:
        movies = self.requests.ids.places(self.requests.titles.search(str(text), n))
        return self.details[movies].hstack([self.catalogue.movies["rating_count"].gather(movies)])

    def _batch(self, people: Sequence[Person], novelty: float | None) -> Histories:
        return replace(as_batch(self.catalogue, people, self.kit.has_text_users), novelty=novelty)

    def _entries(
        self, fitted: Fitted, batch: Histories, lists: Lists, people: Sequence[Person] = ()
    ) -> tuple[Ints, pl.DataFrame]:
        """Each entry's row in the batch, and all that is shown of it."""
        rows, places = np.nonzero(lists.movies >= 0)
        movies, predictor = lists.movies[rows, places], self.kit.predictor
        why = self.kit.reasons
        reasons = why.plain(movies) if isinstance(fitted, Chart) else why.personal(batch, rows, movies)
        if any(len(person.disliked) for person in people):
            lowest, now = self.kit.lowest_rating, self.catalogue.end_second
            batch = self._batch([person.with_dislikes_as(lowest, now) for person in people], None)
        stars = (
            predictor.ratings(batch, rows, movies).clip(self.kit.lowest_rating)
            if predictor
            else [None] * len(rows)
        )
        predicted = pl.Series("predicted_rating", stars, pl.Float64)
        return rows, self.shown(movies, places + 1, lists.scores[rows, places], reasons).hstack([predicted])

    def shown(self, movies: Ints, ranks: Ints, scores: Floats, reasons: pl.Series) -> pl.DataFrame:
        movie_id, title, year, genres = self.details[movies]
        rank, score = pl.Series("rank", ranks.astype(np.int32)), pl.Series("score", scores.astype(np.float64))
        return pl.DataFrame([rank, movie_id, title, score, year, genres, reasons])
