"""What rankers learn from: histories, and the likes that were held back from them."""

from typing import TYPE_CHECKING

import polars as pl

from reelrank.workspace.tables import Tables

if TYPE_CHECKING:
    from reelrank.data.dataset import Dataset


class Validation:
    """`train` holds the histories. If it `spares_eval_users`, it gives out nothing that was held back from them.

    If it `has_newcomers`, its users with truth stand for strangers who bring some ratings without dates.
    """

    def __init__(
        self, train: Dataset, cut: Tables, spares_eval_users: bool, has_newcomers: bool = False
    ) -> None:
        self.train, self.has_newcomers = train, has_newcomers
        self._folds, self._truth = cut.stored("user_folds"), cut.stored("truth")
        self._spares_eval_users = spares_eval_users
        self.key = cut.cache.key(
            train.key, self._folds.key, self._truth.key, spares_eval_users, has_newcomers
        )

    def users(self, limit: int, with_truth: bool) -> pl.DataFrame:
        """Up to `limit` warm users, in the order of their `draw`, which is random.

        If a cut leaves nobody warm, as it does when newcomers keep one like, those with the most likes stand in.
        """
        like_counts = self.train.tables.scan("user_stats").select("user_id", "like_count")
        users = (
            self._open_users().filter(pl.col("truth_size") >= int(with_truth)).join(like_counts, on="user_id")
        )
        has_most_likes = pl.col("like_count") == pl.col("like_count").max().clip(1)
        chosen = users.filter(pl.col("is_warm") | has_most_likes).sort("draw", "user_id").head(limit)
        return chosen.select("user_id", "draw", "like_count").collect()

    def users_with_truth(self, limit: int) -> pl.Series:
        """Warm or cold, as a benchmark scores them."""
        users = self._open_users().filter(pl.col("truth_size") > 0).sort("draw", "user_id").head(limit)
        return users.collect()["user_id"]

    def truth(self, user_ids: pl.Series) -> pl.DataFrame:
        users = self._open_users().filter(pl.col("user_id").is_in(user_ids.implode()))
        return self._truth.scan().join(users, on="user_id", how="semi").collect()

    def _open_users(self) -> pl.LazyFrame:
        return self._folds.scan().filter((pl.col("fold") == "fit") | (not self._spares_eval_users))
