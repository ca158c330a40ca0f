"""The HTTP routes."""

import asyncio
import json
import logging
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import polars as pl
from fastapi import FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, Response
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.middleware.trustedhost import TrustedHostMiddleware

from reelrank import defaults
from reelrank.errors import ReelrankError
from reelrank.progress import held_back
from reelrank.recommend.filters import MovieFilter
from reelrank.recommend.recommender import Recommender
from reelrank.recommend.requests import Limits
from reelrank.recommend.similar import similar
from reelrank.serve import schemas
from reelrank.serve.batching import Batcher, Order
from reelrank.serve.live_model import LiveModel
from reelrank.sources.personal import small_file

NOTICES = "Reelrank-Notices"
_PAGE = Path(__file__).parent / "page"
_ONLY_ITS_OWN = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"
}
_MOST_NOTICES, _NOTICE_LENGTH = 4, 160  # Escaped, they stay within the 4 kB of headers that proxies take.
_ABOUT = f"""A body may hold {schemas.MOST_BYTES // 10**6} MB, and `n` goes up to {schemas.MOST_N:,}.
A mistake gets a 4xx with its cause in `detail`. What an answer took for granted, such as the movie that a loose
title means, is a JSON list in the header `{NOTICES}`."""
_Length = Annotated[int, Query(ge=1, le=schemas.MOST_N)]
_Text = Annotated[str, Query(max_length=schemas.MOST_TEXT)]


def create_app(model: LiveModel, hosts: Sequence[str]) -> FastAPI:
    app = FastAPIOffline(
        title="reelrank", version=version("reelrank"), description=_ABOUT, redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None}, max_body_size=schemas.MOST_BYTES,
    )  # fmt: skip
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts, www_redirect=False)
    app.add_exception_handler(ReelrankError, lambda _, error: _refusal(str(error)))
    app.add_exception_handler(RequestValidationError, lambda _, error: _refusal(_in_words(error)))
    app.mount("/page", StaticFiles(directory=_PAGE))
    batcher = Batcher()

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_PAGE / "index.html", headers=_ONLY_ITS_OWN)

    @app.post("/recommend", response_model=list[schemas.Recommended])
    async def recommend(wish: schemas.Wish) -> Response:
        """What to watch: the array that `reelrank recommend --format json` prints."""
        recommender = model.current.recommender
        prepare = partial(_noting, partial(_order, recommender, wish))
        # Looking titles up may take long enough to hold up other requests.
        has_titles = any(isinstance(named, str) for named in wish.like + wish.dislike)
        order, notices = await asyncio.to_thread(prepare) if has_titles else prepare()
        return _rows(recommender, await asyncio.wrap_future(batcher.submit(order)), notices)

    @app.get("/similar", response_model=list[schemas.Similar])
    def similar_movies(asked: Annotated[schemas.Alike, Query()]) -> Response:
        """The movies that the same people like, for a `title` or a `movie_id`."""
        if bool(asked.title) == bool(asked.movie_id):
            raise ReelrankError("Give either title or movie_id.")
        recommender = model.current.recommender
        with held_back(logging.INFO) as notices:
            movie = recommender.requests.movie(asked.title or f"id:{asked.movie_id}")
            allowed = recommender.requests.allowed(_limits(asked))
        return _rows(recommender, similar(recommender, movie, allowed, asked.n), notices)

    @app.get("/search", response_model=list[schemas.Found])
    def search(q: _Text, n: _Length = defaults.LIST_LENGTH) -> Response:
        """The movies whose title someone may be typing."""
        recommender = model.current.recommender
        return _rows(recommender, recommender.search(q, n), [])

    upload = {
        "requestBody": {
            "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
        }
    }

    @app.post("/import", max_body_size=schemas.MOST_UPLOAD_BYTES, openapi_extra=upload)
    async def read_export(request: Request, form: Annotated[schemas.Upload, Query()]) -> dict[str, Any]:
        """Read a Letterboxd zip, an IMDb export or a CSV into `ratings` and `exclude`, for /recommend."""
        return await asyncio.to_thread(_imported, model.current.recommender, await request.body(), form)

    @app.get("/health")
    async def health() -> dict[str, Any]:
        """Which model is being served."""
        return {"status": "ok"} | asdict(model.current.about)

    @app.get("/choices")
    def choices() -> dict[str, Any]:
        """What the model can be asked: its genres, years and scale, and whether it has tags and novelty."""
        kit = model.current.recommender.kit
        movies = kit.catalogue.movies
        return {
            "genres": movies["genres"]
            .unique()
            .str.split("|")
            .explode()
            .drop_nulls()
            .unique()
            .sort()
            .to_list(),
            "years": [movies["year"].min(), movies["year"].max()],
            "scale": [kit.lowest_rating, kit.catalogue.scale_top],
            "has_tags": len(kit.tags) > 0,
            "has_novelty": hasattr(kit.strategy(None)[1], "novelty"),
        }

    return app


