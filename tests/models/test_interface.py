"""Models as values, whoever wrote them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import QUICK, cli_rows

import reelrank


@dataclass(frozen=True)
class Counts(reelrank.Strategy):
    power: float = 1.0

    def fit(self, train):
        return _Shared(train.catalogue.movies["rating_count"].clip(1).to_numpy() ** float(self.power))


class _Shared(reelrank.Scores):
    def __init__(self, scores):
        self.scores = scores

    def score(self, users):
        return self.scores


class Rare(reelrank.Model):
    def fit(self, train, movies):
        self.fitted_on = [*getattr(self, "fitted_on", []), len(train.movies)]
        self.scores = -movies["rating_count"].to_numpy()

    def score(self, users):
        return self.scores


def lists(run, name):
    return run.sql(f"select user_id, rank, movie_id, score from lists_{name} order by all").rows()


def test_one_model_twice_with_different_settings(demo, demo_copy, demo_data):
    named = ["ease", "ease:ridge=5", "ease:ease_ridge=5:name=loose", "S4:half_life_days=2", "S4"]
    both = reelrank.benchmark(
        demo_data,
        workspace=demo_copy.path,
        run="both",
        strategies=named,
        models=[reelrank.strategy("ease", ridge=9)],
        **QUICK,
    )
    flat = reelrank.benchmark(
        demo_data, workspace=demo_copy.path, strategies="ease,S4", ease_ridge=5, half_life_days=2, **QUICK
    )
    assert lists(both, "ease") == lists(demo, "ease") != lists(both, "ease_ridge_9")
    assert lists(both, "ease_ridge_5") == lists(both, "loose") == lists(flat, "ease") != lists(both, "ease")
    assert (
        lists(both, "recent_genre_half_life_days_2")
        == lists(flat, "recent_genre")
        != lists(both, "recent_genre")
    )
    assert both.sql("from user_taste order by all").equals(demo.sql("from user_taste order by all"))
    assert '"ridge": 5.0' in both.sql("select settings from strategies where strategy = 'loose'").item()
    assert both.recommend(user=1, strategy="loose").equals(flat.recommend(user=1, strategy="ease"))


def test_a_model_fits_without_a_workspace(demo, demo_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train = reelrank.dataset({"ratings": demo.sql("from train"), "movies": demo.sql("from raw_movies")})
    users = train.users(demo.sql("from eval_users where is_warm")["user_id"])
    top = users.with_ids(reelrank.strategy("ease").fit(train).top(users, 10).frame())
    assert (
        set(top["user_id", "rank", "movie_id", "score"].rows()) <= set(lists(demo, "ease")) and len(top) > 100
    )
    assert not list(tmp_path.iterdir())


def test_own_models_are_scored_served_and_pooled(demo_copy, demo_data):
    s7, rare = reelrank.strategy("S7", pool_size=20, base_rounds=5, meta_rounds=5), Rare()
    offers = (*s7.retrievers.offers, reelrank.Offer("rare", reelrank.strategy(rare), 7))
    models = {"counts": Counts(), "wider": replace(s7, retrievers=reelrank.Retrieval("wider", offers))}
    run = reelrank.benchmark(
        demo_data, workspace=demo_copy.path, strategies="S1", models=models, split="random"
    )

    assert run.sql("select count(rare_rank) / count(distinct user_id) from candidates").item() == 7
    assert "rare_rank" in run.sql("from feature_importances")["feature"]
    assert rare.fitted_on == [len(run.sql("from validation_train"))]  # The second fit was a copy's.
    most_rated = run.sql("from movie_totals anti join (from ratings where user_id = 1) using (movie_id)")[
        "rating_count"
    ]
    assert (
        run.recommend(user=1, strategy=Counts(power=2), n=3)["score"].to_list()
        == (most_rated.top_k(3) ** 2).to_list()
    )


def test_a_class_in_a_file_takes_settings_and_serves(demo_copy, demo_data, tmp_path):
    named = f"{__file__}:Counts:power=-1"
    board = cli_rows("benchmark", demo_data, "--workspace", demo_copy.path, "--strategies", named)
    [first] = cli_rows("recommend", "--user", 1, "-n", 1, "--strategy", named, "--workspace", demo_copy.path)
    assert board[0]["strategy"] == "counts_power_1"
    assert first["score"] == pytest.approx(
        1 / demo_copy.sql("select min(rating_count) from movie_totals").item()
    )


def test_frames_stand_in_for_files(demo_copy, demo_data, tmp_path):
    ratings = pl.read_csv(demo_data / "ratings.csv")
    frames = [
        ratings,
        ratings.lazy(),
        ratings.to_arrow(),
        pd.read_csv(demo_data / "ratings.csv").set_index("userId"),
    ]
    expected = reelrank.top(workspace=demo_copy.path, damping=5).movies["movie_id", "score"]
    for frame in frames:
        assert (
            reelrank.top(frame, workspace=tmp_path / "w", damping=5)
            .movies["movie_id", "score"]
            .equals(expected)
        )
    mine = demo_copy.sql("select movie_id, rating, rated_at from ratings where user_id = 1")
    assert demo_copy.recommend(ratings=mine, strategy="S3").equals(demo_copy.recommend(user=1, strategy="S3"))
    with pytest.raises(reelrank.ReelrankError, match="a Polars, pandas or Arrow frame"):
        reelrank.top(np.zeros((3, 3)), workspace=tmp_path / "w")
