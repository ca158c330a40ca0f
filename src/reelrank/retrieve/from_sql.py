"""A researcher's SQL file as a strategy."""

import re

import duckdb
import numpy as np
import polars as pl

from reelrank.errors import ReelrankError
from reelrank.retrieve.arrays import Flags, Ints, collect, to_array
from reelrank.retrieve.histories import Histories
from reelrank.retrieve.history import row_numbers
from reelrank.retrieve.lists import Lists, best_of_dense, best_of_pairs, empty_heaps
from reelrank.retrieve.neighbours import build_neighbours
from reelrank.retrieve.strategy import Strategy
from reelrank.sql_files import identifier
from reelrank.workspace import runner

# Nothing here holds a held-out rating, so a query cannot leak by accident.
VISIBLE = (
    *("train", "train_tags", "movies", "movie_genres", "rating_scale"),
    *("movie_stats", "movie_neighbours", "user_stats", "user_genre_affinity", "user_taste"),
)
_ROWS_AT_ONCE = 500_000


class SqlStrategy(Strategy):
    """The query gives movie_id and score, with user_id unless the scores are the same for everyone."""

    def __init__(self, name: str, text: str, fallback: Strategy) -> None:
        history, words = fallback.history, set(re.findall(r"\w+", text.lower()))
        if "movie_neighbours" in words:
            build_neighbours(history)
        self._bindings = {table: [history.scope.table(table)] for table in VISIBLE if table in words}
        super().__init__(history, fallback, [stored for (stored,) in self._bindings.values()])
        self._name, self._text, self._code = name, text, re.sub(r"--.*", "", text.lower())
        self._shared_scores: np.ndarray[tuple[int], np.dtype[np.float32]] | None = None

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
                raise ReelrankError(f"{self._name}: {cause} A strategy can read: {tables}.") from error
            except duckdb.Error as error:
                raise ReelrankError(f"{self._name}: {error}") from error
        if self._shared_scores is not None:
            scores = np.broadcast_to(self._shared_scores, (len(batch), len(batch.allowed)))
            columns = np.arange(len(batch.allowed), dtype=np.int32)
            best_of_dense(0, len(batch), batch.starts, batch.movies, batch.allowed, scores, columns, heaps)
        return Lists.from_heaps(heaps)

    def explain(self, batch: Histories, rows: Ints, movies: Ints) -> pl.Series:
        return pl.Series([f"ranked by {self._name}"] * len(rows))

    def _run(self, batch: Histories, heaps: Ints) -> None:
        history = self.history
        with runner.connect(history.store, history.store.scratch / "spill") as con:
            runner.bind(con, history.store, self._bindings)
            con.register("users", batch.user_ids.to_frame("user_id").to_arrow())
            con.register("history", history.ratings_of(batch, batch.user_ids).to_arrow())
            result = self._select(con)
            keys = "user_id, movie_id" if "user_id" in result.columns else "movie_id"
            best = result.filter("not isnan(score::float)").aggregate(f"{keys}, max(score::float) as score")
            for chunk in best.to_arrow_reader(_ROWS_AT_ONCE):
                rows = (
                    pl.DataFrame(chunk)
                    .lazy()
                    .cast({"movie_id": history.movies["movie_id"].dtype}, strict=False)
                )
                if "user_id" in keys:
                    self._offer(batch, history.numbered(rows), heaps)
                else:
                    self._share(collect(history.numbered(rows)))

    def _select(self, con: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyRelation:
        if [statement.type.name for statement in con.extract_statements(self._text)] != ["SELECT"]:
            raise ReelrankError(f"{self._name}: the file must hold exactly one SELECT.")
        result = con.sql(self._text)
        result = result.project(
            ", ".join(f"#{i} as {identifier(name.lower())}" for i, name in enumerate(result.columns, 1))
        )
        if not {"movie_id", "score"} <= set(result.columns):
            raise ReelrankError(
                f"{self._name}: the query must give movie_id and score, not {result.columns}."
            )
        if "user_id" not in result.columns and re.search(
            r"(\bfrom|\bjoin|,)\s*(history|users)\b", self._code
        ):
            raise ReelrankError(
                f"{self._name}: `history` and `users` hold one block of users. "
                "Give user_id too, or take scores that are the same for everyone from `train`."
            )
        if "user_id" not in result.columns and len(result.select("movie_id").distinct()) < len(result):
            raise ReelrankError(
                f"{self._name}: the query scores some movies twice. Is its user column called user_id?"
            )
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

    def _share(self, rows: pl.DataFrame) -> None:
        if self._shared_scores is None:
            self._shared_scores = np.full(len(self.history.movies), -np.inf, np.float32)
        self._shared_scores[rows["movie"].to_numpy()] = rows["score"].to_numpy()
