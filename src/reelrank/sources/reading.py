"""What the user can say about their files when the files alone do not settle it."""

from dataclasses import dataclass, field
from typing import Any

DATE_ORDERS = ("day-first", "month-first")


def _option(text: str, default: bool | None = None, **more: object) -> Any:
    return field(default=default, metadata={"help": text, **more})


def _column(what: str) -> Any:
    return _option(f"The column of {what}: its name, its position from 1, or none.", metavar="COLUMN")


@dataclass(frozen=True)
class Reading:
    user_column: str | None = _column("users")
    movie_column: str | None = _column("movies")
    rating_column: str | None = _column("ratings or counts")
    time_column: str | None = _column("times")
    event_column: str | None = _column("events, such as like and dislike")
    like_values: str | None = _option("The events that are likes, separated by commas.", metavar="A,B")
    catalogue_id_column: str | None = _column("ids in the catalogue")
    title_column: str | None = _column("titles in the catalogue")
    genres_column: str | None = _column("genres in the catalogue")
    year_column: str | None = _column("years in the catalogue")
    no_catalogue: bool = _option("Leave out the catalogue that lies beside the ratings.", False)
    date_order: str | None = _option("For dates such as 02-04-2005.", choices=DATE_ORDERS)
    keep_strays: bool = _option("Accept ratings and times that lie far outside the rest.", False)
    skip_bad_rows: bool = _option("Put bad rows in the table skipped_rows.", False)
