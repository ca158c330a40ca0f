"""The benchmark from end to end."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import polars as pl

from reelrank.data.cut import Cut, folds
from reelrank.data.inputs import checksums, define_inputs, describe_inputs, reading_notices
from reelrank.data.log import Log, announced_log
from reelrank.errors import ReelrankError
from reelrank.evaluate.checks import check_cut
from reelrank.evaluate.entrants import Entrant, Models, as_tuned, choose, names_a_file, settings_of
from reelrank.evaluate.memory import require_memory, require_memory_to_read
from reelrank.evaluate.outside import inherit_lists, outside_rows, results_of_run
from reelrank.evaluate.records import record_fit_times, record_inputs, record_rankers, record_steps
from reelrank.evaluate.results import build_results, strategy_rows
from reelrank.evaluate.scoring import score
from reelrank.evaluate.verdict import likes_in_words
from reelrank.progress import log
from reelrank.settings import Settings
from reelrank.sources.locate import Source, locate
from reelrank.threads import starting_numba
from reelrank.workspace.cache import Cache
from reelrank.workspace.manifest import Run
from reelrank.workspace.relations import Union
from reelrank.workspace.runs import add_run, now
from reelrank.workspace.store import Store
from reelrank.workspace.tables import Tables, tables_of_run


def run_benchmark(
    store: Store, data: str | Path | None, settings: Settings, models: Models, name: str
) -> Run:
    """The run enters the workspace only once it is whole. Until then it adds to the cache and changes nothing."""
    entrants = choose(settings.strategies, models, settings.as_dict())
    if settings.tune and not any(entrant.search_space for entrant in entrants):
        raise ReelrankError("--tune has nothing to vary in these strategies. Add one such as ease, or all.")
    source = locate(data, settings.test)
    require_memory_to_read(store.cache.budget, source, [entrant.strategy for entrant in entrants])
    store.lock()
    inputs = describe_inputs(source, store.manifest.everything)
    run = Run(name, "", source.name, source.synthetic, inputs, settings.as_dict())
    tables = _Benchmark(store.cache, run, source).scored(entrants, store.manifest.everything)
    record_inputs(tables, run)
    for shown in list(store.cache.shown.values()):
        is_there = (store.root / shown.table.key).exists()  # though it may be damaged
        if is_there or (shown.is_kept and not shown.query):
            shown.table.ensure()
    record_steps(tables)
    run.finished_at = now()
    add_run(store, run)
    return run


def rebuild(store: Store, run: Run, key: str) -> None:
    """Make a damaged table of a finished run again, if the code, and any input files that it needs, are the same."""
    cache = Cache(store.cache.budget, store.root, store.try_lock, store.manifest.older)
    log.warning("%s in the workspace is damaged. Rebuilding it.", key)
    with suppress(ReelrankError):
        source = locate(run.inputs["ratings"]["path"], run.settings.get("test"))
        if checksums(describe_inputs(source, [run])) == checksums(run.inputs):
            # Nobody who only reads a workspace has asked to run the files that it names.
            built_in = ["popularity" if names_a_file(text) else text for text in run.settings["strategies"]]
            _Benchmark(cache, replace(run, notices=[]), source).scored(choose(built_in, (), run.settings), [])
    with suppress(ReelrankError):
        if key not in cache.asked and run.settings.get("folds", 1) == 1:
            results_of_run(tables_of_run(cache, run, Settings.stored(run.settings).variables), run, {})
    record_inputs(Tables(cache, {}), run)
    if key in cache.asked:
        cache.asked[key].ensure()


class _Benchmark:
    def __init__(self, cache: Cache, run: Run, source: Source) -> None:
        self._run, self._settings = run, Settings.stored(run.settings)
        tables = Tables(cache, self._settings.variables)
        self._inputs = define_inputs(tables, source, run.inputs, self._settings.reading)

    def scored(self, entrants: Sequence[Entrant], earlier_runs: Sequence[Run]) -> Tables:
        ratings, settings = self._read(entrants), self._settings
        split = settings.split_of(ratings.is_dated)
        self._run.settings = self._run.settings | {"split": split.name}
        if not (settings.split or ratings.is_dated):
            self._say([f"The data has no times, so it gets the {split.name} split."])
        cuts = list(map(self._checked, folds(ratings, split, settings.folds)))
        distinct = len({cut.tables["eval_users"].key for cut in cuts})
        if distinct < len(cuts):
            self._say([f"Only {distinct} of the folds differ: this split has no other users or draws."])

        left_out: dict[str, str] = {}
        entered = [self._tuned(cut, entrants) for cut in cuts]
        by_fold = [score(cut, theirs, left_out) for cut, theirs in zip(cuts, entered, strict=True)]
        self._explain(left_out, is_everyone=len(left_out) == len(entrants))
        entrants = [entrant for entrant in entered[0] if entrant.name not in left_out]
        self._run.settings = self._run.settings | {
            "tuned": {one.name: one.tuned for one in entrants if one.tuned}
        }

        names = [entrant.name for entrant in entrants]
        outside = inherit_lists(cuts[0].tables, earlier_runs, names) if settings.folds == 1 else {}
        self._run.outside = list(outside)
        rows = [
            (
                one.name,
                one.label,
                one.description,
                settings_of(one.strategy) | dict(one.tuned),
                bool(one.tuned),
            )
            for one in entrants
        ]
        lists = [{name: scored[name].lists for name in names} | outside for scored in by_fold]
        tables = build_results(
            list(zip([cut.tables for cut in cuts], lists, strict=True)),
            pl.concat([strategy_rows(rows), outside_rows(outside)]),
        )
        record_rankers(tables, {name: by_fold[0][name] for name in names})
        record_fit_times(tables, {name: by_fold[0][name] for name in names})
        return tables

    def _tuned(self, cut: Cut, entrants: Sequence[Entrant]) -> list[Entrant]:
        """Each fold has its own trials, as one's validation cut may hold another's test rows."""
        if not self._settings.tune:
            return [as_tuned(entrant, self._settings.as_dict()) for entrant in entrants]
        from reelrank.evaluate.tuning import tuned

        return tuned(cut, entrants, self._settings.tune, self._settings.seed)

    def _read(self, entrants: Sequence[Entrant]) -> Log:
        tables, roles = self._inputs, ["ratings", "tags", "links", *["test"] * ("test" in self._run.inputs)]
        with starting_numba():
            ratings = announced_log(tables, has_test="test" in roles)
        self._run.notices += ratings.notices
        strategies = [as_tuned(entrant, self._settings.as_dict()).strategy for entrant in entrants]
        require_memory(ratings, strategies, has_trials=self._settings.tune > 0)
        for notice in reading_notices(
            tables, *roles[1:]
        ):  # They name folders, so the report does not get them.
            log.warning("%s", notice)
        skipped = Union([tables[f"skipped_{role}"] for role in roles])
        table = tables.store("skipped_rows", tables.query("skipped_rows", skipped=skipped))
        if self._settings.reading.skip_bad_rows and (count := table.scan().select(pl.len()).collect().item()):
            self._say([f"The table skipped_rows holds {count:,} of the input's lines."])
        return ratings

    def _checked(self, cut: Cut) -> Cut:
        notices = check_cut(cut)
        if not cut.tables.label(""):
            top, threshold = cut.tables.read("rating_scale").row(0)
            lowest = cut.tables.read("movie_totals")["lowest_rating"].min()
            log.info("%s, on a scale up to %g.", likes_in_words(threshold, lowest == top).capitalize(), top)
            self._say([cut.split.notice, *notices])
        return cut

    def _explain(self, left_out: Mapping[str, str], is_everyone: bool) -> None:
        by_reason = {why: [name for name in left_out if left_out[name] == why] for why in left_out.values()}
        lines = [f"{' and '.join(names)}: {why}." for why, names in by_reason.items()]
        if is_everyone:
            raise ReelrankError("\n".join(f"Cannot run {line}" for line in lines))
        self._say(f"Leaving out {line}" for line in lines)

    def _say(self, notices: Iterable[str]) -> None:
        for notice in filter(None, notices):
            log.warning("%s", notice)
            self._run.notices.append(notice)
