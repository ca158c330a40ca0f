"""Scoring together the requests that are waiting. A batch costs little more than one, and gives the same lists."""

from collections import defaultdict
from concurrent.futures import Future
from dataclasses import dataclass, field
from queue import SimpleQueue
from threading import Thread

import polars as pl

from reelrank.data.arrays import Flags
from reelrank.recommend.people import Person
from reelrank.recommend.recommender import Manner, Recommender

_MOST_AT_ONCE = 32


@dataclass
class Order:
    recommender: Recommender
    manner: Manner
    person: Person
    allowed: Flags
    result: Future[pl.DataFrame] = field(default_factory=Future)


class Batcher:
    """One thread does all scoring, so no model needs to be safe for threads. Nobody waits for a batch to fill."""

    def __init__(self) -> None:
        self._waiting = SimpleQueue[Order]()
        Thread(target=self._work, daemon=True).start()

    def submit(self, order: Order) -> Future[pl.DataFrame]:
        self._waiting.put(order)
        return order.result

    def _work(self) -> None:
        while True:
            batches = self._next_batches()
            while batches:  # None is kept afterwards: it might be all that holds on to a replaced model.
                _serve(batches.pop(0))

    def _next_batches(self) -> list[list[Order]]:
        orders = [self._waiting.get()]
        orders += [self._waiting.get() for _ in range(min(self._waiting.qsize(), _MOST_AT_ONCE - 1))]
        batches = defaultdict[tuple[Recommender, Manner], list[Order]](list)
        for order in orders:
            if order.result.set_running_or_notify_cancel():
                batches[order.recommender, order.manner].append(order)
        return list(batches.values())


def _serve(orders: list[Order]) -> None:
    first = orders[0]
    try:
        lists = first.recommender.each([o.person for o in orders], [o.allowed for o in orders], first.manner)
    except Exception as error:
        if len(orders) == 1:
            first.result.set_exception(error)
        else:  # so that only the one at fault fails
            for order in orders:
                _serve([order])
    else:
        for order, rows in zip(orders, lists, strict=True):
            order.result.set_result(rows)
