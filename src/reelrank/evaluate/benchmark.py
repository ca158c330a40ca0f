"""The benchmark from end to end."""

from collections.abc import Sequence
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path

from reelrank.errors import ReelrankError
from reelrank.evaluate import own_strategies
from reelrank.evaluate.own_strategies import OwnStrategy
from reelrank.evaluate.records import record_inputs
from reelrank.evaluate.results import build_results, outside_strategies
from reelrank.evaluate.scoring import lists_table, score_eval_users
from reelrank.listings import BUILT_IN, Listing, find_listing
from reelrank.progress import log
from reelrank.rank.footprint import require_memory, require_memory_to_read
from reelrank.rank.strategies import Strategies
from reelrank.retrieve.from_model import Model
from reelrank.retrieve.history import History
from reelrank.settings import Settings
from reelrank.sources.locate import Source, locate
from reelrank.threads import starting_numba
from reelrank.workspace.runs import new_run
from reelrank.workspace.scope import Scope
from reelrank.workspace.staging import stage_ratings, stage_tags_and_links
from reelrank.workspace.store import Store


def run_benchmark(store: Store, data: str | Path | None, settings: Settings, models: Sequence[Model]) -> None:
    built_in, own = _choose(settings, models)
    source = locate(data)
    require_memory_to_read(store, source, settings, built_in)
    outside = outside_strategies(store)
    with ExitStack() as stack:
        with starting_numba():
            stack.enter_context(new_run(store, source, settings))
        _run(store, source, built_in, own)
    for name in sorted(set(outside) - set(outside_strategies(store))):
        log.warning("%s left the leaderboard, as what it was scored on has changed. Evaluate it again.", name)


def _run(store: Store, source: Source, built_in: list[Listing], own: list[OwnStrategy]) -> None:
    stage_ratings(store, source)
    require_memory(store, [listing for listing in built_in if lists_table(listing.name) not in store])
    stage_tags_and_links(store, source)
    record_inputs(store)

    scope = Scope.of_split(store)
    _check_split(scope)
    built_in = _suited(scope, built_in, alone=not own)
    for family, members in groupby(built_in, lambda listing: listing.family):
        if names := [listing.name for listing in members if lists_table(listing.name) not in store]:
            strategies = Strategies(History(scope), inner_cut=store.settings.split == "global-time")
            score_eval_users(
                strategies.history, f"{family} lists", {name: strategies[name] for name in names}
            )
            del strategies  # One family's models leave memory before the next one's arrive.
    for strategy in own:
        _score_own(scope, strategy)
    build_results(scope, [*built_in, *(strategy.listing for strategy in own)])


def _choose(settings: Settings, models: Sequence[Model]) -> tuple[list[Listing], list[OwnStrategy]]:
    files = {given: own_strategies.from_file(given) for given in settings.strategies}
    named = {find_listing(given) for given, file in files.items() if file is None}
    own = [file for file in files.values() if file] + [own_strategies.from_model(model) for model in models]
    names = [strategy.listing.name for strategy in own]
    if len(set(names)) < len(names):
        raise ReelrankError(f"Your strategies need different names, but are called {', '.join(names)}.")
    return [listing for listing in BUILT_IN.values() if listing in named or not files], own


def _check_split(scope: Scope) -> None:
    settings, scale = scope.store.settings, scope.read("rating_scale").row(0, named=True)
    log.info(
        "A like is a rating of %g or more, on a scale up to %g.", scale["like_threshold"], scale["scale_top"]
    )
    if scale["scale_top"] <= 0:
        raise ReelrankError("No rating is above zero. Shift the scale so that its top is positive.")
    if scale["like_threshold"] > scale["scale_top"]:
        raise ReelrankError(
            f"No rating can be a like: the scale ends at {scale['scale_top']:g}. Check --like."
        )
    if scope.scan("train").head(1).collect().is_empty():
        cause = "the cutoff is before every rating" if settings.cutoff else "too few ratings precede others"
        raise ReelrankError(
            f"Too little data: the {settings.split} split leaves nothing to train on, as {cause}."
        )
    if scope.read("eval_users").is_empty():
        remedy = "an earlier --cutoff" if settings.cutoff else "more data"
        raise ReelrankError(
            f"Too little data: no eval user has a like after their cutoff. "
            f"Use {remedy}, a larger --eval-share, or a --like below {scale['like_threshold']:g}."
        )


def _suited(scope: Scope, listings: list[Listing], alone: bool) -> list[Listing]:
    unsuited = [listing.name for listing in listings if listing.needs_genres]
    if not unsuited or not scope.read("movie_genres").is_empty():
        return listings
    why = (
        f"{' and '.join(unsuited)}: the data has no genres. They come from a movies file beside the ratings."
    )
    if alone and len(unsuited) == len(listings):
        raise ReelrankError(f"Cannot run {why}")
    log.warning("Leaving out %s", why)
    return [listing for listing in listings if not listing.needs_genres]


def _score_own(scope: Scope, own: OwnStrategy) -> None:
    """Always afresh: a Python model may hold any state, and a query may read any file."""
    name = own.listing.name
    scope.store.drop([lists_table(name)])
    strategy = own.make(Strategies(History(scope), inner_cut=False)["popularity"])
    own_share = score_eval_users(strategy.history, f"{name} lists", {name: strategy})[name]
    if not own_share:
        raise ReelrankError(
            f"{name} scores no unseen movie for any eval user. Check its ids, and for null scores."
        )
    if own_share < 0.99:
        log.warning(
            "%s left %.0f%% of its places empty; they were filled from popularity.",
            name,
            100 * (1 - own_share),
        )
