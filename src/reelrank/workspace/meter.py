"""Wall time and peak resident memory of a stretch of work."""

import threading
import time

import psutil

_SAMPLE_SECONDS = 0.02


class Meter:
    """Samples this process while its `with` block runs."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self.peak_bytes = 0
        self._process = psutil.Process()
        self._done = threading.Event()
        self._sampler = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> Meter:
        self._start = time.perf_counter()
        self._sampler.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._sampler.join()
        self.seconds = time.perf_counter() - self._start

    def _watch(self) -> None:
        while True:
            finished = self._done.wait(_SAMPLE_SECONDS)
            self.peak_bytes = max(self.peak_bytes, self._process.memory_info().rss)
            if finished:
                return
