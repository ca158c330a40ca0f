"""Training the network, by AdamW.

Each step has four shards whose gradients are added in a fixed order, so that the result is the same for
any number of threads.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from reelrank.data.arrays import Arrays, Floats, Ints
from reelrank.data.histories import Histories
from reelrank.models.head_movies import HeadMovies
from reelrank.models.network.bags import HIDDEN, INPUTS, WIDTH, add_rows, bag_entries
from reelrank.models.network.examples import LATER, SOON, Task, spread_cuts, subtract_targets, zero_seen
from reelrank.progress import progress_bar
from reelrank.threads import kernel, one_blas_thread

_SHARDS = (SOON, SOON, SOON, LATER)
# Less data needs more restraint: these slide between their values for so many ratings.
_FEW_AND_MANY = (100_000, 500_000)
_KEEP = (0.5, 0.7)  # the share of inputs that dropout leaves
_WEIGHT_DECAY = (1.0, 0.3)
# Small data gets smaller and fewer steps.
_RATINGS_PER_SHARD_ROW, _RATINGS_PER_STEP, _FEWEST_STEPS = 2000, 128, 600
_FEWEST_ROWS, _MOST_ROWS = 16, 128
_PEAK_RATE = 0.006  # with the most rows; smaller shards are noisier, so they get less
_WARM_UP_STEPS = 30  # Adam's moments start at zero, and are not corrected for it.
_DECAY_SLOPE = 1.5  # The rate falls to zero over the last two thirds.
_FIRST_DEVIATION = 0.05  # of movie vectors: small, so that the popularity prior decides at first
_LARGEST_LOGIT = 30  # keeps the gradients of a softmax finite in float32


class Trainer:
    """A movie's vector is its own plus one made from its `content`, which helps rarely rated movies.

    Histories without times are cut in a random order, and always shown undated.
    """

    def __init__(
        self, head: HeadMovies, content: Floats, sample: Histories, is_dated: bool, seed: int
    ) -> None:
        self._random = np.random.default_rng(seed)
        self._content, self._is_dated = content, is_dated
        self._sample = sample = sample if is_dated else sample.shuffled(self._random)
        self._slots, self._stars = head.slots_of(sample), sample.catalogue.stars(sample.ratings)
        self._keep, self._decay = (
            float(np.interp(len(self._slots), _FEW_AND_MANY, ends)) for ends in (_KEEP, _WEIGHT_DECAY)
        )
        prior = sample.catalogue.traits["popularity"].to_numpy()[head.movies].astype(np.float32)
        self._weights = {
            "own": self._normal(len(head), WIDTH, _FIRST_DEVIATION),
            "content": self._normal(content.shape[1], WIDTH, _FIRST_DEVIATION),
            "hidden": self._normal(INPUTS, HIDDEN, INPUTS**-0.5),
            "hidden_bias": np.zeros(HIDDEN, np.float32),
        }
        for task in (SOON, LATER):
            self._weights[task.name] = self._normal(HIDDEN + INPUTS, WIDTH, 0.5 * (HIDDEN + INPUTS) ** -0.5)
            self._weights[f"{task.name}_bias"] = prior - prior.mean()

    def train(self, most_steps: int) -> Arrays:
        weights = self._weights
        steps = min(most_steps, max(_FEWEST_STEPS, len(self._slots) // _RATINGS_PER_STEP))
        rows = int(np.clip(len(self._slots) // _RATINGS_PER_SHARD_ROW, _FEWEST_ROWS, _MOST_ROWS))
        moments = {name: np.zeros((2, values.size), np.float32) for name, values in weights.items()}
        with (
            one_blas_thread(),
            ThreadPoolExecutor(self._sample.catalogue.threads) as pool,
            progress_bar("network", steps) as advance,
        ):
            for step, cuts in enumerate(self._schedule(steps, rows)):
                vectors = [self._vectors()] * len(_SHARDS)
                shards = list(
                    pool.map(self._gradients, _SHARDS, cuts, vectors, self._random.spawn(len(_SHARDS)))
                )
                ramp = min((step + 1) / _WARM_UP_STEPS, 1, _DECAY_SLOPE * (1 - step / steps))
                rate = _PEAK_RATE * (rows / _MOST_ROWS) ** 0.5 * ramp

                def update(name: str, shards: list[Arrays] = shards, rate: float = rate) -> None:
                    total, *rest = (shard[name] for shard in shards if name in shard)
                    for gradient in rest:
                        total += gradient
                    decay = np.float32(self._decay * (total.ndim > 1))
                    _adamw(weights[name].ravel(), total.ravel(), moments[name], np.float32(rate), decay)

                list(pool.map(update, weights))
                advance(1)
            vectors = [self._vectors()]
        layers = {name: values for name, values in weights.items() if name not in ("own", "content")}
        return layers | {"vectors": vectors[0], "vectors_by_column": np.ascontiguousarray(vectors[0].T)}

    def _schedule(self, steps: int, rows: int) -> Ints:
        """Cuts by step, shard and row. Histories with no two moments give none, and leave the popularity prior."""
        blocks = []
        for task in (SOON, LATER):
            cuts = spread_cuts(
                self._sample.starts, self._sample.seconds, steps * _SHARDS.count(task) * rows, task
            )
            blocks.append(self._random.permutation(cuts).reshape(-1, _SHARDS.count(task), rows))
            if not len(cuts):
                self._weights[task.name][:] = 0
        return np.concatenate(blocks, axis=1)

    def _vectors(self) -> Floats:
        vectors: Floats = self._weights["own"] + self._content @ self._weights["content"]
        return vectors

    def _gradients(self, task: Task, cuts: Ints, vectors: Floats, random: np.random.Generator) -> Arrays:
        sample, weights, count = self._sample, self._weights, len(cuts)
        users = np.searchsorted(sample.starts, cuts, "right") - 1
        firsts, ends, undated = (
            sample.starts[users],
            sample.starts[users + 1],
            np.arange(count) < (task.undated_share if self._is_dated else 1) * count,
        )
        bags, positions, shares = bag_entries(firsts, cuts, undated, self._slots, self._stars, sample.seconds)
        slots = self._slots[positions]

        inputs = np.zeros((count, INPUTS), np.float32)
        add_rows(inputs.reshape(-1, WIDTH), bags, vectors, slots, shares)
        kept = (random.random(inputs.shape, np.float32) < self._keep) * np.float32(1 / self._keep)
        inputs *= kept
        layer = np.hstack([np.maximum(inputs @ weights["hidden"] + weights["hidden_bias"], 0), inputs])
        output = layer @ weights[task.name]
        odds = output @ vectors.T
        odds += weights[f"{task.name}_bias"]
        np.exp(np.clip(odds, -_LARGEST_LOGIT, _LARGEST_LOGIT, out=odds), out=odds)

        zero_seen(odds, firsts, cuts, self._slots)
        future = (cuts, ends, self._slots, sample.liked, sample.seconds, task.half_life, task.non_like)
        subtract_targets(odds, odds.sum(axis=1), *future)
        to_output = odds @ vectors
        to_layer = to_output @ weights[task.name].T
        to_hidden = to_layer[:, :HIDDEN] * (layer[:, :HIDDEN] > 0)
        to_inputs = (to_hidden @ weights["hidden"].T + to_layer[:, HIDDEN:]) * kept
        to_vectors = odds.T @ output
        add_rows(to_vectors, slots, to_inputs.reshape(-1, WIDTH), bags, shares)
        return {
            "own": to_vectors,
            "content": self._content.T @ to_vectors,
            "hidden": inputs.T @ to_hidden,
            "hidden_bias": to_hidden.sum(axis=0),
            task.name: layer.T @ to_output,
            f"{task.name}_bias": odds.sum(axis=0),
        }

    def _normal(self, rows: int, columns: int, deviation: float) -> Floats:
        return (self._random.standard_normal((rows, columns)) * deviation).astype(np.float32)


@kernel
def _adamw(weights: Floats, gradient: Floats, moments: Floats, rate: np.float32, decay: np.float32) -> None:
    mean, square = moments[0], moments[1]
    for i in range(len(weights)):
        # The tiny terms keep the moments of unused weights out of the subnormal range, where arithmetic is slow.
        mean[i] = np.float32(0.9) * mean[i] + np.float32(0.1) * gradient[i] + np.float32(1e-20)
        square[i] = (
            np.float32(0.99) * square[i] + np.float32(0.01) * gradient[i] * gradient[i] + np.float32(1e-30)
        )
        weights[i] -= rate * (mean[i] / (np.sqrt(square[i]) + np.float32(1e-6)) + decay * weights[i])
