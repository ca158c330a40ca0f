"""SASRec (Kang and McAuley, 2018): self-attention over a user's latest likes, which predicts the next one.

Like SASRec+ (Klenitskiy and Vasilev, 2023) it learns from a softmax. That, its layers and its optimisers are those
of models/network/.
"""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from reelrank.data.arrays import Arrays, Floats, Ints
from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories
from reelrank.models.exact import Rounded
from reelrank.models.factors import FactorScores
from reelrank.models.likes import liked_count
from reelrank.models.network.attention import attention
from reelrank.models.network.content import Content
from reelrank.models.network.examples import dated_windows
from reelrank.models.network.latest import after_latest
from reelrank.models.network.layers import Back, Pass, chain, norm, relu, residual
from reelrank.models.network.prior import PERIODS, Prior
from reelrank.models.network.training import FEWEST_STEPS, Design, Trainer, effort_setting
from reelrank.models.network.trunk import WIDTH, normal
from reelrank.models.strategy import Size, Strategy
from reelrank.models.timelines import FIRST, all_timelines, timelines, timelines_memory
from reelrank.values import Between, SearchSpace, seed_setting, setting

_BYTES_PER_MOVIE, _BYTES_PER_LIKE = 1500, 20
_LIFT = np.float32(WIDTH**0.5)  # of a movie's vector, as an input
# Those of a block, with their shapes and the size of their first weights.
_LAYERS = {
    "asks": (WIDTH, 3 * WIDTH, 0.7),
    "joins": (WIDTH, WIDTH, 0.2),
    "into": (WIDTH, WIDTH, 1),
    "out": (WIDTH, WIDTH, 0.2),
}


@dataclass(frozen=True)
class Sasrec(Strategy):
    length: int = setting(200, 2, 256)
    blocks: int = setting(2, 1, 8)
    dropout: float = setting(0.1, 0, 0.9)
    rate: float = setting(0.003, 1e-6, 1)
    decay: float = setting(0.1, 0, 10)
    epochs: int = setting(20, 1, 10_000)
    steps: int = setting(10_000)  # at most
    effort: float = effort_setting()
    seed: int = seed_setting()

    family = "sasrec"
    search_space: ClassVar[SearchSpace] = {
        "dropout": Between(0.0, 0.6),
        "rate": Between(0.0003, 0.01, log=True),
        "decay": Between(0.01, 2.0, log=True),
        "epochs": Between(5, 40, log=True),
    }

    def fit(self, train: Dataset) -> SasrecScores:
        return SasrecScores(train.learned("sasrec", self), self)

    def learn(self, train: Dataset) -> Arrays:
        count, lines = liked_count(train), all_timelines(train)
        lines = lines.only(lines.grades % 2 > 0)
        no_content = Content(
            np.zeros(count + 1, np.int64),
            np.empty(0, np.int32),
            np.empty(0, np.float32),
            np.ones(count, np.float32),
        )
        no_prior = Prior(np.zeros(count, np.float32), np.zeros((PERIODS + 1, count), np.float32))
        design = Design(
            self._first_weights,
            self.queries,
            heads=1,
            content=no_content,
            lines=lines,
            windows=partial(dated_windows, lines, length=self.length),
            period_edges=np.empty(0, np.int32),
            priors=(no_prior, no_prior),
            shares=np.log(train.catalogue.movies["like_count"].head(count).to_numpy()),
            rate=self.rate,
            dropout=self.dropout,
            vector_decay=self.decay,
        )
        trainer = Trainer(design, [self.seed])
        steps = min(max(self.epochs * trainer.steps_per_round(), FEWEST_STEPS), self.steps)
        return trainer.train(self.effort * steps, train.budget.threads)

    def memory(self, size: Size) -> float:
        return timelines_memory(size) + _BYTES_PER_LIKE * size.likes + _BYTES_PER_MOVIE * size.movies

    def unsuited(self, train: Dataset) -> str:
        return "" if train.is_dated else "the data has no times"

    def queries(self, through: Pass, vectors: Floats, _grades: Ints, pauses: Ints) -> tuple[Floats, Back]:
        """As `trunk.queries`, with one head and no lift. Places count back from the end of a window."""
        firsts, rows = np.flatnonzero(pauses == FIRST), np.arange(len(pauses))
        sizes = np.diff(firsts, append=len(pauses))
        earlier = rows - np.repeat(firsts, sizes)
        places = np.eye(self.length, dtype=np.float32)[np.repeat(sizes, sizes) - 1 - earlier]
        shifts, places_back = through.linear("places", places)

        def block(number: int, inputs: Floats) -> tuple[Floats, Back]:
            asks, joins, into, out = (partial(through.linear, f"{name}{number}") for name in _LAYERS)
            return chain(
                inputs,
                lambda rows: residual(rows, norm, asks, partial(attention, earlier), joins, through.dropout),
                lambda rows: residual(rows, norm, into, relu, out, through.dropout),
            )

        blocks = (partial(block, number) for number in range(self.blocks))
        outputs, trunk_back = chain(_LIFT * vectors + shifts, through.dropout, *blocks, norm)

        def back(slope: Floats) -> Floats:
            slope = trunk_back(np.ascontiguousarray(slope[:, 0, :-1]))
            places_back(slope)
            return _LIFT * slope

        return np.pad(outputs, ((0, 0), (0, 1)))[:, None], back

    def _first_weights(self, random: np.random.Generator) -> Arrays:
        weights = {"places": normal(random, self.length, WIDTH, 1)}
        for block in range(self.blocks):
            weights |= {f"{name}{block}": normal(random, *shape) for name, shape in _LAYERS.items()}
        return weights


class SasrecScores(FactorScores):
    def __init__(self, arrays: Arrays, settings: Sasrec) -> None:
        super().__init__(arrays["vectors"])
        self._through = Pass({name: Rounded(layer.T) for name, layer in arrays.items() if name != "vectors"})
        self._settings = settings

    def queries(self, batch: Histories) -> Floats:
        def read(movies: Ints, grades: Ints, pauses: Ints, lasts: Ints) -> Floats:
            return self._settings.queries(self._through, self.vectors[movies], grades, pauses)[0][
                lasts, 0, :-1
            ]

        lines, queries = timelines(batch), np.zeros((len(batch), WIDTH), np.float32)
        likes = lines.only((lines.grades % 2 > 0) & (lines.movies < len(self.vectors)))
        after_latest(likes, self._settings.length, read, queries, batch.catalogue.threads)
        return queries
