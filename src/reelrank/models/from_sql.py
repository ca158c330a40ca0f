"""A researcher's SQL file as a strategy."""

import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import duckdb
import numpy as np
import polars as pl

from reelrank.data.arrays import Flags, Floats, Ints, collect, to_array
from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories, row_numbers
from reelrank.errors import ReelrankError
from reelrank.models.fitted import Fitted
from reelrank.models.genre import RecentGenre
from reelrank.models.lists import Lists, best_of_dense, best_of_pairs, empty_heaps
from reelrank.models.neighbours import Neighbours
from reelrank.models.strategy import Strategy
from reelrank.sql_files import identifier, tables_read
from reelrank.workspace.cache import Stored
from reelrank.workspace.connection import connect

# Nothing here holds a held-out rating, so a query cannot leak by accident.
VISIBLE = (
    *("train", "train_tags", "movies", "movie_genres", "rating_scale"),
    *("movie_stats", "movie_neighbours", "user_stats", "user_genre_affinity", "user_taste"),
)
_ROWS_AT_ONCE = 500_000


@dataclass(frozen=True)
class FromSql(Strategy):
    """The query gives movie_id and score, with user_id unless the scores are the same for everyone."""

    text: str
    nearest: Neighbours = Neighbours()
    taste: RecentGenre = RecentGenre()
    # A query may read any file. Holding an object that nothing vouches for, it is never taken from the cache.
    _outside: object = field(default_factory=object, repr=False)

    def fit(self, train: Dataset) -> Fitted:
        words = set(re.findall(r"\w+", self.text.lower()))
        tables = train.tables.child("stats", half_life_days=self.taste.half_life_days)
        tables.define(movie_neighbours=lambda: self.nearest.table(train))
        return SqlScores(
            self.text, {name: tables.stored(name) for name in VISIBLE if name in words}, reads_files=True
        )


class SqlScores(Fitted):
    """Its tables are those of a workspace or, from a model folder, frames. Then it can read no file."""

    def __init__(
        self, text: str, tables: Mapping[str, Stored | pl.DataFrame], shared_scores: Floats | None = None,
        reads_files: bool = False,
    ) -> None:  # fmt: skip
        self._text, self._shared_scores, self._reads_files = text, shared_scores, reads_files
        self._tables = {
            name: table.to_arrow() if isinstance(table, pl.DataFrame) else table
            for name, table in tables.items()
        }

    @property
    def user_tables(self) -> list[str]:
        """Those that it still needs, and that tell of single users."""
        return [name for name in self._needed if name.startswith(("train", "user_"))]

    def saved(self) -> dict[str, Any]:
        tables = {name: self._tables[name].scan() for name in self._needed}
        return {"text": self._text, "tables": tables, "shared_scores": self._shared_scores}

    @property
    def _needed(self) -> list[str]:
        return [
            name for name in tables_read(self._text) if name in self._tables and self._shared_scores is None
        ]

    def serves(self, batch: Histories) -> Flags:
        return np.ones(len(batch), np.bool_)

    def rank(self, batch: Histories, n: int) -> Lists:
        heaps = empty_heaps(len(batch), n)
        if self._shared_scores is None:
            try:
                self._run(batch, heaps)
            except duckdb.CatalogException as error:
                tables = ", ".join(["history", "users", *VISIBLE])
                cause = str(error).splitlines()[0]
                raise ReelrankError(f"{cause} A strategy can read: {tables}.") from error
            except duckdb.Error as error:
                raise ReelrankError(str(error)) from error
        if self._shared_scores is not None:
            scores = np.broadcast_to(self._shared_scores, (len(batch), len(batch.allowed)))
            columns = np.arange(len(batch.allowed), dtype=np.int32)
            best_of_dense(0, len(batch), batch.starts, batch.movies, batch.allowed, scores, columns, heaps)
        return Lists.from_heaps(heaps)

    def _run(self, batch: Histories, heaps: Ints) -> None:
        catalogue = batch.catalogue
        with (
            tempfile.TemporaryDirectory(prefix="reelrank-") as spill,
            connect(catalogue.budget, spill) as con,
        ):
            for name, table in self._tables.items():
                if isinstance(table, Stored):
                    con.execute(f"create view {name} as {table.select()}")
                else:
                    con.register(name, table)
            if not self._reads_files:
                con.execute("set enable_external_access = false")
            con.register("users", batch.user_ids.to_frame("user_id").to_arrow())
            con.register("history", batch.frame().to_arrow())
            result = self._select(con)
            keys = "user_id, movie_id" if "user_id" in result.columns else "movie_id"
            best = result.filter("not isnan(score::float)").aggregate(f"{keys}, max(score::float) as score")
            for chunk in best.to_arrow_reader(_ROWS_AT_ONCE):
                rows = (
                    pl.DataFrame(chunk)
                    .lazy()
                    .cast({"movie_id": catalogue.movies["movie_id"].dtype}, strict=False)
                )
                if "user_id" in keys:
                    self._offer(batch, catalogue.numbered(rows), heaps)
                else:
                    self._share(batch, collect(catalogue.numbered(rows)))

    def _select(self, con: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyRelation:
        if [statement.type.name for statement in con.extract_statements(self._text)] != ["SELECT"]:
            raise ReelrankError("the file must hold exactly one SELECT.")
        result = con.sql(self._text)
        result = result.project(
            ", ".join(f"#{i} as {identifier(name.lower())}" for i, name in enumerate(result.columns, 1))
        )
        if not {"movie_id", "score"} <= set(result.columns):
            raise ReelrankError(f"the query must give movie_id and score, not {result.columns}.")
        if "user_id" not in result.columns and {"history", "users"} & set(tables_read(self._text)):
            raise ReelrankError(
                "`history` and `users` hold one block of users. "
                "Give user_id too, or take scores that are the same for everyone from `train`."
            )
        if "user_id" not in result.columns and len(result.select("movie_id").distinct()) < len(result):
            raise ReelrankError("the query scores some movies twice. Is its user column called user_id?")
        return result

    def _offer(self, batch: Histories, rows: pl.LazyFrame, heaps: Ints) -> None:
        seen = pl.LazyFrame({"row": batch.rows, "movie": batch.movies})
        pairs = collect(
            rows.cast({"user_id": batch.user_ids.dtype}, strict=False)
            .join(row_numbers(batch.user_ids), on="user_id")
            .join(seen, on=["row", "movie"], how="anti")
            .filter(pl.lit(pl.Series(batch.allowed)).gather("movie"))
        )
        scores = to_array(pairs["score"], np.float32)
        best_of_pairs(to_array(pairs["row"], np.int32), to_array(pairs["movie"], np.int32), scores, heaps)

    def _share(self, batch: Histories, rows: pl.DataFrame) -> None:
        if self._shared_scores is None:
            self._shared_scores = np.full(len(batch.allowed), -np.inf, np.float32)
        self._shared_scores[rows["movie"].to_numpy()] = rows["score"].to_numpy()
