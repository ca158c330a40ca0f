"""The calls that start from data."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from reelrank import defaults
from reelrank.api.arguments import FileOrFrame, Genres, PathLike, Years, as_filter, as_length, as_path
from reelrank.api.model import FittedModel
from reelrank.api.workspace import Workspace, open_store, tables_of
from reelrank.errors import ReelrankError, plain_errors
from reelrank.frames import as_file
from reelrank.settings import Settings, reading_of
from reelrank.workspace import layout, runs
from reelrank.workspace.budget import Budget
from reelrank.workspace.cache import Cache
from reelrank.workspace.tables import Tables

if TYPE_CHECKING:
    from reelrank.data.dataset import Dataset
    from reelrank.evaluate.entrants import Models
    from reelrank.models.from_model import Model
    from reelrank.models.strategy import Strategy
    from reelrank.recommend.built_kit import Choice
    from reelrank.recommend.top import Top


def benchmark(
    data: FileOrFrame = None,
    *,
    workspace: PathLike = defaults.WORKSPACE,
    run: str | None = None,
    memory: str = defaults.MEMORY,
    threads: int | None = None,
    config: PathLike | None = None,
    models: Models = (),
    test: FileOrFrame = None,
    **settings: Any,
) -> Workspace:
    """Add a run to the workspace, reusing what others have made. Keywords override the `config` file."""
    if run is not None:
        runs.check_name(run)
    with (
        open_store(workspace, Budget.parse(memory, threads), create=True) as store,
        as_file(data, "ratings") as place,
        as_file(test, "test") as test_file,
    ):
        from reelrank.evaluate.benchmark import run_benchmark

        run_benchmark(store, place, Settings.load(config, settings | {"test": test_file}), models, run or "")
    return Workspace(workspace, run=run, memory=memory, threads=threads)


def fit(
    data: FileOrFrame = None,
    output: PathLike | None = None,
    *,
    strategy: Choice = defaults.STRATEGY,
    histories: bool = True,
    workspace: PathLike = defaults.WORKSPACE,
    run: str | None = None,
    memory: str = defaults.MEMORY,
    threads: int | None = None,
    config: PathLike | None = None,
    **settings: Any,
) -> FittedModel:
    """Fit a strategy on all ratings, and save it as a folder that needs nothing else.

    Without `data`, it takes the ratings and settings of the workspace. With both `data` and `run`, only the settings.
    """
    if output is None:
        raise ReelrankError("fit needs an output: the folder to write.")
    settings = {name: value for name, value in settings.items() if value is not None}
    if data is None and (run or layout.is_workspace(as_path(workspace))):
        if config or settings:
            raise ReelrankError("Without DATA, fit uses the settings of the run. Give DATA to change them.")
        opened = Workspace(workspace, run=run, memory=memory, threads=threads)
        return opened.fit(output, strategy=strategy, histories=histories)
    if run and config:
        raise ReelrankError("Take the settings from --run or from --config, not from both.")
    budget, root = Budget.parse(memory, threads), as_path(output)
    budget.bind_libraries()
    of_run = Workspace(workspace, run=run).record.settings if run else {}
    with plain_errors(), as_file(data, "ratings") as place:
        from reelrank.recommend.built_kit import kit_of_data
        from reelrank.recommend.folder.saving import claimed, save_model
        from reelrank.sources.locate import locate

        chosen, source = Settings.load(config, of_run | settings), locate(place)
        with claimed(root):
            # The log's tables lie elsewhere, so that not even a kill leaves them in a folder that gets shipped.
            kit = kit_of_data(source, chosen, Cache(budget), strategy)
            save_model(kit, strategy, root, source.name, histories)
    return FittedModel(root, budget, trust_code=True)


def load(
    model: PathLike, *, trust_code: bool = False, memory: str = defaults.MEMORY, threads: int | None = None
) -> FittedModel:
    """Open a folder that `fit` wrote. One with somebody else's Python in it needs `trust_code`."""
    return FittedModel(as_path(model), Budget.parse(memory, threads), trust_code)


def top(
    data: FileOrFrame = None,
    *,
    damping: float | str = "auto",
    n: int = defaults.LIST_LENGTH,
    genre: Genres = None,
    year: Years = None,
    workspace: PathLike = defaults.WORKSPACE,
    run: str | None = None,
    memory: str = defaults.MEMORY,
    threads: int | None = None,
    **reading: Any,
) -> Top:
    """Rank movies by their damped mean. Without `data`, it ranks what the workspace holds."""
    with (
        open_store(workspace, Budget.parse(memory, threads), create=True) as store,
        as_file(data, "ratings") as place,
    ):
        from reelrank.recommend.top import top_movies

        held = store.run(run) if run or store.manifest.everything else None
        given = (place, reading_of(reading), damping, as_length(n), as_filter(genre, year))
        return top_movies(store, held, partial(tables_of, store), *given)


def strategy(name: str | Model, /, **settings: Any) -> Strategy:
    """A built-in strategy with these settings, or a `Model` as a strategy."""
    from reelrank.evaluate.entrants import configured, from_text, from_value

    entrant = from_text(name, {}) if isinstance(name, str) else from_value(name)
    return configured(entrant.strategy, settings, entrant.name)


def dataset(
    data: FileOrFrame, *, memory: str = defaults.MEMORY, threads: int | None = None, **settings: Any
) -> Dataset:
    """All of the ratings, for a strategy to be fitted on. It needs no workspace: its tables go when it does."""
    budget = Budget.parse(memory, threads)
    budget.bind_libraries()
    with plain_errors(), as_file(data, "ratings") as place:
        from reelrank.data.cut import read_uncut

        chosen = Settings.load(None, settings)
        return read_uncut(Tables(Cache(budget), chosen.variables), place, chosen.reading)
