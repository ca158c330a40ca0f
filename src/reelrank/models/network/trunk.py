"""The network's shape: from a row for each rating to a query for each head."""

from collections.abc import Callable
from functools import partial

import numpy as np

from reelrank.data.arrays import Arrays, Floats, Ints
from reelrank.data.catalogue import STARS
from reelrank.models.network.layers import Pass, chain, norm, recurrence, residual
from reelrank.models.timelines import FIRST, GRADES, PAUSES

WIDTH, STATE, BLOCKS = 64, 128, 2
HEADS = 3
NEXT, SOON, LATER = range(HEADS)
# Gates start out keeping from a tenth of their state to 99% of it, so that there are short and long memories.
_PATIENCE = np.sinh(np.linspace(-1, 2.2, STATE, dtype=np.float32))


def _grade_terms() -> Floats:
    """Smooth in the stars, so that a half star means something to a network that only met whole ones."""
    liked, stars = np.arange(GRADES) % 2, np.arange(GRADES) // 2 / STARS - 1.4
    return np.column_stack([liked - 0.5, stars, stars**2, np.maximum(stars, 0)])


_GRADE_TERMS = _grade_terms()
_CONTEXTS = np.hstack([np.repeat(_GRADE_TERMS, PAUSES, 0), np.tile(np.eye(PAUSES), (GRADES, 1))]).astype(
    np.float32
)


LAYERS = ("context", "heads", *(f"{name}{block}" for block in range(BLOCKS) for name in ("into", "out")))


def normal(random: np.random.Generator, rows: int, columns: int, size: float) -> Floats:
    return random.normal(0, size / rows**0.5, (rows, columns)).astype(np.float32)


def first_weights(random: np.random.Generator) -> Arrays:
    """They pass the last movie's vector straight through, so that from the start like leads to like."""
    weights = {
        "context": normal(random, _CONTEXTS.shape[1], 2 * WIDTH, 0.05),
        "heads": normal(random, WIDTH, HEADS * (WIDTH + 1), 0.1),
    }
    weights["heads"] += np.tile(np.eye(WIDTH, WIDTH + 1), HEADS)
    for block in range(BLOCKS):
        weights[f"into{block}"] = normal(random, WIDTH, 3 * STATE, 0.7)
        weights[f"out{block}"] = normal(random, STATE, WIDTH, 0.03)
    return weights


def queries(
    through: Pass, vectors: Floats, grades: Ints, pauses: Ints
) -> tuple[Floats, Callable[[Floats], Floats]]:
    """Rows × heads × (a vector, and a weight for the lift), from each row's movie vector, grade and pause."""
    context, context_back = through.linear("context", _CONTEXTS[grades.astype(np.intp) * PAUSES + pauses])
    gains = context[:, :WIDTH] + 1
    recur = partial(recurrence, pauses == FIRST, _PATIENCE)

    def block(number: int, inputs: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
        into, out = (partial(through.linear, f"{name}{number}") for name in ("into", "out"))
        return residual(inputs, norm, into, recur, out, through.dropout)

    blocks = (partial(block, number) for number in range(BLOCKS))
    outputs, trunk_back = chain(
        vectors * gains + context[:, WIDTH:], through.dropout, *blocks, norm, partial(through.linear, "heads")
    )

    def back(slope: Floats) -> Floats:
        slope = trunk_back(slope.reshape(outputs.shape))
        context_back(np.hstack([slope * vectors, slope]))
        return slope * gains

    return outputs.reshape(len(vectors), HEADS, WIDTH + 1), back
