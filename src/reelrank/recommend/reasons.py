"""Why a movie is on a list, as a fact that anyone can check against the ratings. It is the same for every strategy."""

import numpy as np
import polars as pl

from reelrank.data.arrays import Flags, Floats, Ints, collect
from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories
from reelrank.parts import Part
from reelrank.recommend.affinity import FEWEST_SHARED, Affinities, SharedLikers
from reelrank.recommend.likeness import Likeness, Terms, likeness_of
from reelrank.threads import kernel

_CHART_SHARE = 0.6  # of the likes. The fewest movies that hold it may be called popular, or trending.
_TRENDING_RISE = 2  # of a movie's share of the recent likes over its share of all
# A pair counts for its strength times this plus its likeness, and is named from the second figure up.
_UNALIKE, _TELLING = 0.5, 0.07
# The likeness from which shared genres are named: for most movies, and for popular ones.
_CLOSE, _VERY_CLOSE = 0.45, 0.7
_c = pl.col
_Facts = tuple[str, int, str | None, str]  # a movie's name, likes, genres and plain reason


class Reasons(Part):
    """`movies` has each one's `name`, `like_count` and `genres`, and the `plain` reason that holds for everybody."""

    def __init__(self, movies: pl.DataFrame, affinities: Affinities, likeness: Likeness) -> None:
        self.affinities, self.likeness = affinities, likeness
        self._facts = movies.select("name", "like_count", "genres", "plain")
        self._plain = movies["plain"].alias("reason")
        self._close = np.where(
            self._plain.str.contains("^(popular|trending)").to_numpy(), _VERY_CLOSE, _CLOSE
        )

    @classmethod
    def of(cls, train: Dataset) -> Reasons:
        recent = train.tables.scan("recent_likes")
        movies = train.catalogue.movies.lazy().join(recent, on="movie_id", how="left", maintain_order="left")
        name = pl.coalesce("title", pl.format("movie {}", "movie_id"))
        facts = collect(movies.select("like_count", "genres", name=name, plain=_plain()))
        return cls(facts, train.fitted(SharedLikers()), train.fitted(Terms()))

    def name(self, movie: int) -> str:
        return str(self._facts["name"][movie])

    def plain(self, movies: Ints) -> pl.Series:
        return self._plain[movies]

    def ties(self, movie: int) -> tuple[Ints, Floats]:
        """Its partners, and what each pair counts for."""
        pairs = self.affinities
        own = slice(pairs.starts[movie], pairs.starts[movie + 1])
        return pairs.partners[own], pairs.strengths[own] * (
            _UNALIKE + self.likeness.of(movie, pairs.partners[own])
        )

    def shunned(self, likes: Ints, dislikes: Ints) -> Ints:
        """The movies for which a dislike would be a more telling reason than any like."""
        pulls = np.zeros((2, len(self._plain)))
        for pull, movies in zip(pulls, (likes, dislikes), strict=True):
            for partners, worths in map(self.ties, movies):
                pull[partners] = np.maximum(pull[partners], worths)
        return np.flatnonzero(pulls[1] > np.maximum(pulls[0], _TELLING))

    def personal(self, batch: Histories, rows: Ints, movies: Ints) -> pl.Series:
        """For the user in the same position: their most particular like if there is one, or else a plain reason."""
        pairs = self.affinities
        given = (
            pairs.starts,
            pairs.partners,
            pairs.shared_likes,
            pairs.strengths,
            *self.likeness.rows,
            self._close,
        )
        sources, shared = _best_likes(rows, movies, batch.starts, batch.movies, batch.liked, *given)
        return self.from_likes(movies, sources, shared)

    def from_likes(self, movies: Ints, sources: Ints, shared: Ints) -> pl.Series:
        """Each movie has a like or -1, and the likers that they share, or 0 if it is their content that tells."""
        facts = self._facts[np.append(movies, np.maximum(sources, 0))].rows()
        own, likes = facts[: len(movies)], facts[len(movies) :]
        texts = map(_in_words, own, likes, (sources >= 0).tolist(), shared.tolist(), strict=True)
        return pl.Series("reason", list(texts), pl.String)


def _in_words(movie: _Facts, like: _Facts, has_like: bool, shared: int) -> str:
    (_, _, genres, plain), (name, like_count, its_genres, _) = movie, like
    if not has_like:
        return plain
    if shared:
        return f"{shared} of the {like_count} who liked {name} liked this"
    both = [genre for genre in (genres or "").split("|") if genre and genre in (its_genres or "").split("|")]
    return f"{'/'.join(both)}, like {name}; {plain}" if both else plain


def _plain() -> pl.Expr:
    likes, recent, ratings = _c("like_count"), _c("recent_likes"), _c("rating_count")

    def leads(count: pl.Expr) -> pl.Expr:
        ordered = count.drop_nulls().sort(descending=True)
        least = ordered.filter(ordered.cum_sum() - ordered < _CHART_SHARE * count.sum()).min()
        return (count >= FEWEST_SHARED) & (count >= least)

    return (
        pl.when(leads(recent), recent / recent.sum() >= _TRENDING_RISE * likes / likes.sum())
        .then(pl.format("trending: {} likes since {}", recent, "since"))
        .when(leads(likes))
        .then(pl.format("popular: {} likes", likes))
        .when(ratings == 0)
        .then(pl.lit("nobody has rated it yet"))
        .when(likes.sum() == ratings.sum())
        .then(pl.format("liked by {}", likes))
        .otherwise(pl.format("liked by {} of the {} who rated it", likes, ratings))
    )


@kernel
def _best_likes(
    rows: Ints, targets: Ints, starts: Ints, movies: Ints, liked: Flags, partner_starts: Ints, partners: Ints,
    shared_likes: Ints, strengths: Floats, term_starts: Ints, terms: Ints, weights: Floats, close: Floats,
) -> tuple[Ints, Ints]:  # fmt: skip
    sources, shared = np.full(len(rows), -1, np.int32), np.zeros(len(rows), np.int32)
    for pair, target in enumerate(targets):
        first, history = partner_starts[target], slice(starts[rows[pair]], starts[rows[pair] + 1])
        own, likes, best = (
            partners[first : partner_starts[target + 1]],
            movies[history][liked[history]],
            _TELLING,
        )
        for like in likes:
            place = np.searchsorted(own, like)
            if place < len(own) and own[place] == like:
                worth = strengths[first + place] * (
                    _UNALIKE + likeness_of(like, target, term_starts, terms, weights)
                )
                if worth > best:
                    best, sources[pair], shared[pair] = worth, like, shared_likes[first + place]
        best = close[target]
        for like in likes[: 0 if shared[pair] else len(likes)]:
            worth = likeness_of(like, target, term_starts, terms, weights)
            if worth > best:
                best, sources[pair] = worth, like
    return sources, shared
