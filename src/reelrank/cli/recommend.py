from pathlib import Path
from typing import Any

import click

from reelrank import defaults
from reelrank.cli import options
from reelrank.cli.output import TEXT_FORMS, chosen_form, show_frame


@click.command("recommend", cls=options.Command)
@click.argument("more_titles", nargs=-1, metavar="")
@click.option("--user", metavar="ID", help="A user of the data.")
@click.option("--like-movie", multiple=True, metavar="TITLE...", help="One or more movies that you like.")
@click.option(
    "--ratings", type=options.EXISTING_FILE, help="Your ratings: a CSV, or a Letterboxd or IMDb export."
)
@click.option("--all-users", is_flag=True, help="Every user of the data, into a Parquet or CSV --output.")
@click.option(
    "--strategy", default=defaults.STRATEGY, show_default=True, help="Any strategy, named as for `benchmark`."
)
@options.movie_list
@click.option(
    "--novelty",
    type=float,
    help="From 0, the surest bets, to 1, little-known movies.  [default: 0, or learned for a few undated ratings]",
)
@click.option(
    "--rating-scale", type=click.FloatRange(0, min_open=True), help="The top of a plain CSV's scale."
)
@options.date_order
@options.workspace
@options.rows
def command(
    more_titles: tuple[str, ...], user: str | None, like_movie: tuple[str, ...], ratings: Path | None,
    all_users: bool, rating_scale: float | None, date_order: str | None, workspace: Path, memory: str,
    threads: int | None, run: str | None, form: str | None, output: Path | None, **wanted: Any,
) -> None:  # fmt: skip
    """Say what to watch, with a reason for each movie.

    It uses models built on all of the workspace's ratings, which the first call makes.
    """
    if (user is not None) + bool(like_movie) + bool(ratings) + all_users != 1 or (
        more_titles and not like_movie
    ):
        raise click.UsageError("Give exactly one of --user, --like-movie, --ratings and --all-users.")
    opened = options.open_workspace(workspace, memory, threads, run)
    if all_users:
        if output is None or (form := chosen_form(form, output)) in TEXT_FORMS:
            raise click.UsageError("--all-users needs --output FILE.parquet or FILE.csv.")
        opened.recommend_all(output, form=form, **wanted)
        return
    person: dict[str, Any] = {"user": user, "like": [*like_movie, *more_titles], "ratings": ratings}
    movies = opened.recommend(**person, rating_scale=rating_scale, date_order=date_order, **wanted)
    show_frame(movies, form, output, opened.synthetic)
