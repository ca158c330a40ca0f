"""Training the network.

Each step has four shards whose gradients are added in a fixed order, so that the result is the same for
any number of threads.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from reelrank.data.arrays import Arrays, Floats, Ints
from reelrank.models.network import examples, softmax, trunk
from reelrank.models.network.content import Content
from reelrank.models.network.layers import Pass
from reelrank.models.network.prior import period_edges, priors
from reelrank.models.network.vectors import Vectors, add_rows, slots_for
from reelrank.models.timelines import Timelines
from reelrank.progress import progress_bar
from reelrank.threads import one_blas_thread

_SHARDS, _SHARD_ROWS = 4, 384
_AMPLE_STEPS, _MOST_ROUNDS = 1000, 25  # Small data comes round more often, up to these.
_FEWEST_STEPS = 100
_VECTOR_RATE, _DECAY, _MOMENTUM = 0.02, 0.05, np.float32(0.9)
_WARM_UP_STEPS, _COOL_DOWN_SLOPE = 50, 1.5
# Where ratings far outnumber the movies' weights, and where weights far outnumber ratings. Data lies in between.
_ROUNDS, _RATE, _DROPOUT, _VECTOR_DECAY = (17, 7), (0.0047, 0.0005), (0.04, 0.32), (0, 0.5)
# Dropout masks are slices of one draw, as drawing each afresh would cost more than the layer.
_MASK_POOL = 2**18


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


def train_networks(
    lines: Timelines, content: Content, seed: int, most_steps: int, effort: float, most: int, threads: int
) -> Arrays:
    """A network gains little from more steps than its data calls for. Those that are left over train further ones.

    Their layers are stacked, and their vectors lie side by side.
    """
    budget = effort * most_steps
    length = examples.window_length(lines, max(budget, most_steps) * _SHARDS * _SHARD_ROWS)
    trainer = _Trainer(lines, content, length, [seed, 0])
    wanted = trainer.wanted_steps()
    steps = min(max(min(effort, 1) * wanted, _FEWEST_STEPS), budget)
    count = int(np.clip(budget // max(wanted, _FEWEST_STEPS), 1, max(most * effort, 1)))
    networks = [trainer.train(steps, threads)]
    networks += [_Trainer(lines, content, length, [seed, n]).train(steps, threads) for n in range(1, count)]
    layers = {name: np.stack([network[name] for network in networks]) for name in trunk.LAYERS}
    return networks[0] | layers | {"vectors": np.hstack([network["vectors"] for network in networks])}


class _Trainer:
    def __init__(self, lines: Timelines, content: Content, length: int, seed: list[int]) -> None:
        self._lines, self._length, self._seed, self._random = lines, length, seed, np.random.default_rng(seed)
        self._weights, self._vectors = trunk.first_weights(self._random), Vectors(content, self._random)
        self._momenta = {name: 0 * values for name, values in self._weights.items()}
        self._edges = period_edges(lines)
        self._prior, self._own_prior = priors(lines, self._edges, self._vectors.movie_count)
        self._negatives = softmax.Negatives(self._prior.shares[: self._vectors.rated_count])
        scarcity = 1 / (1 + len(lines.movies) / (self._vectors.rated_count * trunk.WIDTH))
        self._rounds, self._rate, dropout, self._vector_decay = (
            float(np.interp(scarcity, (0, 1), ends)) for ends in (_ROUNDS, _RATE, _DROPOUT, _VECTOR_DECAY)
        )
        self._masks = ((self._random.random(_MASK_POOL) > dropout) / (1 - dropout)).astype(np.float32)

    def wanted_steps(self) -> float:
        per_round = int(self._windows()[:, 2].sum()) / (_SHARDS * _SHARD_ROWS)
        return max(self._rounds * per_round, min(_MOST_ROUNDS * per_round, _AMPLE_STEPS))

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
        vectors = self._vectors.of(np.arange(self._vectors.movie_count, dtype=np.int32))
        learned = {"vectors": vectors, "period_edges": self._edges, "window": np.array(self._length)}
        return self._weights | self._prior._asdict() | learned

    def _windows(self) -> Ints:
        return examples.windows(self._lines, self._random, self._length)

    def _schedule(self, steps: int) -> list[Ints]:
        """The windows of each shard. Histories of one rating give none, and leave the prior."""
        rounds = [self._windows()]
        if not (rows := int(rounds[0][:, 2].sum())):
            return []
        shard_rows = min(
            _SHARD_ROWS, max(rows // _SHARDS, self._length)
        )  # Tiny data comes round once a step.
        edges = np.arange(1, steps * _SHARDS + 1) * shard_rows
        rounds += [self._windows() for _ in range(edges[-1] // rows + 1)]
        chosen = np.concatenate(rounds)
        return np.split(chosen, np.searchsorted(np.cumsum(chosen[:, 2]), edges))[:-1]

    def _prepare(self, number: int, chosen: Ints) -> _Shard:
        random = np.random.default_rng([*self._seed, number + 1])
        asked = examples.questions(self._lines, self._edges, chosen, int(random.integers(2**31)))
        drawn, log_chances = self._negatives.draw(random, asked)
        movies, slots = slots_for(self._vectors.movie_count, drawn, asked.movies, asked.targets.ravel())
        return _Shard(random, asked, drawn, log_chances, movies, slots)

    def _gradients(self, shard: _Shard) -> _Slopes:
        random, asked, drawn, log_chances, movies, slots = shard
        vectors, rows = self._vectors.of(movies), slots[asked.movies]

        def mask(size: int) -> Floats:
            return self._masks[random.integers(_MASK_POOL - size) :][:size]

        through = Pass(self._weights, draw_mask=mask)
        queries, back = trunk.queries(through, vectors[rows], asked.grades, asked.pauses)
        to_queries, to_vectors = softmax.gradients(
            asked, queries, vectors, slots, drawn, log_chances, self._prior, self._own_prior
        )
        add_rows(to_vectors, rows, back(to_queries))
        return _Slopes(through.gradients, movies, to_vectors, self._vectors.term_slopes(movies, to_vectors))

    def _move_layers(self, slopes: list[_Slopes], ramp: float) -> None:
        for name, weights in self._weights.items():
            gradient = np.sum([shard.layers[name] for shard in slopes], axis=0)
            _muon(weights, gradient, self._momenta[name], self._rate * ramp)

    def _move_vectors(self, slopes: list[_Slopes], ramp: float) -> None:
        for shard in slopes:
            self._vectors.add_gradient(shard.movies, shard.vectors, shard.terms)
        self._vectors.step(_VECTOR_RATE * ramp, self._vector_decay)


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
