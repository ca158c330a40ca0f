"""What the user can say about their files when the files alone do not settle it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reading:
    user_column: str | None = None
    movie_column: str | None = None
    rating_column: str | None = None
    time_column: str | None = None
    date_order: str | None = None  # "day-first" or "month-first"
    skip_bad_rows: bool = False
