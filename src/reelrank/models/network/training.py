"""Training a network.

Each step has four shards whose gradients are added in a fixed order, so that the result is the same for
any number of threads.
"""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from reelrank.data.arrays import Arrays, Floats, Ints
from reelrank.models.network import examples, softmax
from reelrank.models.network.content import Content
from reelrank.models.network.layers import Back, Pass
from reelrank.models.network.prior import Prior
from reelrank.models.network.vectors import Vectors, add_rows, slots_for
from reelrank.models.timelines import Timelines
from reelrank.progress import progress_bar
from reelrank.threads import one_blas_thread
from reelrank.values import setting

_SHARDS, _SHARD_ROWS = 4, 384
STEP_ROWS = _SHARDS * _SHARD_ROWS
FEWEST_STEPS = 100
_VECTOR_RATE, _DECAY, _MOMENTUM = 0.02, 0.05, np.float32(0.9)
_WARM_UP_STEPS, _COOL_DOWN_SLOPE = 50, 1.5
# Dropout masks are slices of one draw, as drawing each afresh would cost more than the layer.
_MASK_POOL = 2**18


def effort_setting() -> Any:
    return setting(1.0, 0.01, 1000, shared="effort")


class _Shard(NamedTuple):
    random: np.random.Generator
    asked: examples.Questions
    drawn: Ints
    log_chances: Floats
    movies: Ints  # all that it meets
    slots: Ints


class _Slopes(NamedTuple):
    layers: Arrays
    movies: Ints
    vectors: Floats  # of those movies
    terms: Floats


@dataclass(frozen=True)
class Design:
    """What tells one kind of network, and its training, from another."""

    first_weights: Callable[[np.random.Generator], Arrays]
    queries: Callable[[Pass, Floats, Ints, Ints], tuple[Floats, Back]]  # as in trunk.py
    heads: int
    content: Content
    lines: Timelines
    windows: Callable[[np.random.Generator], Ints]  # for one round through all users
    period_edges: Ints
    priors: tuple[Prior, Prior]
    shares: Floats  # by which negatives are drawn
    rate: float
    dropout: float
    vector_decay: float


class Trainer:
    def __init__(self, design: Design, seed: list[int]) -> None:
        self._design, self._seed, self._random = design, seed, np.random.default_rng(seed)
        self._weights, self._vectors = (
            design.first_weights(self._random),
            Vectors(design.content, self._random),
        )
        self._momenta = {name: 0 * values for name, values in self._weights.items()}
        self._negatives = softmax.Negatives(design.shares[: self._vectors.rated_count])
        is_kept = self._random.random(_MASK_POOL) > design.dropout
        self._masks = (is_kept / (1 - design.dropout)).astype(np.float32)

    def steps_per_round(self) -> float:
        return int(self._design.windows(self._random)[:, 2].sum()) / STEP_ROWS

    def train(self, wanted: float, threads: int) -> Arrays:
        shards = self._schedule(int(np.ceil(wanted)))
        steps = len(shards) // _SHARDS

        def preparing(step: int) -> list[Future[_Shard]]:
            numbers = range(step * _SHARDS, min(step + 1, steps) * _SHARDS)
            return [pool.submit(self._prepare, number, shards[number]) for number in numbers]

        with (
            one_blas_thread(),
            ThreadPoolExecutor(threads) as pool,
            progress_bar("network", steps) as advance,
        ):
            ahead = preparing(0)
            for step in range(steps):
                slopes = list(pool.map(self._gradients, [shard.result() for shard in ahead]))
                ramp = min((step + 1) / _WARM_UP_STEPS, 1, _COOL_DOWN_SLOPE * (1 - step / steps))
                moves = [pool.submit(move, slopes, ramp) for move in (self._move_layers, self._move_vectors)]
                ahead = preparing(step + 1)  # That needs no weights, so it goes on beside the moves.
                for move in moves:
                    move.result()
                advance(1)
        return self._weights | {
            "vectors": self._vectors.of(np.arange(self._vectors.movie_count, dtype=np.int32))
        }

    def _schedule(self, steps: int) -> list[Ints]:
        """The windows of each shard. Histories of one rating give none, and leave the prior."""
        rounds = [self._design.windows(self._random)]
        if not (rows := int(rounds[0][:, 2].sum())):
            return []
        longest = int(rounds[0][:, 2].max())
        shard_rows = min(_SHARD_ROWS, max(rows // _SHARDS, longest))  # Tiny data comes round once a step.
        edges = np.arange(1, steps * _SHARDS + 1) * shard_rows
        rounds += [self._design.windows(self._random) for _ in range(edges[-1] // rows + 1)]
        chosen = np.concatenate(rounds)
        return np.split(chosen, np.searchsorted(np.cumsum(chosen[:, 2]), edges))[:-1]

    def _prepare(self, number: int, chosen: Ints) -> _Shard:
        random = np.random.default_rng([*self._seed, number + 1])
        design, seed = self._design, int(random.integers(2**31))
        asked = examples.questions(design.lines, design.period_edges, chosen, design.heads, seed)
        drawn, log_chances = self._negatives.draw(random, asked)
        movies, slots = slots_for(self._vectors.movie_count, drawn, asked.movies, asked.targets.ravel())
        return _Shard(random, asked, drawn, log_chances, movies, slots)

    def _gradients(self, shard: _Shard) -> _Slopes:
        random, asked, drawn, log_chances, movies, slots = shard
        vectors, rows = self._vectors.of(movies), slots[asked.movies]

        def mask(size: int) -> Floats:
            return self._masks[random.integers(_MASK_POOL - size) :][:size]

        through = Pass(self._weights, draw_mask=mask)
        queries, back = self._design.queries(through, vectors[rows], asked.grades, asked.pauses)
        to_queries, to_vectors = softmax.gradients(
            asked, queries, vectors, slots, drawn, log_chances, *self._design.priors
        )
        add_rows(to_vectors, rows, back(to_queries))
        return _Slopes(through.gradients, movies, to_vectors, self._vectors.term_slopes(movies, to_vectors))

    def _move_layers(self, slopes: list[_Slopes], ramp: float) -> None:
        for name, weights in self._weights.items():
            gradient = np.sum([shard.layers[name] for shard in slopes], axis=0)
            _muon(weights, gradient, self._momenta[name], self._design.rate * ramp)

    def _move_vectors(self, slopes: list[_Slopes], ramp: float) -> None:
        for shard in slopes:
            self._vectors.add_gradient(shard.movies, shard.vectors, shard.terms)
        self._vectors.step(_VECTOR_RATE * ramp, self._design.vector_decay)


def _muon(weights: Floats, gradient: Floats, momentum: Floats, rate: float) -> None:
    """Muon (Jordan et al., 2024): a step along the momentum, with its singular values brought near one."""
    momentum *= _MOMENTUM
    momentum += gradient
    step = gradient + _MOMENTUM * momentum
    wide = step if step.shape[0] <= step.shape[1] else step.T
    wide /= np.linalg.norm(wide) + np.float32(1e-9)
    for _ in range(5):
        gram = wide @ wide.T
        wide[:] = 3.4445 * wide + (2.0315 * gram @ gram - 4.775 * gram) @ wide
    weights *= 1 - rate * _DECAY
    weights -= rate * 0.2 * max(weights.shape) ** 0.5 * step
