"""Training examples for rankers: which fit users teach, their labels, and who is held out."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property

import numpy as np
import polars as pl

from reelrank.errors import ReelrankError
from reelrank.progress import progress_bar
from reelrank.retrieve.arrays import Floats, Ints, collect
from reelrank.retrieve.histories import Histories
from reelrank.retrieve.history import History, row_numbers

_FEWEST_USERS = 5


@dataclass
class Side:
    """Feature rows in blocks, with their labels and any weights."""

    blocks: list[Floats] = field(default_factory=list)
    label_blocks: list[Floats] = field(default_factory=list)
    weight_blocks: list[Floats] = field(default_factory=list)

    def add(self, rows: pl.DataFrame, features: list[str]) -> None:
        if len(rows):
            self.blocks.append(np.ascontiguousarray(rows.select(features).to_numpy(), np.float32))
            self.label_blocks.append(rows["label"].to_numpy().astype(np.float32))
            if "weight" in rows:
                self.weight_blocks.append(rows["weight"].to_numpy().astype(np.float32))

    @property
    def labels(self) -> Floats:
        return np.concatenate(self.label_blocks)

    @property
    def weights(self) -> Floats | None:
        return np.concatenate(self.weight_blocks) if self.weight_blocks else None

    def __add__(self, other: "Side") -> "Side":
        return Side(*(getattr(self, part.name) + getattr(other, part.name) for part in fields(self)))


@dataclass
class Examples:
    features: list[str]
    fit: Side = field(default_factory=Side)
    holdout: Side = field(default_factory=Side)


class Lesson:
    """Up to `limit` warm fit users of a history. They are taken in the order of their draw, which is random."""

    uses = ("holdout_share", "seed")

    def __init__(self, history: History, limit: int, with_truth: bool) -> None:
        self.history = history
        self.needs = [history.scope.table("user_folds"), history.scope.table("truth")]
        may_teach = (pl.col("fold") == "fit") | history.scope.is_for_serving
        eligible = may_teach & pl.col("is_warm") & (pl.col("truth_size") >= int(with_truth))
        users = history.scope.scan("user_folds").filter(eligible).sort("draw", "user_id").head(limit)
        self.users = users.select("user_id", "draw").collect()
        self._who = "warm fit users" + " with a later like" * with_truth

    def examples(
        self, name: str, features: list[str], rows_of: Callable[[Histories], pl.DataFrame]
    ) -> Examples:
        """Gather what `rows_of` makes of each batch: rows sorted by `row`, with the features and a `label`."""
        examples, taught, share = Examples(features), 0, self.history.settings.holdout_share
        with progress_bar(f"examples for {name}", len(self.users), " users") as advance:
            for batch in self.history.batches(self.users["user_id"]):
                rows = rows_of(batch)
                # Users are held out at even steps, counting only those who gave examples.
                place = taught + pl.col("row").rle_id().cast(pl.Int64)
                held_out = (place * share).ceil() < ((place + 1) * share).ceil()
                examples.holdout.add(rows.filter(held_out), features)
                examples.fit.add(rows.filter(~held_out), features)
                taught += rows["row"].n_unique()
                advance(len(batch))
        if taught < _FEWEST_USERS:
            cause = f"it needs examples from {_FEWEST_USERS} {self._who}, and has them from {taught}"
        elif not all(np.ptp(side.labels) for side in (examples.fit, examples.holdout)):
            cause = (
                "users have rated so many of the movies that no examples are left to tell their likes from"
            )
        else:
            return examples
        raise ReelrankError(
            f"Too little data to train {name}: {cause}. "
            "Use more data, or strategies without a ranker, such as popularity, item_cf and ease."
        )

    def labelled(self, batch: Histories, candidates: pl.DataFrame) -> pl.DataFrame:
        """The candidates of users with some of their truth among them, labelled 1 where it is."""
        truth = self.history.numbered(self._truth.lazy().join(row_numbers(batch.user_ids), on="user_id"))
        positives = truth.select("row", "movie", label=pl.lit(1, pl.Int8))
        return collect(
            candidates.lazy()
            .join(positives, on=["row", "movie"], how="left", maintain_order="left")
            .with_columns(pl.col("label").fill_null(0))
            .filter(pl.col("label").max().over("row") > 0)
        )

    def sampled(self, batch: Histories, rows: pl.DataFrame, negatives: int) -> pl.DataFrame:
        """Keep the positives, and so many negatives for each. The choice does not depend on the batch."""
        draws = batch.user_ids.replace_strict(self.users["user_id"], self.users["draw"]).to_numpy()
        user_bits = (draws * 2**32).astype(np.uint64)[rows["row"].to_numpy()] << np.uint64(32)
        lot = pl.Series("lot", _scramble(user_bits | rows["movie"].to_numpy().astype(np.uint64)))
        place = pl.when(pl.col("label") == 0).then("lot").rank("ordinal").over("row")
        kept = (pl.col("label") > 0) | (place <= negatives * pl.col("label").cast(pl.Int64).sum().over("row"))
        return collect(rows.lazy().with_columns(lot).filter(kept).drop("lot"))

    @cached_property
    def _truth(self) -> pl.DataFrame:
        return self.history.scope.scan("truth").join(self.users.lazy(), on="user_id", how="semi").collect()


def _scramble(bits: Ints) -> Ints:
    """The SplitMix64 finaliser. Library hashes may change between versions; this cannot."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))
