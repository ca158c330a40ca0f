"""The leaderboard and the tables around it, against independent implementations."""

import numpy as np
import polars as pl
import pytest
import pytrec_eval
from scipy import stats


@pytest.mark.parametrize("strategy", ["popularity", "item_cf", "ensemble_lightgbm"])
def test_trec_eval_reads_the_export_and_agrees(demo, tmp_path, strategy):
    demo.export(tmp_path)
    with (tmp_path / "truth.qrels").open() as truth, (tmp_path / f"{strategy}.run").open() as run:
        measures = {"P.5,10", "recall.5,10", "ndcg_cut.5,10", "success.5,10", "map_cut.5,10"}
        theirs = pytrec_eval.RelevanceEvaluator(pytrec_eval.parse_qrel(truth), measures).evaluate(
            pytrec_eval.parse_run(run)
        )
    for row in demo.leaderboard().filter(strategy=strategy, cohort="all").to_dicts():
        names = {"precision": "P", "recall": "recall", "ndcg": "ndcg_cut", "hit_rate": "success"}
        values = {
            ours: np.array([user[f"{name}_{row['k']}"] for user in theirs.values()])
            for ours, name in names.items()
        }
        assert row["users"] == len(theirs) and row["ndcg"] > 0
        assert {name: row[name] for name in names} == pytest.approx(
            {name: v.mean() for name, v in values.items()}
        )
        assert row["map"] == pytest.approx(np.mean([user[f"map_cut_{row['k']}"] for user in theirs.values()]))
        assert row["composite"] == pytest.approx(np.mean(list(values.values())))
        precision, recall = values["precision"], values["recall"]
        assert row["f1"] == pytest.approx(
            np.mean(2 * precision * recall / np.maximum(precision + recall, 1e-12))
        )
        assert row["ndcg_high"] - row["ndcg"] == pytest.approx(1.96 * stats.sem(values["ndcg"]))


@pytest.mark.parametrize("k", [5, 10])
def test_mrr_and_tail_ndcg_agree_with_trec_eval(demo, k):
    def by_user(query):
        groups = demo.sql(query).cast({"user_id": pl.String, "movie_id": pl.String}).partition_by("user_id")
        return {rows["user_id"][0]: dict(rows[:, 1:].rows()) for rows in groups}

    def mean(truth, measure):
        users = pytrec_eval.RelevanceEvaluator(truth, {measure}).evaluate(lists).values()
        return np.mean([next(iter(user.values())) for user in users])

    likes = (
        demo.sql("from train where rating >= 4")
        .group_by("movie_id")
        .len()
        .sort("len", "movie_id", descending=[True, False])
    )
    head = likes.filter(pl.col("len").cum_sum() - pl.col("len") < pl.sum("len") / 3)["movie_id"].to_list()
    lists = by_user(
        f"select user_id, movie_id, -rank::double from recommendations where strategy = 'ease' and rank <= {k}"
    )
    truth = "select user_id, movie_id, 1 from truth semi join eval_users using (user_id)"
    tail = by_user(f"{truth} where movie_id not in {head}")
    row = demo.leaderboard().filter(strategy="ease", k=k, cohort="all").row(0, named=True)
    assert len(tail) < row["users"] and 0 < row["tail_ndcg"] != row["ndcg"]
    assert row["mrr"] == pytest.approx(mean(by_user(truth), "recip_rank"))
    assert row["tail_ndcg"] == pytest.approx(mean(tail, f"ndcg_cut.{k}"))


def test_paired_intervals_agree_with_scipy(demo):
    row = demo.sql("from comparisons where strategy = 'popularity' and k = 10 and cohort = 'warm'").row(
        0, named=True
    )
    ndcg = demo.sql("from user_metrics where k = 10 and is_warm").pivot(
        "strategy", index="user_id", values="ndcg"
    )
    assert row["winner"] == ndcg.drop("user_id").mean().unpivot().sort("value")["variable"][-1]
    gaps = (ndcg[row["winner"]] - ndcg["popularity"]).to_numpy()
    low, high = stats.bootstrap([gaps], np.mean, method="percentile", rng=0).confidence_interval
    assert row["gap"] == pytest.approx(gaps.mean())
    assert (row["gap_low"], row["gap_high"]) == pytest.approx((low, high), abs=0.1 * (high - low))
    assert row["within_noise"] == (row["gap_low"] <= 0)


def test_pool_recall(demo):
    warm = demo.sql("select user_id, truth_size from eval_users where is_warm")
    pool = demo.sql("from candidates").join(warm, on="user_id")
    found = pool.join(demo.sql("from truth"), on=["user_id", "movie_id"])
    ours = {row["retriever"]: row for row in demo.sql("from pool_recall where pool = 'classic'").to_dicts()}
    assert ours["all"]["recall"] == pytest.approx((1 / found["truth_size"]).sum() / len(warm))
    assert ours["genre"]["recall"] == pytest.approx(
        (1 / found.drop_nulls("genre_rank")["truth_size"]).sum() / len(warm)
    )
    alone = pool.filter(pl.col("genre_rank").is_null() & pl.col("recent_genre_rank").is_null())
    assert ours["item_cf"]["unique_share"] == pytest.approx(len(alone) / len(pool))


def test_coverage_novelty_and_activity(demo):
    counts = demo.sql("from train").group_by("movie_id").len()
    listed = demo.sql("from recommendations where strategy = 'item_cf' and rank <= 5").join(
        counts, on="movie_id"
    )
    users = demo.sql("select count(distinct user_id) from train").item()
    row = demo.sql("from beyond_accuracy where strategy = 'item_cf' and k = 5").row(0, named=True)
    assert row["coverage"] == pytest.approx(listed["movie_id"].n_unique() / len(counts))
    assert row["novelty"] == pytest.approx(-np.log2(listed["len"] / users).mean())
    bands = demo.sql("from accuracy_by_activity where strategy = 'item_cf' and k = 5")
    overall = demo.leaderboard().filter(strategy="item_cf", k=5, cohort="all")["ndcg"].item()
    assert len(bands) > 1 and np.average(bands["ndcg"], weights=bands["users"]) == pytest.approx(overall)
