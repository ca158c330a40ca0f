"""Which movie each row of a personal file names. A row in doubt gets a reason instead: nothing is guessed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from reelrank.progress import log
from reelrank.recommend.titles.lookup import Titles, label_with_id
from reelrank.recommend.titles.matches import Candidate, MovieId

_MOST_LISTED, _SAMPLE = 500, 200
_IMDB_NUMBER = re.compile(r"(?:.*/title/)?(?:tt)?(\d+)(?:/.*)?")
_NOT_A_MOVIE = re.compile(r"^tv$|series|episode|season|show|game|podcast|music ?video", re.IGNORECASE)


class Entry(NamedTuple):
    """What one row says about its movie. Text is empty where the file says nothing."""

    movie_id: str = ""
    imdb_id: str = ""
    tmdb_id: str = ""
    title: str = ""
    original_title: str = ""
    kind: str = ""
    year: int | None = None

    @property
    def name(self) -> str:
        """What to call the row when listing it."""
        text = self.title or self.original_title or self.movie_id or self.imdb_id or self.tmdb_id
        undated = text and self.year and not text.endswith(f"({self.year})")
        return f"{text} ({self.year})" if undated else text


class Outcome(NamedTuple):
    movie_id: MovieId | None = None
    reason: str | None = None
    namesakes: tuple[MovieId, ...] = ()  # one of which it means


def _look_up(texts: list[str], known: pl.Series, movie_ids: pl.Series) -> list[MovieId | None]:
    """The movie of each id, where `known` holds that id exactly once."""
    if not any(texts):
        return [None] * len(texts)
    table = pl.DataFrame({"id": known, "movie_id": movie_ids}).unique().unique("id", keep="none")
    # Spreadsheets and data frames write whole numbers as 318.0.
    wanted = pl.Series("id", texts, pl.String)
    wanted = (
        wanted.str.replace(r"\.0+$", "").cast(known.dtype, strict=False)
        if known.dtype.is_integer()
        else wanted
    )
    return wanted.to_frame().join(table, on="id", how="left", maintain_order="left")["movie_id"].to_list()


def _by_ids(entries: Sequence[Entry], links: pl.DataFrame, movie_ids: pl.Series) -> list[MovieId | None]:
    lookups = [_look_up([entry.movie_id for entry in entries], movie_ids, movie_ids)]
    if not links.is_empty():
        links = links.filter(links["movie_id"].is_in(movie_ids.implode()))
        imdb = [found[1] if (found := _IMDB_NUMBER.fullmatch(entry.imdb_id)) else "" for entry in entries]
        lookups.append(_look_up(imdb, links["imdb_id"], links["movie_id"]))
        # TMDB numbers its series and its films separately.
        tmdb = ["" if _NOT_A_MOVIE.search(entry.kind) else entry.tmdb_id for entry in entries]
        lookups.append(_look_up(tmdb, links["tmdb_id"], links["movie_id"]))
    return [
        next((movie for movie in found if movie is not None), None) for found in zip(*lookups, strict=True)
    ]


def _by_titles(entries: Sequence[Entry], titles: Titles) -> list[list[Candidate]]:
    found = titles.match([(entry.title, entry.year) for entry in entries])
    retries = [index for index, entry in enumerate(entries) if entry.original_title and not found[index]]
    second = titles.match([(entries[index].original_title, entries[index].year) for index in retries])
    for index, movies in zip(retries, second, strict=True):
        found[index] = movies
    return found


def _outcome(entry: Entry, movies: list[Candidate], linked: set[MovieId], last_year: int | None) -> Outcome:
    if _NOT_A_MOVIE.search(entry.kind):
        return Outcome(reason=f"not a movie: {entry.kind}")
    if entry.movie_id and not entry.title:
        return Outcome(reason="no movie has this id")
    if entry.imdb_id:
        # A namesake that is linked to another IMDb page is another movie.
        movies = [movie for movie in movies if movie.movie_id not in linked]
    if len(movies) == 1:
        return Outcome(movies[0].movie_id)
    if movies:
        return Outcome(
            reason="ambiguous: " + "; ".join(map(label_with_id, movies)),
            namesakes=tuple(m.movie_id for m in movies),
        )
    if last_year and (entry.year or 0) > last_year:
        return Outcome(reason=f"not in the catalogue, which ends in {last_year}")
    return Outcome(reason="not in the catalogue" if entry.name else "no title or id")


@dataclass(frozen=True)
class Matcher:
    titles: Titles
    links: pl.DataFrame
    movie_ids: pl.Series

    def outcomes(self, entries: Sequence[Entry]) -> list[Outcome]:
        """Match by id, and the rows that are left by title and year."""
        if self._are_other_ids(entries):
            log.warning("The file's ids are not those of the movies that it names, so its titles count.")
            entries = [entry._replace(movie_id="") for entry in entries]
        outcomes = [Outcome(movie_id) for movie_id in _by_ids(entries, self.links, self.movie_ids)]
        left = [index for index, outcome in enumerate(outcomes) if outcome.movie_id is None]
        linked: set[MovieId] = set()
        if not self.links.is_empty() and any(entries[index].imdb_id for index in left):
            linked = set(self.links.drop_nulls("imdb_id")["movie_id"].to_list())
        for index, movies in zip(
            left, _by_titles([entries[index] for index in left], self.titles), strict=True
        ):
            outcomes[index] = _outcome(entries[index], movies, linked, self.titles.last_year)
        return outcomes

    def _are_other_ids(self, entries: Sequence[Entry]) -> bool:
        """A shop's own numbers, or the places in a ranking, look like ids too."""
        both = [entry for entry in entries if entry.movie_id and entry.title][:_SAMPLE]
        by_id = _look_up([entry.movie_id for entry in both], self.movie_ids, self.movie_ids)
        pairs = zip(by_id, _by_titles(both, self.titles) if both else [], strict=True)
        agree = [
            one in [movie.movie_id for movie in named] for one, named in pairs if named and one is not None
        ]
        return 2 * sum(agree) < len(agree)

    def rows(self, entries: Sequence[Entry], lines: Sequence[int]) -> pl.DataFrame:
        """Each one's line, title, and either its movie_id or a reason. `meant` has all that it may stand for."""
        outcomes, kind = self.outcomes(entries), self.movie_ids.dtype
        meant = [list(one.namesakes) if one.movie_id is None else [one.movie_id] for one in outcomes]
        return pl.DataFrame(
            [
                pl.Series("line", lines, pl.Int64),
                pl.Series("title", [entry.name for entry in entries], pl.String),
                pl.Series("reason", [outcome.reason for outcome in outcomes], pl.String),
                pl.Series("movie_id", [outcome.movie_id for outcome in outcomes], kind),
                pl.Series("meant", meant, pl.List(kind)),
            ]
        )


def listed(unmatched: pl.DataFrame) -> str:
    """Some rows of line, title and reason, for a notice."""
    lines = "".join(
        f"\n  line {line}: {title}: {why}" for line, title, why in unmatched.head(_MOST_LISTED).rows()
    )
    return lines + f"\n  and {len(unmatched) - _MOST_LISTED:,} more" * (len(unmatched) > _MOST_LISTED)
