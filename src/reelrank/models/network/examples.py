"""What the network learns from: histories cut at some moment, and what came after."""

from dataclasses import dataclass

import numpy as np

from reelrank.data.arrays import Flags, Floats, Ints
from reelrank.models.recency import SITTING_SECONDS, fade
from reelrank.threads import kernel


@dataclass(frozen=True)
class Task:
    name: str
    half_life: float  # of the ratings after the cut, as targets
    non_like: float  # the worth of a target that was rated but not liked
    sitting_boost: float  # how much more often a cut falls between two sittings
    undated_share: float  # of the examples, shown without their dates


SOON = Task("soon", 3.0, 0.25, 1.0, 0.0)
LATER = Task("later", 80.0, 0.0, 5.0, 0.25)


def spread_cuts(starts: Ints, seconds: Ints, count: int, task: Task) -> Ints:
    """Positions at which a new second begins, if there are any. A user's share grows as the root of their number."""
    gaps = np.diff(seconds, prepend=seconds[:1])
    gaps[starts[:-1]] = 0
    cuts = np.flatnonzero(gaps)
    if not len(cuts):
        return cuts
    per_user = np.diff(np.searchsorted(cuts, starts))
    weights = np.where(gaps[cuts] > SITTING_SECONDS, task.sitting_boost, 1) / np.repeat(
        np.sqrt(per_user), per_user
    )
    reach = np.cumsum(weights)
    spread: Ints = cuts[np.searchsorted(reach, (np.arange(count) + 0.5) * reach[-1] / count)]
    return spread


@kernel
def zero_seen(odds: Floats, firsts: Ints, cuts: Ints, slots: Ints) -> None:
    for row in range(len(odds)):
        for slot in slots[firsts[row] : cuts[row]]:
            if slot >= 0:
                odds[row, slot] = 0


@kernel
def subtract_targets(
    odds: Floats, totals: Floats, cuts: Ints, ends: Ints, slots: Ints, liked: Flags, seconds: Ints,
    half_life: float, non_like: float,
) -> None:  # fmt: skip
    """Turn each row of odds into the gradient of its loss: the softmax, less the faded future."""
    for row in range(len(odds)):
        size = ends[row] - cuts[row]
        backwards, targets = np.empty(size, np.int64), np.empty(size)
        for place in range(size):
            backwards[place] = seconds[ends[row] - 1 - place]
        fade(backwards, half_life, targets)
        for place in range(size):
            position = ends[row] - 1 - place
            targets[place] *= 0.0 if slots[position] < 0 else 1.0 if liked[position] else non_like
        mass, gradient = targets.sum(), odds[row]
        scale = np.float32((mass > 0) / (totals[row] + 1e-30))
        for slot in range(len(gradient)):
            gradient[slot] *= scale
        for place in range(size):
            if targets[place] > 0:
                gradient[slots[ends[row] - 1 - place]] -= targets[place] / mass
