"""Writing seeded synthetic data in the MovieLens layout."""

from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from reelrank.errors import ReelrankError
from reelrank.files import check_output, output_file
from reelrank.progress import progress_bar
from reelrank.sources import SYNTHETIC_MARKER
from reelrank.sources.synth_model import Ints, World, activity, rate

BLOCK_RATINGS = 250_000
_GENRES = (
    "Action Adventure Animation Children Comedy Crime Documentary Drama Fantasy Film-Noir Horror Musical "
    "Mystery Romance Sci-Fi Thriller War Western"
)
_ADJECTIVES = "Imaginary Invented Pretend Fictional Bogus Mock Unreal Phoney Simulated Dummy Fake Spurious"
_NOUNS = "Walrus Teapot Comet Lantern Turnip Harbour Pickle Glacier Trombone Badger Orchard Zeppelin Mitten"
_TAGS = "funny slow dark quirky moving tense clever overlong stylish classic"


def synthesize(
    folder: Path, users: int = 600, movies: int = 3000, ratings: int = 100_000, seed: int = 0
) -> None:
    """Write ratings, movies, tags and links, and a marker that labels them as synthetic."""
    if min(users, movies) < 1 or seed < 0:
        raise ReelrankError("Synthetic data needs at least one user and one movie, and a seed of 0 or more.")
    if not users <= ratings <= users * movies:
        raise ReelrankError(
            f"{users:,} users and {movies:,} movies allow {users:,} to {users * movies:,} ratings, "
            f"not {ratings:,}."
        )
    # Files are put in place in reverse order, so ratings.csv never appears without the rest.
    paths = [
        folder / name for name in ("ratings.csv", "tags.csv", "movies.csv", "links.csv", SYNTHETIC_MARKER)
    ]
    rng = np.random.default_rng(seed)
    world = World.invent(rng, movies)
    ids = rng.permutation(movies + movies // 4)[:movies] + 1  # with gaps, and telling nothing
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path in paths:
            check_output(path)
        with ExitStack() as stack:
            asides = [stack.enter_context(output_file(path)) for path in paths]
            ratings_file, tags_file, movies_file, links_file, marker = (
                stack.enter_context(aside.open("wb")) for aside in asides
            )
            marker.write(f"Made up by reelrank synth: {users=}, {movies=}, {ratings=}, {seed=}.\n".encode())
            _catalogue(rng, world, ids).write_csv(movies_file)
            links = {"movieId": ids, "imdbId": ids + 900_000_000, "tmdbId": ids + 900_000_000}
            pl.DataFrame(links).sort("movieId").write_csv(links_file)
            _write_ratings(rng, world, ids, activity(rng, users, movies, ratings), ratings_file, tags_file)
    except OSError as error:
        raise ReelrankError(f"Cannot write to {folder}: {error.strerror or error}.") from error


def _catalogue(rng: np.random.Generator, world: World, ids: Ints) -> pl.DataFrame:
    movies, names = len(ids), np.array(_GENRES.split())
    of_niche = rng.integers(0, len(names), (world.niche[-1] + 1, 2))[world.niche]
    picks = np.column_stack([of_niche, rng.integers(0, len(names), movies)])
    picks = np.where(rng.random((movies, 3)) < [1, 0.6, 0.4], picks, picks[:, :1])
    columns = {
        "movieId": ids,
        "adjective": rng.choice(_ADJECTIVES.split(), movies),
        "noun": rng.choice(_NOUNS.split(), movies),
        "year": 2004 - np.minimum(rng.exponential(15, movies), 80).astype(int),
        "genres": names[picks].tolist(),
    }
    return (
        pl.DataFrame(columns)
        .select(
            "movieId",
            title=pl.format("{} {} {} ({})", "adjective", "noun", "movieId", "year"),
            genres=pl.col("genres").list.unique().list.sort().list.join("|"),
        )
        .sort("movieId")
    )


def _write_ratings(
    rng: np.random.Generator,
    world: World,
    ids: Ints,
    counts: Ints,
    ratings_file: BinaryIO,
    tags_file: BinaryIO,
) -> None:
    starts = np.unique((np.cumsum(counts) - 1) // BLOCK_RATINGS, return_index=True)[1]
    with progress_bar("Inventing ratings", int(counts.sum())) as advance:
        for start, block in zip(starts, np.split(counts, starts[1:]), strict=True):
            user, movie, rating, second = rate(rng, world, block)
            columns = {
                "userId": user + start + 1,
                "movieId": ids[movie],
                "rating": rating,
                "timestamp": second,
            }
            rows = pl.DataFrame(columns).sort("userId", "movieId")
            rows.write_csv(ratings_file, include_header=bool(start == 0))
            tagged = rows.filter(pl.Series(rng.random(len(rows)) < 0.04))
            words = pl.Series("tag", rng.choice(_TAGS.split(), len(tagged)), pl.String)
            tags = tagged.select("userId", "movieId", words, pl.col("timestamp") + 5)
            tags.write_csv(tags_file, include_header=bool(start == 0))
            advance(len(rows))
