"""NDCG@10 of every strategy under each protocol, and what the flagship's signals add. It prints Markdown tables."""

from pathlib import Path

import click
import polars as pl
from measure import WORK, print_row

import reelrank
from reelrank.listings import BUILT_IN
from reelrank.rank.flagship_features import SIGNALS

# Every user is scored, except where that would leave nobody with a history to learn from.
PROTOCOLS = {
    "user-time": {
        "split": "user-time",
        "eval_share": 1 / 3,
        "folds": 3,
    },  # as its rankers learn from fit users
    "global-time": {"split": "global-time"},
    "leave-last-out": {"split": "leave-last-out", "like": "all"},
    "random": {"split": "random"},
    "anelli": {"split": "random", "likes_only": True, "core": 10, "tune": 20},
    **{f"new-user-{shots}": {"split": "new-user", "shots": shots, "eval_share": 0.15} for shots in (1, 3, 5)},
}
STRATEGIES = [name for name in BUILT_IN if name != "sasrec"]  # It is slow: baselines.py runs it.
COHORTS = {"all": pl.lit(True), "warm": pl.col("is_warm"), "cold": ~pl.col("is_warm")}
FULL_BUDGET = {"base_rounds": 500, "base_rate": 0.05, "base_examples": 10**9}
FULL_BUDGET |= {"meta_rounds": 500, "meta_rate": 0.03, "meta_patience": 30}
BUDGET_SEEDS, BUDGET_SHARE = range(200, 205), 0.3  # The default budget was chosen with other seeds.


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("protocols", nargs=-1, type=click.Choice(list(PROTOCOLS)))
@click.option("--study", type=click.Choice(["results", "ablation", "budget"]), default="results")
@click.option("--effort", type=float)
@click.option("--threads", type=int)
def main(data: Path, protocols: tuple[str, ...], study: str, **options: object) -> None:
    for name in protocols or PROTOCOLS:
        print(f"\n{data.name}: {name}\n")
        given = {
            "data": data,
            "workspace": WORK / "accuracy" / f"{data.name}-{name}",
            "eval_share": 1,
        } | PROTOCOLS[name]
        {"results": results, "ablation": ablation, "budget": boosting_budget}[study](given | options)


def by_user(run: reelrank.Workspace) -> pl.DataFrame:
    return run.sql("select strategy, user_id, is_warm, ndcg, tail_ndcg from user_metrics where k = 10")


def estimate(rows: pl.DataFrame, metric: str = "ndcg", sign: str = "") -> str:
    """The mean with a 95% margin. A user who is scored under several seeds counts once."""
    values = rows.drop_nulls(metric).group_by("user_id").agg(pl.mean(metric))[metric]
    return f"{values.mean():{sign}.4f} ± {1.96 * (values.std() or 0) / len(values) ** 0.5:.4f}"


def change(before: pl.DataFrame, after: pl.DataFrame, metric: str = "ndcg") -> str:
    pairs = after.join(before, on=[key for key in ("user_id", "seed") if key in after])
    return estimate(pairs.with_columns(pl.col(metric) - pl.col(f"{metric}_right")), metric, "+")


def results(given: dict) -> None:
    run = reelrank.benchmark(**{"strategies": STRATEGIES} | given)
    metrics = by_user(run)
    cohorts = {name: rows for name, is_in in COHORTS.items() if len(rows := metrics.filter(is_in))}
    print_row(["strategy", *cohorts, "tail_ndcg"], header=True)
    for name in best_first(metrics):
        ndcgs = (estimate(rows.filter(strategy=name)) for rows in cohorts.values())
        print_row([f"`{name}`", *ndcgs, estimate(metrics.filter(strategy=name), "tail_ndcg")])
    print()
    print_row(["cohort", "users", "best other", "the flagship's lead"], header=True)
    for cohort, rows in cohorts.items():
        rival = next(name for name in best_first(rows) if name != "flagship")
        lead = change(rows.filter(strategy=rival), rows.filter(strategy="flagship"))
        print_row([cohort, rows["user_id"].n_unique(), f"`{rival}`", lead])
    ease, flagship = (metrics.filter(strategy=name) for name in ("ease", "flagship"))
    print(
        "\nOver ease:", *(f"{metric} {change(ease, flagship, metric)};" for metric in ("ndcg", "tail_ndcg"))
    )
    print("Seconds to fit:", dict(run.sql("from fit_times where seconds >= 5").rows()))
    print("Seconds in all steps:", round(run.sql("select sum(seconds) from steps").item()))


def best_first(rows: pl.DataFrame) -> list[str]:
    return rows.group_by("strategy").agg(pl.mean("ndcg")).sort("ndcg", descending=True)["strategy"].to_list()


def ablation(given: dict) -> None:
    whole = by_user(reelrank.benchmark(**given, strategies="flagship"))
    print_row(["left out", "change"], header=True)
    for signal in SIGNALS:
        without = by_user(reelrank.benchmark(**given, strategies="flagship", left_out=signal))
        print_row([f"`{signal}`", change(whole, without)])


def boosting_budget(given: dict) -> None:
    """On warm users, over several seeds. Rankers that learn from an inner cut can score them all."""
    share = BUDGET_SHARE if given["split"] == "user-time" else 1

    def scored(budget: dict) -> pl.DataFrame:
        settings = given | budget | {"strategies": "S5,S6,S7", "eval_share": share, "folds": 1}
        runs = (by_user(reelrank.benchmark(**settings, seed=s)).with_columns(seed=s) for s in BUDGET_SEEDS)
        return pl.concat(runs).filter("is_warm")

    ours, full = scored({}), scored(FULL_BUDGET)
    print_row(["strategy", "with the full budget", "change with the default", "by seed"], header=True)
    for (name,), rows in sorted(full.group_by("strategy")):
        mine = ours.filter(strategy=name)
        by_seed = (
            mine.filter(seed=s)["ndcg"].mean() - rows.filter(seed=s)["ndcg"].mean() for s in BUDGET_SEEDS
        )
        print_row([f"`{name}`", estimate(rows), change(rows, mine), " ".join(map("{:+.4f}".format, by_seed))])


if __name__ == "__main__":
    main()
