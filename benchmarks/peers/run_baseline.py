"""Another library's version of one of reelrank's baselines, with the same settings.

On a folder from `reelrank export` it writes lists there. On MovieLens files it goes from the CSV to NDCG.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
from protocol import PAIR, SEED, K, argument_parser, load_split, print_scores
from scipy import sparse


@dataclass(frozen=True)
class Job:
    """Users and movies are numbered from 0, the movies by their likes, to keep hot ones in cache."""

    likes: sparse.csr_matrix
    pairs: tuple[np.ndarray, np.ndarray]  # the same, in the order of the file
    users: np.ndarray  # who need a list
    seen: sparse.csr_matrix
    threads: int


def best(scores: np.ndarray, job: Job) -> np.ndarray:
    scores[job.seen[job.users].nonzero()] = -np.inf
    return np.argsort(-scores)[:, :K]


def implicit_als(
    job: Job, factors: int, ridge: float, alpha: float, iterations: int, **_: object
) -> np.ndarray:
    from implicit.cpu.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, "blas"):  # as implicit asks
        model = AlternatingLeastSquares(
            factors, ridge, alpha, iterations=iterations, num_threads=job.threads, random_state=SEED
        )
        model.fit(job.likes, show_progress=False)
        return model.recommend(job.users, job.seen[job.users], N=K)[0]


def cornac_bpr(job: Job, factors: int, rate: float, ridge: float, epochs: int, **_: object) -> np.ndarray:
    from cornac.data import Dataset
    from cornac.models import BPR

    users, movies = ({number: number for number in range(count)} for count in job.likes.shape)
    data = Dataset(len(users), len(movies), users, movies, (*job.pairs, np.ones(job.likes.nnz)))
    model = BPR(k=factors, max_iter=epochs, learning_rate=rate, lambda_reg=ridge, seed=SEED).fit(data)
    return best(model.u_factors[job.users] @ model.i_factors.T + model.i_biases, job)


def similaripy_rp3beta(
    job: Job, neighbours: int, alpha: float, beta: float, normalised: bool, **_: object
) -> np.ndarray:
    import similaripy

    options = {"verbose": False, "num_threads": job.threads}
    # It counts a movie as its own neighbour.
    walks = similaripy.rp3beta(job.likes.T.tocsr(), job.likes, alpha, beta, neighbours + 1, **options)
    if normalised:
        walks.data[walks.row == walks.col] = 0
        walks = similaripy.normalization.normalize(walks.tocsr(), "l1")
    top = similaripy.dot_product(job.likes[job.users], walks, K, filter_cols=job.seen[job.users], **options)
    order, lists = np.lexsort((-top.data, top.row)), np.full((len(job.users), K), -1)
    rows, movies = (values[order][top.data[order] > 0] for values in (top.row, top.col))
    lists[rows, np.arange(len(rows)) - np.searchsorted(rows, rows)] = movies
    return lists


def recbole_slim(job: Job, l1: float, l2: float, **_: object) -> np.ndarray:
    from recbole.model.general_recommender.slimelastic import SLIMElastic

    # It divides the squared error by the number of users.
    config = {"alpha": (l1 + l2) / job.likes.shape[0], "l1_ratio": l1 / (l1 + l2), "device": "cpu"}
    config |= {
        "hide_item": True,
        "positive_only": True,
        "USER_ID_FIELD": 0,
        "ITEM_ID_FIELD": 1,
        "NEG_PREFIX": 0,
    }
    data = SimpleNamespace(num=job.likes.shape.__getitem__, inter_matrix=lambda form: job.likes)
    return best((job.likes[job.users] @ SLIMElastic(config, data).item_similarity).toarray(), job)


def rectools_sasrec(
    job: Job, length: int, blocks: int, dropout: float, rate: float, epochs: int, **_: object
) -> np.ndarray:
    import torch
    from pytorch_lightning import Trainer, seed_everything
    from rectools.dataset import Dataset
    from rectools.models import SASRecModel

    seed_everything(SEED)
    torch.set_flush_denormal(True)
    rows = pd.DataFrame(dict(zip(PAIR, job.pairs, strict=True)))
    data = Dataset.construct(rows.assign(weight=1, datetime=pd.to_datetime(rows.index, unit="s")))
    trainer = Trainer(max_epochs=epochs, logger=False, enable_checkpointing=False, enable_progress_bar=False)
    shape = {"n_blocks": blocks, "n_heads": 1, "n_factors": 64, "session_max_len": length}
    # Its default of 128 windows a step would give it far fewer steps than ours.
    model = SASRecModel(
        **shape, dropout_rate=dropout, lr=rate, batch_size=32, get_trainer_func=lambda: trainer
    )
    lists = model.fit(data).recommend(job.users, data, K, filter_viewed=True)
    return lists.pivot(index="user_id", columns="rank", values="item_id").loc[job.users].to_numpy()


PEERS = {
    "als": implicit_als,
    "bpr": cornac_bpr,
    "rp3beta": similaripy_rp3beta,
    "slim": recbole_slim,
    "sasrec": rectools_sasrec,
}


def lists_of(
    name: str, settings: dict, likes: pd.DataFrame, seen: pd.DataFrame, users: np.ndarray, threads: int
) -> pd.DataFrame:
    movie_ids, user_ids = likes["item_id"].value_counts().index, pd.Index(likes["user_id"].unique())

    def numbered(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        return user_ids.get_indexer(rows["user_id"]), movie_ids.get_indexer(rows["item_id"])

    def matrix(pairs: tuple[np.ndarray, np.ndarray]) -> sparse.csr_matrix:
        return sparse.csr_matrix((np.ones(len(pairs[0]), np.float32), pairs), (len(user_ids), len(movie_ids)))

    pairs = numbered(likes)
    job = Job(matrix(pairs), pairs, user_ids.get_indexer(users), matrix(numbered(seen)), threads)
    movies = PEERS[name](job, **settings)
    rows, places = np.nonzero(movies >= 0)
    return pd.DataFrame(
        {"user_id": users[rows], "item_id": movie_ids[movies[rows, places]], "rank": places + 1}
    )


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("name", choices=PEERS)
    parser.add_argument("settings", type=json.loads, help="as in the table `strategies`")
    args = parser.parse_args()
    folder: Path = args.data

    if (folder / "eval_users.csv").exists():  # Every train row must be a like.
        train = pd.read_csv(folder / "train.csv").rename(columns={"movie_id": "item_id"})
        users = pd.read_csv(folder / "eval_users.csv")["user_id"].to_numpy()
        lists = lists_of(args.name, args.settings, train, train, users, args.threads)
        lists.rename(columns={"item_id": "movie_id"}).to_csv(folder / f"peer_{args.name}.csv", index=False)
    else:
        split = load_split(folder, args.threads)
        lists = lists_of(args.name, args.settings, split.likes, split.seen, split.users, args.threads)
        print_scores({args.name: lists}, split)


if __name__ == "__main__":
    main()
