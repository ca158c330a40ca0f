"""--tune: equal trials on an inner cut, which outlive a kill, and whose winners repeat the run."""

import json
import tomllib
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import polars as pl
import pytest
from support import LISTS, cli, read_data, refusal, write_data

import reelrank
from reelrank.models import gram
from reelrank.models.choosing import Judge

SETTINGS = {"strategies": "S1,S3,ease,rp3beta:beta=0.2:name=walk", "tune": 4, "eval_share": 0.3}
TRIALS = "select strategy, trial, settings, ndcg from trials order by all"


@pytest.fixture(scope="module")
def tuned(demo_data, tmp_path_factory):
    return reelrank.benchmark(demo_data, workspace=tmp_path_factory.mktemp("tuned"), **SETTINGS)


def test_each_gets_as_many_trials_from_its_usual_settings_and_the_best_is_taken(tuned):
    trials = {name: rows for (name,), rows in tuned.sql(TRIALS).group_by("strategy")}
    assert set(trials) == {"item_cf", "ease", "walk"}
    assert all(rows["trial"].to_list() == [1, 2, 3, 4] for rows in trials.values())
    assert trials["ease"]["settings"][0] == '{"ridge": 300.0}' and trials["ease"]["ndcg"].n_unique() > 1
    used = {
        name: json.loads(text) for name, text in tuned.sql("select strategy, settings from strategies").rows()
    }
    for name, rows in trials.items():
        assert json.loads(rows["settings"][rows["ndcg"].arg_max()]).items() <= used[name].items()
    assert used["walk"]["beta"] == 0.2 and "beta" not in trials["walk"]["settings"][1]
    assert set(tuned.leaderboard().filter("is_tuned")["strategy"]) == set(trials)
    assert "movie_neighbours_2" not in tuned.record.tables and len(list(tuned.path.glob("models/ease*"))) == 1


def test_a_trial_scores_what_a_benchmark_of_train_does(tuned, tmp_path):
    inner = reelrank.benchmark(tuned.sql("from train"), workspace=tmp_path, strategies="ease", eval_share=1)
    ndcg = inner.leaderboard().filter(k=10, cohort="all")["ndcg"].item()
    assert tuned.sql("select ndcg from trials where strategy = 'ease' and trial = 1").item() == pytest.approx(
        ndcg
    )


def test_other_test_rows_change_no_trial(tuned, demo_data, tmp_path):
    """Not even those of fit users, from which rankers learn under user-time."""
    data = read_data(demo_data)
    held = tuned.sql("select user_id userId, movie_id movieId, true is_held from test")
    ratings = data["ratings"].join(held, on=["userId", "movieId"], how="left", maintain_order="left")
    flipped = pl.when("is_held").then(5.5 - pl.col("rating")).otherwise("rating")
    folder = write_data(
        tmp_path / "data", **data | {"ratings": ratings.with_columns(rating=flipped).drop("is_held")}
    )
    after = reelrank.benchmark(folder, workspace=tmp_path / "w", **SETTINGS)
    assert not tuned.sql("from truth order by all").equals(after.sql("from truth order by all"))
    assert tuned.sql(TRIALS).equals(after.sql(TRIALS))


def test_the_printed_settings_repeat_the_run_without_trials(tuned, demo_data, warm_cache, tmp_path):
    cli("settings", "--workspace", tuned.path, "--output", tmp_path / "run.toml")
    winners = tomllib.loads((tmp_path / "run.toml").read_text("utf-8"))["tuned"]
    printed = cli("benchmark", demo_data, "--workspace", warm_cache, "--config", tmp_path / "run.toml").stdout
    again = reelrank.Workspace(warm_cache)
    assert again.sql(LISTS).equals(tuned.sql(LISTS)) and "trials" not in again.record.tables
    assert "ease †" in printed and "popularity †" not in printed
    page = again.report().read_text("utf-8")
    assert "ease †" in page and "Accuracy against fitting time" in page
    for name, best in winners.items():
        values = reelrank.strategy("rp3beta:beta=0.2" if name == "walk" else name, **best)
        assert again.recommend(user=1, strategy=name).equals(again.recommend(user=1, strategy=values))
    assert winners["item_cf"] != {"neighbours": 50}


