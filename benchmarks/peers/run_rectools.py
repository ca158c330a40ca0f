"""RecTools from CSV to NDCG: popularity, item-kNN and, if asked, a two-stage model over both."""

from typing import Any

import pandas as pd
from implicit.nearest_neighbours import CosineRecommender
from protocol import LIKE, NEIGHBOURS, SEED, K, argument_parser, load_split, print_scores
from rectools import Columns
from rectools.dataset import Dataset, Interactions
from rectools.model_selection import LastNSplitter
from rectools.models import ImplicitItemKNNWrapperModel, PopularModel
from rectools.models.base import ModelBase
from rectools.models.ranking import (
    CandidateGenerator,
    CandidateRankingModel,
    PerUserNegativeSampler,
    Reranker,
)

CANDIDATES = 200
TREES = 500
LABEL_LIKES = 5  # each user's last train likes, which the ranker learns to find


class NarrowGenerator(CandidateGenerator):
    """Halves the rank columns: RecTools holds every user's candidates at once, in several copies."""

    def generate_candidates(self, *args: Any, **kwargs: Any) -> pd.DataFrame:
        return super().generate_candidates(*args, **kwargs).astype({Columns.Rank: "float32"}, copy=False)


def popularity() -> ModelBase:
    # Equal to the default count of distinct users, and quicker.
    return PopularModel(popularity="n_interactions")


def item_knn(threads: int) -> ModelBase:
    # implicit counts a movie as its own neighbour.
    return ImplicitItemKNNWrapperModel(CosineRecommender(K=NEIGHBOURS + 1, num_threads=threads))


def two_stage(threads: int) -> ModelBase:
    from lightgbm import LGBMClassifier  # here, so that the plain run does not pay for the import

    generators = [
        NarrowGenerator(
            model,
            CANDIDATES,
            keep_ranks=True,
            keep_scores=True,
            scores_fillna_value=0,
            ranks_fillna_value=CANDIDATES + 1,
        )
        for model in (popularity(), item_knn(threads))
    ]
    trees = LGBMClassifier(
        n_estimators=TREES, learning_rate=0.03, num_leaves=31, n_jobs=threads, random_state=SEED, verbose=-1
    )
    return CandidateRankingModel(
        generators,
        splitter=LastNSplitter(LABEL_LIKES),
        reranker=Reranker(trees),
        sampler=PerUserNegativeSampler(random_state=SEED),
    )


def interactions(ratings: pd.DataFrame, weights: pd.Series) -> pd.DataFrame:
    columns = {
        Columns.User: ratings["user_id"],
        Columns.Item: ratings["item_id"],
        Columns.Weight: weights,
        Columns.Datetime: (ratings["timestamp"].to_numpy("int64") * 10**9).view("datetime64[ns]"),
    }
    return pd.DataFrame(columns, copy=False)


def histories(seen: pd.DataFrame, likes: Dataset) -> Dataset:
    """The dataset to recommend from. Other ratings than likes weigh zero: they only count as viewed."""
    users, items = likes.user_id_map, likes.item_id_map
    rows = interactions(seen, seen["rating"] >= LIKE)
    return Dataset(users, items, Interactions.from_raw(rows, users, items))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--two-stage", action="store_true", help="also run CandidateRankingModel")
    args = parser.parse_args()

    split = load_split(args.data, args.threads)
    likes = Dataset.construct(interactions(split.likes, split.likes["rating"]))
    seen = histories(split.seen, likes)

    models = {"popularity": popularity(), "item_knn": item_knn(args.threads)}
    if args.two_stage:
        models["two_stage"] = two_stage(args.threads)
    lists = {
        name: model.fit(likes).recommend(split.users, seen, K, filter_viewed=True)
        for name, model in models.items()
    }
    print_scores(lists, split)


if __name__ == "__main__":
    main()
