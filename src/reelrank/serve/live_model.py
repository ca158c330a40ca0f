"""The model being served, which a refit replaces between one request and the next."""

import time
from dataclasses import dataclass
from pathlib import Path
from threading import Thread

from reelrank.progress import held_back, log
from reelrank.recommend.folder.layout import About
from reelrank.recommend.folder.loading import load_kit
from reelrank.recommend.people import Person
from reelrank.recommend.recommender import Recommender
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

        Thread(target=poll, daemon=True).start()

    def refresh(self) -> None:
        """A folder that is missing, half copied or damaged leaves the old model in service."""
        try:
            if About.read(self._root).fit != self.current.about.fit:
                self.current = self._load()
                return_freed_memory()
                log.info(
                    "Now serving %s, fitted at %s.", self.current.about.strategy, self.current.about.fitted_at
                )
            self._problem = ""
        except Exception as error:  # Someone's own model may raise anything.
            if str(error) != self._problem:
                self._problem = str(error)
                log.warning("%s Still serving the earlier model.", error)

    def _load(self) -> Loaded:
        """It makes one list, so that no request waits for kernels to load."""
        about, kit = load_kit(self._root, self._budget, self._trust_code)
        recommender = Recommender(kit)
        with held_back(0):
            person = recommender.requests.person(None, Person(), [kit.catalogue.movies["movie_id"][0]], [])
            recommender.each([person], [kit.catalogue.rated], recommender.manner([person], None, 1, None))
        return Loaded(about, recommender)
