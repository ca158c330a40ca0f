"""Whole lists of candidates to learn from, and the loss that compares a list's candidates with each other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from reelrank.data.arrays import Floats, Ints, collect, to_array
from reelrank.data.histories import row_numbers
from reelrank.data.validation import Validation
from reelrank.models.choosing import ideal_gains
from reelrank.progress import progress_bar
from reelrank.rank.novelty import RIVALS, obviousness
from reelrank.rank.pool import by
from reelrank.rank.training_set import labelled
from reelrank.rank.two_stage import Describer
from reelrank.threads import kernel

_FACTS = (
    "place",
    "is_hit",
    "is_head",
    "truth_size",
    "tail_size",
    "names_a_few",
    *(f"{name}_rank" for name in RIVALS),
)


def labelled_lists(
    validation: Validation, describer: Describer, user_ids: pl.Series, most: int
) -> pl.DataFrame:
    """The pools of the first `most` users who have truth in theirs, with the features. Each list has its own `place`.

    A `target` is what a hit is worth to its user's NDCG, and zero for a miss.
    """
    train, parts = validation.train, []
    places = row_numbers(user_ids).rename({"row": "place"})
    truth, is_head = validation.truth(user_ids), by("movie", pl.Series("is_head", train.catalogue.is_head))
    sizes = collect(
        train.catalogue.numbered(truth.lazy())
        .group_by("user_id")
        .agg(truth_size=pl.len(), tail_size=(~is_head).sum())
    )
    with progress_bar("examples", len(user_ids), " users") as advance:
        for batch in train.batches(user_ids, describer.pool.bytes_per_user(len(train.catalogue.movies))):
            users = row_numbers(batch.user_ids).with_columns(names_a_few=batch.names_a_few)
            users = users.join(places, on="user_id").join(sizes.lazy(), on="user_id")
            pools = collect(
                labelled(batch, describer.pool.candidates(batch), truth)
                .lazy()
                .join(users.drop("user_id"), on="row", maintain_order="left")
                .with_columns(is_head, is_hit=pl.col("label") > 0)
            )
            rows = describer.added_to(batch, pools)
            facts = pools.select(name for name in _FACTS if name in pools)
            # Three digits are plenty to learn from, and the next cut's retrievers need the memory.
            features = rows.select(pl.col(describer.names).cast(pl.Float16))
            parts.append(features.hstack(facts).with_columns(obviousness=obviousness(train.catalogue, rows)))
            advance(len(batch))
    last = pl.concat(part["place"].unique() for part in parts).sort().head(most).max()
    lists = pl.concat([parts.pop(0).filter(pl.col("place") <= (last or 0)) for _ in range(len(parts))])
    targets = lists["is_hit"].to_numpy() / ideal_gains(lists["truth_size"].to_numpy())
    return lists.with_columns(target=pl.Series(targets, dtype=pl.Float32))


@dataclass(frozen=True)
class ListExamples:
    """List i owns the rows `starts[i]:starts[i + 1]`."""

    features: Floats
    targets: Floats
    starts: Ints

    @classmethod
    def taken_from(cls, frames: list[pl.DataFrame], names: Sequence[str]) -> ListExamples:
        """It empties `frames` as it goes, so that the rows are never in memory twice."""
        sizes = np.concatenate(
            [[0], *(rows["place"].rle().struct.field("len").to_numpy() for rows in frames)]
        )
        targets = to_array(pl.concat(rows["target"] for rows in frames), np.float32)
        features, at = np.empty((len(targets), len(names)), np.float32), 0
        while frames:
            for rows in frames.pop(0).select(names).iter_slices(100_000):
                features[at : at + len(rows)] = rows.cast(pl.Float32).to_numpy()
                at += len(rows)
        return cls(features, targets, np.cumsum(sizes, dtype=np.int64))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def slice(self, first: int, last: int) -> ListExamples:
        starts = self.starts[first : last + 1]
        rows = slice(starts[0], starts[-1])
        return ListExamples(self.features[rows], self.targets[rows], starts - starts[0])

    def loss(self, scores: Floats) -> tuple[float, Floats, Floats]:
        """The cross-entropy of each list's softmax with its targets, and by row its gradient and curvature."""
        return _softmax_loss(np.ascontiguousarray(scores, np.float32), self.targets, self.starts)


@kernel
def _softmax_loss(scores: Floats, targets: Floats, starts: Ints) -> tuple[float, Floats, Floats]:
    loss, slopes, curvatures = 0.0, np.empty_like(scores), np.empty_like(scores)
    for one in range(len(starts) - 1):
        rows, top, total, mass = range(starts[one], starts[one + 1]), scores[starts[one]], 0.0, 0.0
        for row in rows:
            top = max(top, scores[row])
        for row in rows:
            slopes[row] = np.exp(scores[row] - top)
            total, mass, loss = (
                total + slopes[row],
                mass + targets[row],
                loss - targets[row] * (scores[row] - top),
            )
        loss += mass * np.log(total)
        for row in rows:
            chance = slopes[row] / total
            slopes[row], curvatures[row] = mass * chance - targets[row], mass * chance * (1 - chance)
    return loss, slopes, curvatures
