import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from reelrank.cli import options
from reelrank.cli.output import TEXT_FORMS, chosen_form, show_frame

_TITLES = ("--like-movie", "--dislike-movie")


class _Recommend(options.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A bare title belongs to the latest option that takes titles. Click would lose that order."""
        takes_value = {name for one in self.params if not getattr(one, "is_flag", True) for name in one.opts}
        spelled, latest, is_value, is_literal = [], None, False, False
        for word in args:
            if word == "--" and not (is_value or is_literal):
                is_literal = True
            elif not is_value and (is_literal or not word.startswith("-")):
                spelled += [latest or _TITLES[0], word] if latest or _TITLES[0] in args else [word]
            else:
                spelled.append(word)
                latest = name if not is_value and (name := word.partition("=")[0]) in _TITLES else latest
            is_value = not (is_value or is_literal) and word in takes_value
        return super().parse_args(ctx, spelled)


@click.command("recommend", cls=_Recommend)
@click.option("--user", metavar="ID", help="A user of the data.")
@click.option(
    "--like-movie", "like", multiple=True, metavar="TITLE...", help="One or more movies that you like."
)
@click.option(
    "--dislike-movie", "dislike", multiple=True, metavar="TITLE...", help="One or more that you dislike."
)
@click.option(
    "--ratings", multiple=True, type=options.EXISTING_FILE,
    help="Your ratings: a CSV, a Letterboxd zip or an IMDb export. Repeat it for a group.",
)  # fmt: skip
@click.option("--all-users", is_flag=True, help="Every user of the data, into a Parquet or CSV --output.")
@click.option(
    "--strategy", help="Any strategy, named as for `benchmark`.  [default: flagship, or the model's]"
)
@options.movie_list
@options.further_filters
@click.option(
    "--novelty",
    type=float,
    help="From 0, the surest bets, to 1, little-known movies.  [default: 0, or learned for a few undated ratings]",
)
@click.option(
    "--rating-scale", type=click.FloatRange(0, min_open=True), help="The top of a plain CSV's scale."
)
@options.date_order
@options.model_or_workspace
@options.rows
def command(all_users: bool, form: str | None, output: Path | None, **given: Any) -> None:
    """Say what to watch, with a reason for each movie.

    Without --model it uses models built on all of the workspace's ratings, which the first call makes.
    """
    person = {name: given.pop(name) for name in ("user", "like", "dislike", "ratings")}
    reading = {name: given.pop(name) for name in ("rating_scale", "date_order")}
    if all_users == any(value not in (None, ()) for value in person.values()):
        raise click.UsageError(
            "Give either --all-users, or some of --user, --like-movie, --dislike-movie and --ratings."
        )
    form = chosen_form(form, output)
    if all_users and (output is None or form in TEXT_FORMS):
        raise click.UsageError("--all-users needs --output FILE.parquet or FILE.csv.")
    with redirect_stdout(sys.stderr):  # What someone's own model prints is not a result.
        opened = options.open_either(**options.taken(given))
        if all_users and output:
            opened.recommend_all(output, form=form, **given)
            return
        movies = opened.recommend(**person, **reading, **given)
    if form in TEXT_FORMS:
        predicted = movies["predicted_rating"].round(1).alias("predicted")
        movies = movies.drop("predicted_rating")
        movies = movies if predicted.has_nulls() else movies.insert_column(4, predicted)
    show_frame(movies, form, output, opened.synthetic)
