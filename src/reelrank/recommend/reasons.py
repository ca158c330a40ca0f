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

_CHART_SHARE = 0.1  # of the rated movies, which may be called popular or trending
_TRENDING_RISE = 2  # of a movie's share of the recent likes over its share of all
# A pair counts for its strength times this plus its likeness, and is named from the second figure up.
UNALIKE, _TELLING = 0.5, 0.07
_CLOSE = 0.45  # likeness, from which shared genres are a reason
_c = pl.col


class Reasons(Part):
    """`movies` has each one's `name`, `like_count`, `genres`, and the `plain` reason that holds for everybody."""

    def __init__(self, movies: pl.DataFrame, affinities: Affinities, likeness: Likeness) -> None:
        self._movies, self.affinities, self.likeness = movies, affinities, likeness

    @classmethod
    def of(cls, train: Dataset) -> "Reasons":
        movies = train.catalogue.movies.lazy().join(
            train.tables.scan("recent_likes"), on="movie_id", how="left", maintain_order="left"
        )
        name = pl.coalesce("title", pl.format("movie {}", "movie_id"))
        facts = collect(movies.select("like_count", "genres", name=name, plain=_plain()))
        return cls(facts, train.fitted(SharedLikers()), train.fitted(Terms()))

    def name(self, movie: int) -> str:
        return str(self._movies["name"][movie])

    def plain(self, movies: Ints) -> pl.Series:
        return self._movies["plain"].gather(movies).alias("reason")

    def personal(self, batch: Histories, rows: Ints, movies: Ints) -> pl.Series:
        """For the user in the same position: their most particular like if there is one, or else a plain reason."""
        pairs = self.affinities
        given = (pairs.starts, pairs.partners, pairs.shared_likes, pairs.strengths, *self.likeness.rows)
        sources, shared = _best_likes(rows, movies, batch.starts, batch.movies, batch.liked, *given)
        return self.from_likes(movies, sources, shared)

    def from_likes(self, movies: Ints, sources: Ints, shared: Ints) -> pl.Series:
        """Each movie has a like or -1, and the likers that they share, or 0 if it is their content that tells."""
        facts = self._movies[np.maximum(sources, 0)].hstack([self.plain(movies), pl.Series("shared", shared)])
        reason = _c("reason")
        if (is_by_content := (sources >= 0) & (shared == 0)).any():
            genres = _c("genres").str.split("|").list.set_intersection(_c("own").str.split("|"))
            facts = facts.with_columns(own=self._movies["genres"].gather(movies), by_content=is_by_content)
            alike = pl.format("{}, like {}; {}", genres.list.sort().list.join(" and "), "name", reason)
            reason = pl.when("by_content", genres.list.len() > 0).then(alike).otherwise(reason)
        evidence = pl.format("{} of the {} who liked {} liked this", "shared", "like_count", "name")
        return facts.select(reason=pl.when(_c("shared") > 0).then(evidence).otherwise(reason)).to_series()


def _plain() -> pl.Expr:
    likes, recent, ratings = _c("like_count"), _c("recent_likes"), _c("rating_count")

    def leads(count: pl.Expr) -> pl.Expr:
        return (count >= FEWEST_SHARED) & (
            count.rank("max", descending=True) <= _CHART_SHARE * (ratings > 0).sum()
        )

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
    shared_likes: Ints, strengths: Floats, term_starts: Ints, terms: Ints, weights: Floats,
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
                    UNALIKE + likeness_of(like, target, term_starts, terms, weights)
                )
                if worth > best:
                    best, sources[pair], shared[pair] = worth, like, shared_likes[first + place]
        best = _CLOSE
        for like in likes[: 0 if shared[pair] else len(likes)]:
            worth = likeness_of(like, target, term_starts, terms, weights)
            if worth > best:
                best, sources[pair] = worth, like
    return sources, shared
