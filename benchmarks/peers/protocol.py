"""reelrank's user-time split and NDCG, rewritten in pandas for the peers' own environments."""

import argparse
import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

LIKE = 4.0
WARM_LIKES = 5
EVAL_SHARE = 0.15
SEED = 100
K = 10
NEIGHBOURS = 50

PAIR = ["user_id", "item_id"]  # the names both RecTools and LensKit expect
COLUMNS = {"user_id": pa.int32(), "item_id": pa.int32(), "rating": pa.float32(), "timestamp": pa.uint32()}


@dataclass(frozen=True)
class Split:
    """What a peer needs to learn, recommend and be scored."""

    likes: pd.DataFrame  # every user's train likes
    users: np.ndarray  # warm eval users who have truth
    seen: pd.DataFrame  # their train ratings, of movies that somebody liked: no other can be recommended
    truth: pd.DataFrame  # their held-out likes


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="a folder that holds a MovieLens ratings.csv")
    parser.add_argument("--threads", type=int, default=os.cpu_count() or 1, help="default: all cores")
    return parser


def read_ratings(folder: Path, threads: int) -> pd.DataFrame:
    pa.set_cpu_count(threads)
    table = csv.read_csv(
        folder / "ratings.csv",
        read_options=csv.ReadOptions(column_names=list(COLUMNS), skip_rows=1),
        convert_options=csv.ConvertOptions(column_types=COLUMNS),
    )
    return table.to_pandas(split_blocks=True, self_destruct=True)


def in_train(ratings: pd.DataFrame) -> np.ndarray:
    """Mark the rows before their user's cutoff: the 0.9 quantile of their timestamps, rounded down."""
    users, times = ratings["user_id"].to_numpy(), ratings["timestamp"].to_numpy()
    # One sort of packed keys is quicker than a grouped quantile.
    keys = users.astype(np.int64)
    keys <<= 32
    keys |= times
    keys.sort()

    counts = np.bincount(users)
    present = np.flatnonzero(counts)
    sizes = counts[present]
    offset, tenths = np.divmod(9 * (sizes - 1), 10)
    position = np.cumsum(sizes) - sizes + offset
    low, high = keys[position], keys[position + (tenths > 0)]

    cutoffs = np.zeros(len(counts), np.uint32)
    cutoffs[present] = (low + (high - low) * tenths // 10) & 0xFFFFFFFF
    return times < cutoffs[users]


def is_eval(user_id: int) -> bool:
    digest = hashlib.md5(f"{SEED}:{user_id}".encode(), usedforsecurity=False).hexdigest()
    return int(digest[:8], 16) / 2**32 < EVAL_SHARE


def load_split(folder: Path, threads: int) -> Split:
    ratings = read_ratings(folder, threads)
    train, liked = in_train(ratings), ratings["rating"].to_numpy() >= LIKE
    likes = ratings[train & liked].reset_index(drop=True)

    warm = np.flatnonzero(np.bincount(likes["user_id"]) >= WARM_LIKES)
    scored = np.isin(ratings["user_id"], [user for user in warm.tolist() if is_eval(user)])
    # MovieLens holds one rating per user and movie, so no test like is also in train.
    truth = ratings.loc[scored & ~train & liked, PAIR]
    users = np.unique(truth["user_id"])

    seen = ratings[scored & train]
    seen = seen[seen["user_id"].isin(users) & seen["item_id"].isin(likes["item_id"].unique())]
    return Split(likes, users, seen, truth)


def ndcg(lists: pd.DataFrame, truth: pd.DataFrame) -> float:
    """Mean NDCG@K of `user_id, item_id, rank` rows. A user of `truth` who has no list scores zero."""
    discounts = 1 / np.log2(np.arange(K) + 2)
    sizes = truth.groupby("user_id").size()
    ideal = pd.Series(discounts.cumsum()[np.minimum(sizes, K) - 1], index=sizes.index)
    hits = lists.merge(truth, on=PAIR)
    gains = discounts[hits["rank"].to_numpy() - 1] / ideal.loc[hits["user_id"]].to_numpy()
    return float(gains.sum() / len(sizes))


def print_scores(lists: dict[str, pd.DataFrame], split: Split) -> None:
    scores = {model: ndcg(rows, split.truth) for model, rows in lists.items()}
    print(json.dumps({"ndcg": scores, "users": len(split.users)}))
