"""What each kind of file must hold, and which of its columns holds it."""

from dataclasses import dataclass, replace

from reelrank.errors import ReelrankError
from reelrank.progress import log
from reelrank.sources.reading import Reading
from reelrank.sources.sheet import normalised


@dataclass(frozen=True)
class Column:
    field: str  # its name in sql/staging
    noun: str
    usual_names: str  # normalised, best first
    required: bool = True
    option: str | None = None
    chosen: str | None = None

    @property
    def names(self) -> list[str]:
        return [normalised(self.chosen)] if self.chosen else self.usual_names.split()


_USER = Column(
    "user_id",
    "user",
    "userid user uid customerid customer memberid member reviewerid reviewer viewerid viewer visitorid "
    "profileid accountid personid person username",
)
_MOVIE_NAMES = "movieid itemid filmid productid contentid videoid titleid showid iid mid asin movie item film"
_MOVIE = Column("movie_id", "movie", f"{_MOVIE_NAMES} id")
_TIME = Column(
    "moment",
    "time",
    "timestamp ratedat taggedat datetime timestampms timestamputc unixtime unixtimestamp epoch ts tstamp "
    "daterated ratingdate ratedon createdat watchedat viewedat eventtime date time timems created when",
)
_RATING = Column(
    "rating", "rating", "rating ratings score stars userrating yourrating starrating rate grade value", False
)

# In the order that files without a header have them.
MOVIES = (
    _MOVIE,
    Column("title", "title", "title movietitle name moviename primarytitle"),
    Column("genres", "genres", "genres genre categories category", False),
    Column("year", "year", "year releaseyear startyear", False),
)
TAGS = (_USER, _MOVIE, Column("tag", "tag", "tag tags"), _TIME)
LINKS = (
    _MOVIE,
    Column("imdb_id", "IMDb id", "imdbid imdb", False),
    Column("tmdb_id", "TMDB id", "tmdbid tmdb", False),
)


def ratings_columns(reading: Reading) -> tuple[Column, ...]:
    movie = replace(_MOVIE, usual_names=f"{_MOVIE_NAMES} product title movietitle")
    return (
        replace(_USER, option="--user-column", chosen=reading.user_column),
        replace(movie, option="--movie-column", chosen=reading.movie_column),
        replace(_RATING, option="--rating-column", chosen=reading.rating_column),
        replace(_TIME, option="--time-column", chosen=reading.time_column),
    )


def match_columns(columns: tuple[Column, ...], header: list[str], label: str) -> dict[str, int]:
    """Each field's place in the header."""
    names = [normalised(name) for name in header]
    chosen = {column.names[0] for column in columns if column.chosen}
    places: dict[str, int] = {}
    for column in columns:
        found = [name for name in column.names if name in names and (column.chosen or name not in chosen)]
        if not found:
            if column.required or column.chosen:
                raise _missing(column, header, label)
            continue
        if names.count(found[0]) > 1:
            raise ReelrankError(f"{label} has several columns called {found[0]!r}. Rename all but one.")
        place = places[column.field] = names.index(found[0])
        if column.option and len(found) > 1 and found[0] != column.names[0] and found != ["date", "time"]:
            message = "%s: taking %r as the %s column; %s names another."
            log.warning(message, label, header[place], column.noun, column.option)
    if len(set(places.values())) < len(places):
        raise ReelrankError(f"One column of {label} is named for two purposes. Check the column options.")
    return places


def _missing(column: Column, header: list[str], label: str) -> ReelrankError:
    wanted = f"column {column.chosen!r}" if column.chosen else f"{column.noun} column"
    shown = ", ".join(repr(name[:30]) for name in header[:20])
    remedy = f"Name it with {column.option}." if column.option else f"Call it {column.names[0]!r}."
    return ReelrankError(f"{label} has no {wanted}; its header reads {shown}. {remedy}")
