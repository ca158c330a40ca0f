"""What a request may hold and what comes back, with the limits. The OpenAPI page is made from these."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictInt, StrictStr, StringConstraints, model_validator
from pydantic_core import from_json

from reelrank import defaults

MOST_BYTES, MOST_UPLOAD_BYTES = 2 * 10**6, 5 * 10**6
MOST_N, MOST_NAMED, MOST_RATINGS, MOST_TEXT = 1000, 100, 20_000, 300

Text = Annotated[StrictStr, StringConstraints(max_length=MOST_TEXT)]
Id = Annotated[StrictInt, Field(gt=-(2**63), lt=2**63)] | Text
Texts = Text | Annotated[list[Text], Field(max_length=MOST_NAMED)]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]


class Rating(BaseModel):
    model_config = ConfigDict(extra="forbid")

    movie_id: Id
    rating: Number = Field(description="On the scale of the data.")
    rated_at: datetime | None = Field(
        None, description="ISO 8601 or epoch seconds; in UTC unless it says otherwise."
    )


class Wish(BaseModel):
    """`user`, `ratings`, `like` and `dislike` add up to one person. With none of them, the answer is the chart."""

    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"like": ["the matrix"], "n": 5}]}
    )

    user: Id | None = Field(None, description="A user of the data.")
    ratings: list[Rating] = Field(
        [], max_length=MOST_RATINGS, description="They count at once, and are not stored."
    )
    like: list[Id] = Field([], max_length=MOST_NAMED, description="Ids, or titles as text.")
    dislike: list[Id] = Field([], max_length=MOST_NAMED)
    n: StrictInt = Field(defaults.LIST_LENGTH, ge=1, le=MOST_N)
    only: list[Id] | None = Field(None, description="Ids: the list is made of these alone.")
    exclude: list[Id] | None = None
    genre: Texts | None = Field(None, description="Any of these.")
    year: Id | None = Field(None, description="1999, 1990-1999, 1990-, -1979 or 1990s.")
    tag: Texts | None = Field(None, description="Any of these.")
    unrated: bool = Field(False, strict=True, description="Only movies that nobody has rated yet.")
    novelty: Number | None = Field(None, ge=0, le=1, description="From familiar to novel; for the flagship.")

    @model_validator(mode="before")
    @classmethod
    def _whatever_its_label(cls, body: object) -> object:
        """`curl -d` calls its JSON a form."""
        return from_json(body) if isinstance(body, bytes) else body


class Alike(BaseModel):
    model_config = ConfigDict(extra="forbid")

    title: Text = ""
    movie_id: Text = ""
    n: int = Field(defaults.LIST_LENGTH, ge=1, le=MOST_N)
    only: list[Text] | None = None
    exclude: list[Text] | None = None
    genre: list[Text] = Field([], max_length=MOST_NAMED)
    year: Text | None = None
    tag: list[Text] = Field([], max_length=MOST_NAMED)
    unrated: bool = False


class Upload(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Text = Field("ratings.csv", description="Of the file. It tells a watchlist from a list of likes.")
    date_order: Literal["day-first", "month-first"] | None = Field(
        None, description="As the command's --date-order."
    )
    rating_scale: float | None = Field(None, gt=0, le=10**6, description="As the command's --rating-scale.")


class Movie(BaseModel):
    movie_id: int | str
    title: str | None
    year: int | None
    genres: str | None


class Found(Movie):
    rating_count: int


class Similar(Movie):
    rank: int
    score: float
    reason: str


class Recommended(Similar):
    predicted_rating: float | None
