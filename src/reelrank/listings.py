"""The built-in strategies and splits, by name. This file imports nothing heavy, so that `--help` can list them."""

import re
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from reelrank.errors import ReelrankError


@dataclass(frozen=True)
class Listing:
    """A strategy's name is that of its class, in snake case."""

    home: str  # module:Class
    description: str
    label: str | None = None
    is_default: bool = True  # or else it runs only when asked for

    @property
    def name(self) -> str:
        return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", self.home.partition(":")[2]).lower()


BUILT_IN = {
    listing.name: listing
    for listing in (
        Listing("models.charts:MeanRating", "the plain mean rating"),
        Listing("models.charts:DampedMean", "the mean rating, damped lightly"),
        Listing("models.charts:Bayesian", "the mean rating, damped heavily"),
        Listing("models.charts:Popularity", "likes, then the mean of those likes", "S1"),
        Listing("models.genre:Genre", "the genres of the user's likes", "S2"),
        Listing("models.item_cf:ItemCf", "the nearest neighbours of the user's likes", "S3"),
        Listing("models.genre:RecentGenre", "the genres of the user's recent likes", "S4"),
        Listing("rank.classic:Lightgbm", "boosted trees over the offers of S2 to S4", "S5"),
        Listing("rank.classic:EnsembleXgboost", "XGBoost over S5 and the ranks of S2 to S4", "S6"),
        Listing("rank.classic:EnsembleLightgbm", "LightGBM over S5 and the ranks of S2 to S4", "S7"),
        Listing("models.ease:Ease", "a ridge regression from the user's likes"),
        Listing(
            "models.network.strategies:Sequence",
            "a network's guess at the next likes",
        ),
        Listing("models.network.strategies:LongTerm", "a network's guess at likes in the long run"),
        Listing("models.trending:Trending", "likes, faded by their age"),
        Listing("rank.flagship:Flagship", "a learned blend of network, ease and trends"),
        Listing("models.baselines.als:Als", "matrix factors, by alternating least squares", is_default=False),
        Listing(
            "models.baselines.bpr:Bpr", "matrix factors that put likes above other movies", is_default=False
        ),
        Listing("models.baselines.rp3beta:Rp3beta", "a random walk from the user's likes", is_default=False),
        Listing("models.baselines.slim:Slim", "a sparse regression from the user's likes", is_default=False),
        Listing(
            "models.baselines.sasrec:Sasrec", "self-attention over the user's latest likes", is_default=False
        ),
    )
}
DEFAULTS = [name for name, listing in BUILT_IN.items() if listing.is_default]
LABELLED = {listing.label.lower(): listing.name for listing in BUILT_IN.values() if listing.label}

# Each has its rule in sql/split/rules/. The plain `Split` does for one that needs nothing more.
SPLITS = {
    "user-time": "data.splits.by_time:UserTime",
    "global-time": "data.splits.by_time:GlobalTime",
    "leave-last-out": "data.splits.split:Split",
    "random": "data.splits.by_lot:Random",
    "given": "data.splits.given:Given",
    "new-user": "data.splits.by_lot:NewUser",
}

# Each is a file of sql/metrics/, which may read the columns of those before it.
METRICS = (
    "precision",
    "recall",
    "f1",
    "ndcg",
    "hit_rate",
    "composite",
    "mrr",
    "map",
    "tail_ndcg",
)


def load(home: str) -> Any:
    module, _, name = home.partition(":")
    return getattr(import_module(f"reelrank.{module}"), name)


def find_listing(name: str) -> Listing:
    """Look a strategy up by its name or label."""
    key = name.strip().lower().replace("-", "_")
    if listing := BUILT_IN.get(LABELLED.get(key, key)):
        return listing
    raise ReelrankError(f"Unknown strategy {name!r}. Choose from: {', '.join(BUILT_IN)}.")


def own_name(text: str, remedy: str = " Rename it.") -> str:
    """A name for someone's own strategy. It also names a table, so it holds only letters, digits and _.

    It may be that of a baseline, such as `als`, in a run without that one.
    """
    name = re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_")[:60]
    if not name or name in DEFAULTS or name in LABELLED:
        why = "a built-in strategy has that name" if name else "it needs a letter from a to z, or a digit"
        raise ReelrankError(f"Your strategy cannot be called {text!r}: {why}.{remedy}")
    return name
