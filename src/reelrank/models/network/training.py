"""Training the network.

Each step has four shards whose gradients are added in a fixed order, so that the result is the same for
any number of threads.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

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


class Trainer:
    def __init__(self, lines: Timelines, content: Content, seed: int) -> None:
        self._lines, self._seed, self._random = lines, seed, np.random.default_rng(seed)
        self._weights, self._vectors = trunk.first_weights(self._random), Vectors(content, self._random)
        self._edges = period_edges(lines)
        self._prior, self._own_prior = priors(lines, self._edges, self._vectors.movie_count)
        self._negatives = softmax.Negatives(self._prior.shares[: self._vectors.rated_count])
        scarcity = 1 / (1 + len(lines.movies) / (self._vectors.rated_count * trunk.WIDTH))
        self._rounds, self._rate, dropout, self._vector_decay = (
            float(np.interp(scarcity, (0, 1), ends)) for ends in (_ROUNDS, _RATE, _DROPOUT, _VECTOR_DECAY)
        )
        self._masks = ((self._random.random(_MASK_POOL) > dropout) / (1 - dropout)).astype(np.float32)

    def train(self, most_steps: int, effort: float, threads: int) -> Arrays:
        length = examples.window_length(self._lines, most_steps * max(effort, 1) * _SHARDS * _SHARD_ROWS)
        shards = self._schedule(length, most_steps, effort)
        steps, momenta = len(shards) // _SHARDS, {name: 0 * values for name, values in self._weights.items()}
        with (
            one_blas_thread(),
            ThreadPoolExecutor(threads) as pool,
            progress_bar("network", steps) as advance,
        ):
            for step in range(steps):
                numbers = range(step * _SHARDS, (step + 1) * _SHARDS)
                results = list(pool.map(self._gradients, numbers, shards[numbers.start : numbers.stop]))
                ramp = min((step + 1) / _WARM_UP_STEPS, 1, _COOL_DOWN_SLOPE * (1 - step / steps))
                moving = pool.submit(self._move_vectors, [result[1:] for result in results], ramp)
                for name, weights in self._weights.items():
                    gradient = np.sum([result[0][name] for result in results], axis=0)
                    _muon(weights, gradient, momenta[name], self._rate * ramp)
                moving.result()
                advance(1)
        vectors = self._vectors.of(np.arange(self._vectors.movie_count, dtype=np.int32))
        learned = {"vectors": vectors, "period_edges": self._edges, "window": np.array(length)}
        return self._weights | self._prior._asdict() | learned

    def _schedule(self, length: int, most_steps: int, effort: float) -> list[Ints]:
        """The windows of each shard. Histories of one rating give none, and leave the prior."""
        draw = partial(examples.windows, self._lines, self._random, length)
        rounds = [draw()]
        if not (rows := int(rounds[0][:, 2].sum())):
            return []
        per_round = rows / (_SHARDS * _SHARD_ROWS)
        wanted = max(self._rounds * per_round, min(_MOST_ROUNDS * per_round, _AMPLE_STEPS))
        steps = min(max(effort * wanted, _FEWEST_STEPS), effort * most_steps)
        shard_rows = min(_SHARD_ROWS, max(rows // _SHARDS, length))  # Tiny data comes round once a step.
        edges = np.arange(1, int(np.ceil(steps)) * _SHARDS + 1) * shard_rows
        rounds += [draw() for _ in range(edges[-1] // rows + 1)]
        chosen = np.concatenate(rounds)
        return np.split(chosen, np.searchsorted(np.cumsum(chosen[:, 2]), edges))[:-1]

    def _gradients(self, number: int, chosen: Ints) -> tuple[Arrays, Ints, Floats, Floats]:
        """Those of the layers, and of the vectors of the movies that a shard meets and of all terms."""
        random = np.random.default_rng([self._seed, number])
        asked = examples.questions(self._lines, self._edges, chosen, int(random.integers(2**31)))
        drawn, log_chances = self._negatives.draw(random, asked)
        movies, slots = slots_for(self._vectors.movie_count, drawn, asked.movies, asked.targets.ravel())
        vectors, rows = self._vectors.of(movies), slots[asked.movies]

        def mask(size: int) -> Floats:
            return self._masks[random.integers(_MASK_POOL - size) :][:size]

        through = Pass(self._weights, draw_mask=mask)
        queries, back = trunk.queries(through, vectors[rows], asked.grades, asked.pauses)
        to_queries, to_vectors = softmax.gradients(
            asked, queries, vectors, slots, drawn, log_chances, self._prior, self._own_prior
        )
        add_rows(to_vectors, rows, back(to_queries))
        return through.gradients, movies, to_vectors, self._vectors.term_slopes(movies, to_vectors)

    def _move_vectors(self, gradients: list[tuple[Ints, Floats, Floats]], ramp: float) -> None:
        for gradient in gradients:
            self._vectors.add_gradient(*gradient)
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
