"""A log after a split: train for the models; test, truth and folds for scoring them."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from reelrank.data.dataset import Dataset
from reelrank.data.inputs import define_inputs, describe_inputs
from reelrank.data.log import Log, announced_log, count_ratings, scale_of, store_latest
from reelrank.data.splits.by_lot import Newcomers, Random
from reelrank.data.splits.by_time import GlobalTime
from reelrank.data.splits.split import Split
from reelrank.data.validation import Validation
from reelrank.sources.locate import locate
from reelrank.sources.reading import Reading
from reelrank.sql_files import sql_files
from reelrank.workspace.cache import Stored
from reelrank.workspace.tables import Tables

# All that models can reach. No held-out row is in these, or can be had through them.
_FOR_MODELS = ("train", "train_tags", "rating_scale", "movies", "movie_genres", "user_ranges")
_FEWEST_FIT_USERS = 30  # With fewer, as under --eval-share 1, rankers learn from an inner cut of everybody.


class Cut:
    def __init__(self, log: Log, split: Split, view: Tables | None = None, is_inner: bool = False) -> None:
        """`view` is a child of the log's tables that names the results, or picks the fold."""
        self.split = split
        test_repeats = split.test_repeats(log)
        self.tables = tables = split.tables(
            (view or log.tables).child(dated=log.is_dated, may_overlap=test_repeats is not None)
        )
        tables.define(
            train=store_latest(tables, "train", tables.query("train"), log.repeats),
            test=store_latest(tables, "test", tables.query("test"), test_repeats),
        )
        if log.keeps_scale:
            scale = _shown_log_scale(tables)
        else:
            scale = tables.store("rating_scale", scale_of(tables, count_ratings(tables, tables["train"])))
        tables.define(rating_scale=scale)
        self.train = Dataset(
            tables.only(*_FOR_MODELS),
            log.is_dated,
            self._validations,
            split.has_one_cutoff,
            is_inner=is_inner,
        )
        tables.borrow(self.train.tables, "user_stats", "movie_stats")

    def for_trials(self) -> Validation:
        """An inner cut under every split, so that no test row has a say in tuning."""
        log = _as_log(self.train)
        validation = _inner_cut(log, self.split.validation(log), False, "train")
        validation.train.is_for_trials = True
        return validation

    def _validations(self) -> Iterator[Validation]:
        fit_users = self.tables.scan("user_folds").select((pl.col("fold") == "fit").sum()).collect().item()
        spares_eval_users = fit_users >= _FEWEST_FIT_USERS
        if self.split.teaches_with_test_rows and spares_eval_users:
            yield Validation(self.train, self.tables, spares_eval_users=True)
        else:
            yield from _inner_cuts(self.train, self.split, spares_eval_users, "train")


def folds(log: Log, split: Split, count: int) -> Iterator[Cut]:
    """Each scores the next share of the users. The first is the split as it would be alone."""
    cut = Cut(log, split.settled(log))
    yield cut
    for number in range(1, count):
        view = log.tables.named(f"fold{number + 1}_", note=f"Fold {number + 1}.")
        eval_from = round(number * log.tables.variables["eval_share"] % 1, 12)
        cut = Cut(log, cut.split.next_fold(cut.tables), view.child(eval_from=eval_from))
        yield cut


def uncut(log: Log) -> Dataset:
    """Every rating, for models that serve people. Their rankers learn to predict later likes, if there are times."""
    tables = log.tables
    manner = GlobalTime(train_share=tables.variables["train_share"]) if log.is_dated else Random()
    scale = _shown_log_scale(tables)
    everything = tables.child().define(train=tables["ratings"], train_tags=tables["tags"], rating_scale=scale)

    def validations() -> Iterator[Validation]:
        yield from _inner_cuts(dataset, manner, False, "all ratings")
        yield _inner_cut(_as_log(dataset), Newcomers(), False, "all ratings")

    dataset = Dataset(everything.only(*_FOR_MODELS), log.is_dated, validations, is_for_now=True)
    return dataset


def read_uncut(tables: Tables, data: str | Path, reading: Reading) -> Dataset:
    source = locate(data)
    return uncut(announced_log(define_inputs(tables, source, describe_inputs(source, []), reading)))


def _shown_log_scale(tables: Tables) -> Stored:
    return tables.show("rating_scale", tables.stored("log_scale"), sql_files()["rating_scale"].comment)


def _inner_cuts(train: Dataset, outer: Split, spares_eval_users: bool, of_what: str) -> Iterator[Validation]:
    """The usual one. Where lists are for a later time, also one before that, and one between each user's visits."""
    log = _as_log(train)
    yield (first := _inner_cut(log, outer.validation(log), spares_eval_users, of_what))
    if sittings := outer.sittings(log):
        yield _inner_cut(_as_log(first.train), outer.validation(log), spares_eval_users, of_what)
        yield _inner_cut(log, sittings, spares_eval_users, of_what)


def _as_log(train: Dataset) -> Log:
    """Inner cuts start from a Dataset, so whatever a split does, it has only train rows to do it to."""
    tables = train.tables.only("movies", "movie_genres", "user_ranges")
    tables.define(
        log=train.tables["train"], tags=train.tables["train_tags"], log_scale=train.tables["rating_scale"]
    )
    return Log(tables, train.is_dated, keeps_scale=True)


def _inner_cut(log: Log, split: Split, spares_eval_users: bool, of_what: str) -> Validation:
    split = split.settled(log)
    view = log.tables.named(
        split.inner_prefix, note=f"For tuning, or training rankers: {of_what}, cut again.", is_kept=False
    )
    cut = Cut(log, split, view, is_inner=True)
    return Validation(cut.train, cut.tables, spares_eval_users, split.has_newcomers)
