"""How long the recurrent network trains and how it is restrained, and how many of them the budget pays for."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from reelrank.data.arrays import Arrays
from reelrank.models.network import examples, trunk
from reelrank.models.network.content import Content
from reelrank.models.network.prior import period_edges, priors
from reelrank.models.network.training import FEWEST_STEPS, STEP_ROWS, Design, Trainer
from reelrank.models.timelines import Timelines
from reelrank.threads import one_blas_thread

_AMPLE_STEPS, _MOST_ROUNDS = 1000, 25  # Small data comes round more often, up to these.
# Where ratings far outnumber the movies' weights, and where weights far outnumber ratings. Data lies in between.
_ROUNDS, _RATE, _DROPOUT, _VECTOR_DECAY = (17, 7), (0.0047, 0.0005), (0.04, 0.32), (0, 0.5)


def train_networks(
    lines: Timelines, content: Content, seed: int, most_steps: int, effort: float, threads: int
) -> Arrays:
    """A network gains little from more steps than its data calls for. More effort than that trains further ones.

    Their layers are stacked, and their vectors lie side by side.
    """
    budget, edges = effort * most_steps, period_edges(lines)
    length = examples.window_length(lines, max(budget, most_steps) * STEP_ROWS)
    scarcity = 1 / (1 + len(lines.movies) / (np.count_nonzero(content.own) * trunk.WIDTH))
    rounds, *restraint = (
        float(np.interp(scarcity, (0, 1), ends)) for ends in (_ROUNDS, _RATE, _DROPOUT, _VECTOR_DECAY)
    )
    both, windows = priors(lines, edges, len(content.own)), partial(examples.windows, lines, length=length)
    shape = trunk.first_weights, trunk.queries, trunk.HEADS
    design = Design(*shape, content, lines, windows, edges, both, both[0].shares, *restraint)

    first = Trainer(design, [seed, 0])
    per_round = first.steps_per_round()
    wanted = max(rounds * per_round, min(_MOST_ROUNDS * per_round, _AMPLE_STEPS))
    steps = min(max(min(effort, 1) * wanted, FEWEST_STEPS), budget)
    count = int(np.clip(budget // max(wanted, FEWEST_STEPS), 1, max(effort, 1)))

    def trained(number: int) -> Arrays:
        return (Trainer(design, [seed, number]) if number else first).train(steps, max(threads // count, 1))

    # Side by side, no thread waits for another at each step.
    with one_blas_thread(), ThreadPoolExecutor(max(threads - 1, 1)) as pool:
        others = pool.map(trained, range(1, count)) if threads > 1 else map(trained, range(1, count))
        networks = [trained(0), *others]
    layers = {name: np.stack([network[name] for network in networks]) for name in trunk.LAYERS}
    vectors = np.hstack([network["vectors"] for network in networks])
    return (
        layers | both[0]._asdict() | {"vectors": vectors, "period_edges": edges, "window": np.array(length)}
    )