def test_trials_outlive_a_kill_and_share_one_gram_matrix(tuned, demo_data, warm_cache, monkeypatch):
    judged, counted, ndcg, gram_of = [], [], Judge.ndcg, gram.gram_of

    def judge(self, strategy):
        judged.append(strategy)
        if len(judged) == 3:
            raise KeyboardInterrupt
        return ndcg(self, strategy)

    monkeypatch.setattr(Judge, "ndcg", judge)
    monkeypatch.setattr(gram, "gram_of", lambda *given: counted.append(1) or gram_of(*given))
    settings = SETTINGS | {"strategies": "ease", "workspace": warm_cache}
    with pytest.raises(KeyboardInterrupt):
        reelrank.benchmark(demo_data, **settings)
    assert len(counted) == 1
    run = reelrank.benchmark(demo_data, **settings)
    assert len(judged) == 5 and run.sql(TRIALS).equals(tuned.sql(TRIALS).filter(strategy="ease"))


if TYPE_CHECKING:  # so that the annotation below cannot be evaluated
    from numbers import Real


class Als(reelrank.Model):
    """It has a baseline's name, as a user's own could before there was one."""

    search_space: ClassVar = {"power": [-1, 1], "noise": reelrank.Between(0, 3)}

    def __init__(self, power: Real = -1, noise=0, offset=5):
        self.power, self.noise, self.offset = power, noise, offset

    def fit(self, train, movies):
        assert self.offset == 1
        self.scores = self.power * movies["like_count"].to_numpy()

    def score(self, users):
        return self.scores


@dataclass(frozen=True)
class Powers(reelrank.Strategy):
    power: float = -1.0
    search_space: ClassVar = {"power": reelrank.Between(0.1, 2.0, log=True)}

    def fit(self, train):
        return reelrank.strategy(Als(self.power, offset=1)).fit(train)


def test_own_models_declare_a_space(demo_data, warm_cache):
    run = reelrank.benchmark(
        demo_data, workspace=warm_cache, strategies="S1", models=[Als(offset=1), Powers()], tune=6
    )
    assert run.settings.tuned["als"]["power"] == 1 and run.settings.tuned["powers"]["power"] > 0
    assert (
        run.sql("select settings from trials where strategy = 'powers' and trial = 1").item()
        == '{"power": -1.0}'
    )


def test_what_cannot_be_tuned_is_named(demo_data, warm_cache, monkeypatch):
    def message(strategies, *options):
        return refusal(
            "benchmark", demo_data, "--workspace", warm_cache, "--strategies", strategies, *options
        )

    assert "nothing to vary" in message("S1,ease:ridge=9", "--tune", 3)
    assert "tune must be a whole number" in message("ease", "--tune", -1)
    assert "two are called als" in message(f"all,{__file__}:Als")
    for space, cause in (
        ({"power": (1, 2)}, "needs a reelrank.Between"),
        ({"powr": [1]}, "Did you mean power"),
    ):
        monkeypatch.setattr(Als, "search_space", space)
        with pytest.raises(reelrank.ReelrankError, match=cause):
            reelrank.benchmark(demo_data, workspace=warm_cache, strategies="S1", models=[Als()], tune=2)


def test_fitting_times_count_shared_and_stored_parts(demo):
    seconds, steps = (
        dict(demo.sql(f"select #1, seconds from {name}").rows()) for name in ("fit_times", "steps")
    )
    assert seconds["popularity"] == 0 and seconds["sequence"] == seconds["long_term"] == steps["network"]
    assert seconds["flagship"] > steps["network"] + steps["flagship_model"]
