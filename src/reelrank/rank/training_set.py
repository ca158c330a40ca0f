"""Training examples for rankers: which users they come from, their labels, and who is held out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from reelrank.data.arrays import Floats, collect, scramble
from reelrank.data.histories import Histories, row_numbers
from reelrank.data.validation import Validation
from reelrank.errors import UnsuitedError
from reelrank.progress import progress_bar
from reelrank.rank.two_stage import Describer
from reelrank.values import Value, setting

FEWEST_USERS = 5  # With fewer, the hold-out is one user or none.
_SPREAD, _FEWEST_WHEN_THINNED = 4, 100


@dataclass(frozen=True)
class Sampling(Value):
    users: int = setting(8000, FEWEST_USERS, shared="ranker_users")
    holdout_share: float = setting(0.15, 0.01, 0.5, shared="holdout_share")

    def holds_out(self, user: str, before: int = 0) -> pl.Expr:
        """Users at even steps, counting only those who gave examples, of whom there were so many `before` these."""
        place, share = before + pl.col(user).rle_id().cast(pl.Int64), self.holdout_share
        return (place * share).ceil() < ((place + 1) * share).ceil()


@dataclass
class Side:
    """Feature rows in blocks, with their labels."""

    blocks: list[Floats] = field(default_factory=list)
    label_blocks: list[Floats] = field(default_factory=list)

    def add(self, rows: pl.DataFrame, features: list[str]) -> None:
        if len(rows):
            self.blocks.append(np.ascontiguousarray(rows.select(features).to_numpy(), np.float32))
            self.label_blocks.append(rows["label"].to_numpy().astype(np.float32))

    @property
    def labels(self) -> Floats:
        return np.concatenate(self.label_blocks)


@dataclass
class Examples:
    features: list[str]
    fit: Side = field(default_factory=Side)
    holdout: Side = field(default_factory=Side)


class TrainingSet:
    def __init__(self, validation: Validation, sampling: Sampling, with_truth: bool) -> None:
        self._validation, self._sampling = validation, sampling
        self.users = validation.users(sampling.users, with_truth)
        self._who = "warm users" + " with a held-back like" * with_truth
        self._share = 1.0  # of the examples, which are kept

    def thin(self, most: int, negatives: int, pool_size: int) -> None:
        """Aim at so many examples, where each like is a positive: an even draw from a few times as many."""
        likes = self.users["like_count"]
        totals = (likes + (negatives * likes).clip(upper_bound=pool_size)).cum_sum()
        self.users = self.users.head(max(int((totals <= _SPREAD * most).sum()), _FEWEST_WHEN_THINNED))
        self._share = min(most / int(totals.head(len(self.users)).to_numpy().max(initial=1)), 1)

    def examples(self, describer: Describer, rows_of: Callable[[Histories], pl.DataFrame]) -> Examples:
        """Gather what `rows_of` makes of each batch: rows sorted by `row`, with the features and a `label`."""
        train, features = self._validation.train, describer.names
        examples, taught = Examples(features), 0
        user_bytes = describer.pool.bytes_per_user(len(train.catalogue.movies))
        with progress_bar("examples", len(self.users), " users") as advance:
            for batch in train.batches(self.users["user_id"], user_bytes):
                rows = rows_of(batch)
                held_out = self._sampling.holds_out("row", taught)
                examples.holdout.add(rows.filter(held_out), features)
                examples.fit.add(rows.filter(~held_out), features)
                taught += rows["row"].n_unique()
                advance(len(batch))
        if taught < FEWEST_USERS:
            cause = f"a ranker needs examples from {FEWEST_USERS} {self._who}, and has them from {taught}"
        elif not all(np.ptp(side.labels) for side in (examples.fit, examples.holdout)):
            cause = (
                "users have rated so many of the movies that no examples are left to tell their likes from"
            )
        else:
            return examples
        raise UnsuitedError(f"there is too little data: {cause}")

    def labelled(self, batch: Histories, candidates: pl.DataFrame) -> pl.DataFrame:
        return labelled(batch, candidates, self._truth)

    def sampled(self, batch: Histories, rows: pl.DataFrame, negatives: int) -> pl.DataFrame:
        """Keep the positives, and so many negatives for each. The choice does not depend on the batch."""
        draws = batch.user_ids.replace_strict(self.users["user_id"], self.users["draw"]).to_numpy()
        user_bits = (draws * 2**32).astype(np.uint64)[rows["row"].to_numpy()] << np.uint64(32)
        lot = pl.Series("lot", scramble(user_bits | rows["movie"].to_numpy().astype(np.uint64)))
        place = pl.when(pl.col("label") == 0).then("lot").rank("ordinal").over("row")
        kept = (pl.col("label") > 0) | (place <= negatives * pl.col("label").cast(pl.Int64).sum().over("row"))
        is_drawn = pl.col("lot") % 2**16 < self._share * 2**16  # Its low bits have no say in the order.
        return collect(rows.lazy().with_columns(lot).filter(kept & is_drawn).drop("lot"))

    @cached_property
    def _truth(self) -> pl.DataFrame:
        return self._validation.truth(self.users["user_id"])


def labelled(batch: Histories, candidates: pl.DataFrame, truth: pl.DataFrame) -> pl.DataFrame:
    """The candidates of users with some of their truth among them, labelled 1 where it is."""
    hits = batch.catalogue.numbered(truth.lazy().join(row_numbers(batch.user_ids), on="user_id"))
    return collect(
        candidates.lazy()
        .join(
            hits.select("row", "movie", label=pl.lit(1, pl.Int8)),
            on=["row", "movie"],
            how="left",
            maintain_order="left",
        )
        .with_columns(pl.col("label").fill_null(0))
        .filter(pl.col("label").max().over("row") > 0)
    )
