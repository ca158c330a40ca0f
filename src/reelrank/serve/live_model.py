"""The model being served, which a refit replaces between one request and the next."""

import gc
import time
from dataclasses import dataclass
from pathlib import Path
from threading import Thread

from reelrank.data.mapping import shed_pages
from reelrank.progress import log
from reelrank.recommend.folder.layout import About
from reelrank.recommend.folder.loading import load_kit
from reelrank.recommend.recommender import Recommender
from reelrank.recommend.rehearsal import rehearse
from reelrank.workspace.budget import Budget, return_freed_memory

_POLL_SECONDS = 0.5


@dataclass(frozen=True)
class Loaded:
    about: About
    recommender: Recommender


class LiveModel:
    """A request takes `current` once, and so finishes on the model that it began with."""

    def __init__(self, root: Path, budget: Budget, trust_code: bool) -> None:
        self._root, self._budget, self._trust_code = root, budget, trust_code
        self.current, self._problem = self._load(), ""

    def watch(self) -> None:
        def poll() -> None:
            while True:
                time.sleep(_POLL_SECONDS)
                self.refresh()

        _settle()
        Thread(target=poll, daemon=True).start()

    def refresh(self) -> None:
        """A folder that is missing, half copied or damaged leaves the old model in service."""
        try:
            if About.read(self._root).fit != self.current.about.fit:
                shed_pages(0)
                self.current = self._load()
                time.sleep(_POLL_SECONDS)  # for the requests that the old one is still answering
                gc.unfreeze()
                gc.collect()  # frees it
                _settle()
                log.info(
                    "Now serving %s, fitted at %s.", self.current.about.strategy, self.current.about.fitted_at
                )
            self._problem = ""
        except Exception as error:  # Someone's own model may raise anything.
            if str(error) != self._problem:
                self._problem = str(error)
                log.warning("%s Still serving the earlier model.", error)

    def _load(self) -> Loaded:
        about, kit = load_kit(self._root, self._budget, self._trust_code)
        recommender = Recommender(kit)
        rehearse(recommender, [])  # so that no request waits for kernels to load
        return Loaded(about, recommender)


def _settle() -> None:
    """Spare all that is loaded from later collections, each of which would stall every request."""
    gc.freeze()
    return_freed_memory()
