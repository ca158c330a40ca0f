"""Time one library's search for each movie's most cosine-similar others."""

import json
import time

import numpy as np
import pandas as pd
import similaripy
from implicit.nearest_neighbours import all_pairs_knn
from protocol import NEIGHBOURS, argument_parser, load_split
from scipy import sparse

KEPT = NEIGHBOURS + 1  # both libraries count a movie as its own neighbour


def like_matrix(likes: pd.DataFrame) -> sparse.csr_matrix:
    """Movie × user ratings. Movies are numbered by their likes, as in reelrank, to keep hot ones in cache."""
    movies = likes["item_id"].value_counts().index.get_indexer(likes["item_id"])
    users, _ = pd.factorize(likes["user_id"])
    return sparse.csr_matrix((likes["rating"].to_numpy(), (movies, users)))


def with_similaripy(matrix: sparse.csr_matrix, threads: int) -> sparse.spmatrix:
    return similaripy.cosine(matrix, k=KEPT, num_threads=threads, verbose=False)


def with_implicit(matrix: sparse.csr_matrix, threads: int) -> sparse.spmatrix:
    # CosineRecommender.fit wraps this kernel in slow conversions to and from COO.
    unit = matrix.astype(np.float64)
    norms = np.sqrt(np.add.reduceat(unit.data**2, unit.indptr[:-1]))
    unit.data /= np.repeat(norms, np.diff(unit.indptr))
    return all_pairs_knn(unit.T.tocsr(), KEPT, num_threads=threads, show_progress=False)


LIBRARIES = {"similaripy": with_similaripy, "implicit": with_implicit}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--library", choices=LIBRARIES, required=True)
    args = parser.parse_args()

    matrix = like_matrix(load_split(args.data, args.threads).likes)
    start = time.perf_counter()
    LIBRARIES[args.library](matrix, args.threads)
    print(json.dumps({"seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main()
