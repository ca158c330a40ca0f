"""What each kind of file holds, and what its columns are usually called."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Column:
    field: str  # its name in sql/staging
    noun: str
    usual_names: str  # normalised, best first
    required: bool = True
    option: str = ""  # the field of Reading that names another

    @property
    def names(self) -> list[str]:
        return self.usual_names.split()

    @property
    def flag(self) -> str:
        return "--" + self.option.replace("_", "-")


_USERS = (
    "userid user uid customerid customer memberid member reviewerid reviewer viewerid viewer visitorid "
    "profileid accountid personid person clientid username sessionid"
)
_MOVIES = (
    "movieid itemid filmid productid contentid videoid titleid showid bookid articleid artistid trackid songid "
    "animeid gameid appid businessid recipeid iid mid parentasin asin isbn stockcode sku movie item film"
)
_TIMES = (
    "timestamp ratedat taggedat datetime timestampms timestamputc unixtime unixtimestamp unixreviewtime epoch ts "
    "tstamp daterated ratingdate ratedon createdat watchedat viewedat eventtime invoicedate date time timems "
    "created when"
)
_RATINGS = "rating ratings score stars userrating yourrating starrating bookrating overall rate grade value"
_EVENTS = (
    "event eventtype eventname feedback feedbacktype action actiontype interaction interactiontype behavior "
    "behaviour behaviortype reaction liked like islike isrecommended recommended votedup clicked click isclick label "
    "isliked vote thumbs sentiment type"
)
_AMOUNTS = (
    "quantity qty count plays playcount listencount views clicks weight minutes minuteswatched watchminutes "
    "hours hoursplayed playtime watchtime"
)
_TITLES = "title movietitle name moviename primarytitle booktitle itemname productname prodname"

USER = Column("user_id", "user", _USERS, option="user_column")
MOVIE = Column("movie_id", "movie", f"{_MOVIES} product artist title movietitle", option="movie_column")
RATING = Column("rating", "rating", _RATINGS, False, "rating_column")
TIME = Column("moment", "time", _TIMES, False, "time_column")
EVENT = Column("event", "event", _EVENTS, False, "event_column")
AMOUNT = Column("amount", "count", _AMOUNTS, False)
_KEY = Column("movie_id", "movie", f"{_MOVIES} id")

# In the order that files without a header have them.
RATINGS = (USER, MOVIE, RATING, TIME, EVENT, AMOUNT)
MOVIES = (
    Column("movie_id", "movie id", f"{_MOVIES} id tmdbid imdbid tconst", option="catalogue_id_column"),
    Column("title", "title", _TITLES, False, "title_column"),
    Column("genres", "genres", "genres genre categories category class", False, "genres_column"),
    Column("year", "year", "year releaseyear startyear yearofpublication releasedate", False, "year_column"),
)
TAGS = (replace(USER, option=""), _KEY, Column("tag", "tag", "tag tags"), Column("moment", "time", _TIMES))
LINKS = (
    _KEY,
    Column("imdb_id", "IMDb id", "imdbid imdb", False),
    Column("tmdb_id", "TMDB id", "tmdbid tmdb", False),
)
