"""LensKit from CSV to NDCG: item-kNN."""

from collections.abc import Iterator

import pandas as pd
from lenskit import batch
from lenskit.basic.candidates import TrainingItemsCandidateSelector
from lenskit.data import ItemList, RecQuery, from_interactions_df
from lenskit.knn import ItemKNNScorer
from lenskit.parallel import initialize
from lenskit.pipeline import Pipeline, RecPipelineBuilder
from protocol import NEIGHBOURS, PAIR, K, argument_parser, load_split, print_scores

# A worker process takes seconds to import PyTorch, which a short batch does not repay.
USERS_PER_WORKER = 2_000


def item_knn() -> Pipeline:
    builder = RecPipelineBuilder()
    builder.candidate_selector(TrainingItemsCandidateSelector(exclude="session"))
    builder.scorer(ItemKNNScorer(feedback="implicit", max_nbrs=NEIGHBOURS, save_nbrs=NEIGHBOURS))
    builder.ranker(n=K)
    return builder.build()


def queries(seen: pd.DataFrame) -> Iterator[RecQuery]:
    """Score from the likes that the pipeline looks up; the session only lists what to leave out."""
    for user, items in seen.groupby("user_id")["item_id"]:
        yield RecQuery(user_id=user, session_items=ItemList(items.to_numpy()), query_source="history")


def main() -> None:
    args = argument_parser(__doc__).parse_args()
    initialize(processes=args.threads, threads=args.threads, backend_threads=1)

    split = load_split(args.data, args.threads)
    pipeline = item_knn()
    pipeline.train(from_interactions_df(split.likes[PAIR]))

    workers = max(1, min(args.threads, len(split.users) // USERS_PER_WORKER))
    lists = batch.recommend(pipeline, queries(split.seen), K, n_jobs=workers)
    print_scores({"item_knn": lists.to_df()}, split)


if __name__ == "__main__":
    main()
