"""The built-in strategies, by name. This file imports nothing heavy, so that `--help` can list them."""

import re
from dataclasses import dataclass

from reelrank.errors import ReelrankError


@dataclass(frozen=True)
class Listing:
    name: str
    label: str | None
    description: str
    family: str = "classic"  # Strategies of a family share models, so they are scored in one pass.
    needs_genres: bool = False


BUILT_IN = {
    listing.name: listing
    for listing in (
        Listing("mean_rating", None, "the plain mean rating"),
        Listing("damped_mean", None, "the mean, damped lightly toward the overall mean"),
        Listing("bayesian", None, "the mean, damped heavily"),
        Listing("popularity", "S1", "likes, then the mean of those likes"),
        Listing("genre", "S2", "the genres of the user's likes", needs_genres=True),
        Listing("item_cf", "S3", "the nearest neighbours of the user's likes"),
        Listing("recent_genre", "S4", "the genres of the user's recent likes", needs_genres=True),
        Listing("lightgbm", "S5", "the base model, over the pool of S2 to S4"),
        Listing("ensemble_xgboost", "S6", "an XGBoost meta-ranker over that pool"),
        Listing("ensemble_lightgbm", "S7", "a LightGBM meta-ranker over that pool"),
        Listing(
            "ease", None, "a ridge regression from the user's likes, over the most rated movies", "flagship"
        ),
        Listing(
            "sequence", None, "what gets liked next after such a history, by a small network", "flagship"
        ),
        Listing("long_term", None, "what gets liked in the long run, by the same network", "flagship"),
        Listing("trending", None, "likes in the 30 days before the user's last rating", "flagship"),
        Listing("flagship", None, "a LightGBM ranker over the pool of those four", "flagship"),
    )
}
LABELLED = {listing.label.lower(): listing.name for listing in BUILT_IN.values() if listing.label}


def find_listing(name: str) -> Listing:
    """Look a strategy up by its name or label."""
    key = name.lower().replace("-", "_")
    if listing := BUILT_IN.get(LABELLED.get(key, key)):
        return listing
    raise ReelrankError(f"Unknown strategy {name!r}. Choose from: {', '.join(BUILT_IN)}.")


def own_name(text: str, remedy: str = " Rename it.") -> str:
    """A name for someone's own strategy. It also names a table, so it holds only letters, digits and _."""
    name = re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_")[:60]
    if not name or name in BUILT_IN or name in LABELLED:
        why = "a built-in strategy has that name" if name else "it needs a letter from a to z, or a digit"
        raise ReelrankError(f"Your strategy cannot be called {text!r}: {why}.{remedy}")
    return name
