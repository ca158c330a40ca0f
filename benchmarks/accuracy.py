"""NDCG@10 on warm users, as a mean over three seeds. It prints Markdown tables."""

import shutil
from pathlib import Path

import click
import polars as pl
from measure import print_row

import reelrank
from reelrank.listings import BUILT_IN
from reelrank.rank.flagship_features import SIGNALS

WORK = Path(__file__).resolve().parent / ".work" / "accuracy"
SPLITS = ("user-time", "global-time")
SEEDS = (100, 101, 102)
EVAL_SHARE = 0.3
FULL_BUDGET = {"base_rounds": 500, "base_rate": 0.05}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice([*SPLITS, "ablation", "budget", "undated"]))
def main(data: Path, parts: tuple[str, ...]) -> None:
    studies = {"ablation": ablation, "budget": boosting_budget, "undated": undated}
    for part in parts or SPLITS:
        print(f"\n{data.name}: {part}\n")
        studies[part](data) if part in studies else results(data, part)


def run(data: Path, split: str, seed: int, **settings: object) -> reelrank.Workspace:
    workspace = WORK / f"{data.name}-{split}-{seed}"
    return reelrank.benchmark(
        data, workspace=workspace, split=split, seed=seed, eval_share=EVAL_SHARE, **settings
    )


def by_user(data: Path, split: str, **settings: object) -> pl.DataFrame:
    query = "select {} as seed, strategy, user_id, ndcg, recall, hit_rate from user_metrics where k = 10 and is_warm"
    return pl.concat(run(data, split, seed, **settings).sql(query.format(seed)) for seed in SEEDS)


def mean(rows: pl.DataFrame, column: str = "ndcg") -> float:
    return rows.group_by("seed").agg(pl.mean(column)).select(pl.mean(column)).item()


def margin(rows: pl.DataFrame) -> float:
    """A 95% margin. A user who is scored under several seeds counts once."""
    users = rows.group_by("user_id").agg(pl.mean("ndcg"))
    return 1.96 * users.select(pl.std("ndcg")).item() / len(users) ** 0.5


def change(before: pl.DataFrame, after: pl.DataFrame) -> str:
    pairs = after.join(before, on=["seed", "user_id"]).with_columns(pl.col("ndcg") - pl.col("ndcg_right"))
    return f"{mean(pairs):+.4f} ± {margin(pairs):.4f}"


def results(data: Path, split: str) -> None:
    metrics = by_user(data, split)
    reference = mean(metrics.filter(strategy="ensemble_lightgbm"))
    print_row(["", "strategy", "NDCG@10", "× S7", "recall", "hit rate"], header=True)
    for (name,), rows in sorted(metrics.group_by("strategy"), key=lambda group: -mean(group[1])):
        ndcg = f"{mean(rows):.4f} ± {margin(rows):.4f}"
        others = (f"{mean(rows, column):.3f}" for column in ("recall", "hit_rate"))
        print_row([BUILT_IN[name].label or "", f"`{name}`", ndcg, f"{mean(rows) / reference:.2f}", *others])
    print("\nusers by seed:", metrics.group_by("seed").agg(pl.n_unique("user_id")).sort("seed").rows())


def ablation(data: Path) -> None:
    whole = {split: by_user(data, split, strategies="flagship") for split in SPLITS}
    print_row(["left out", *SPLITS], header=True)
    for signal in SIGNALS:
        changes = (change(whole[s], by_user(data, s, strategies="flagship", left_out=signal)) for s in SPLITS)
        print_row([f"`{signal}`", *changes])


def boosting_budget(data: Path) -> None:
    ours, full = (by_user(data, "user-time", strategies="S5,S6,S7", **budget) for budget in ({}, FULL_BUDGET))
    print_row(["strategy", f"with {FULL_BUDGET}", "change with the default"], header=True)
    for (name,), rows in sorted(full.group_by("strategy")):
        print_row([f"`{name}`", f"{mean(rows):.4f}", change(rows, ours.filter(strategy=name))])


def undated(data: Path) -> None:
    """What `recommend` gives for files without dates, when all it knows is the global-time train split."""
    frames = []
    for seed in SEEDS:
        scored, folder = run(data, "global-time", seed, strategies="ease"), WORK / "undated"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        train = scored.sql("from train")
        train.write_parquet(folder / "ratings.parquet")
        scored.sql("from raw_movies").write_parquet(folder / "movies.parquet")
        served = reelrank.benchmark(
            folder, workspace=folder / "w", strategies="S1", seed=seed, eval_share=EVAL_SHARE
        )
        lists = []
        for user in scored.sql("from eval_users where is_warm")["user_id"]:
            train.filter(user_id=user).select("movie_id", "rating").write_csv(folder / "person.csv")
            lists.append(
                served.recommend(ratings=folder / "person.csv").select("rank", "movie_id", user_id=user)
            )
        pl.concat(lists).write_csv(folder / "undated.csv")
        copy = reelrank.Workspace(shutil.copytree(scored.path, folder / "scored"))
        copy.evaluate(folder / "undated.csv")
        frames.append(copy.sql(f"select {seed} as seed, * from user_metrics where k = 10 and is_warm"))
    ease, ours = (pl.concat(frames).filter(strategy=name) for name in ("ease", "undated"))
    print(f"ease {mean(ease):.4f}; recommend without dates {mean(ours):.4f}; difference {change(ease, ours)}")


if __name__ == "__main__":
    main()