def _order(recommender: Recommender, wish: schemas.Wish) -> Order:
    requests = recommender.requests
    brought = requests.rated([(one.movie_id, one.rating, _second(one.rated_at)) for one in wish.ratings])
    person = requests.person(wish.user, brought, wish.like, wish.dislike)
    if wish.ratings and not len(person.movies) + len(person.disliked):
        raise ReelrankError("None of the movies in `ratings` is in the catalogue.")
    return Order(
        recommender,
        recommender.manner([person], None, wish.n, wish.novelty),
        person,
        requests.allowed(_limits(wish)),
    )


def _limits(asked: schemas.Wish | schemas.Alike) -> Limits:
    tags = [asked.tag] if isinstance(asked.tag, str) else asked.tag or []
    return Limits(
        MovieFilter.of(asked.genre, asked.year), tuple(tags), asked.unrated, asked.only, asked.exclude
    )


def _second(moment: datetime | None) -> int | None:
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()) if moment else None


def _imported(recommender: Recommender, content: bytes, form: schemas.Upload) -> dict[str, Any]:
    with tempfile.TemporaryDirectory(prefix="reelrank-") as folder, held_back(logging.INFO) as notices:
        (path := Path(folder) / "upload").write_bytes(content)
        found = recommender.requests.imported(small_file(path, form.name), form.date_order, form.rating_scale)
    lists = {"ratings": found.ratings.to_dicts(), "exclude": found.watched.cast(pl.String).to_list()}
    return lists | {"unmatched": found.unmatched.to_dicts(), "notices": notices}


def _noting[Made](make: Callable[[], Made]) -> tuple[Made, list[str]]:
    with held_back(logging.INFO) as notices:
        return make(), notices


def _rows(recommender: Recommender, rows: pl.DataFrame, notices: list[str]) -> Response:
    if recommender.kit.synthetic:
        rows = rows.hstack([pl.Series("data", ["synthetic"] * len(rows), pl.String)])
    told = [" ".join(notice.split())[:_NOTICE_LENGTH] for notice in notices[:_MOST_NOTICES]]
    told += [f"And {len(notices) - len(told)} more."] * (len(notices) > len(told))
    return Response(rows.write_json(), 200, {NOTICES: json.dumps(told)} if told else None, "application/json")


def _refusal(cause: str) -> Response:
    return Response(json.dumps({"detail": cause}), 422, media_type="application/json")


def _in_words(error: Any) -> str:
    """Of the problems with one field, as there are several for a choice of types, it gives them all."""
    problems = error.errors()
    first, (where, *path) = problems[0], problems[0]["loc"]
    if first["type"] == "json_invalid":
        return f"The body is not JSON: {first['ctx']['error']} at character {path[0]}."
    if not path:
        return f"The {where} must be a JSON object."
    if first["type"] == "extra_forbidden" and where == "query":
        return f"Unknown parameter {str(path[-1])[:50]!r}. /docs lists them."
    if first["type"] == "extra_forbidden":
        known = schemas.Wish if len(path) == 1 else schemas.Rating
        return f"Unknown field {str(path[-1])[:50]!r}. The fields are: {', '.join(known.model_fields)}."
    named = [
        step
        for step in path
        if isinstance(step, int) or step == path[0] or step in schemas.Rating.model_fields
    ]
    causes = dict.fromkeys(one["msg"] for one in problems if list(one["loc"][1 : len(named) + 1]) == named)
    return f"{'.'.join(map(str, named))}: {', or '.join(causes or [first['msg']])}."
