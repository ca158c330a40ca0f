from pathlib import Path
from typing import Any

import click

from reelrank.cli import options
from reelrank.cli.output import show_frame
from reelrank.progress import log


@click.command("top", cls=options.Command)
@click.argument("data", required=False)
@click.option(
    "--damping",
    default="auto",
    metavar="N|auto",
    show_default=True,
    help="λ in (sum + λ·μ) / (count + λ). 0 gives the plain mean; auto picks λ by held-out error.",
)
@options.movie_list
@options.reading
@options.workspace
@options.rows
def command(data: str | None, form: str | None, output: Path | None, **given: Any) -> None:
    """Rank movies by their damped mean rating.

    Without DATA it ranks what the workspace holds, or else ml-latest-small.
    """
    import reelrank

    top = reelrank.top(data, **given)
    options.keep_output_off(top.input_paths)
    log.info("%s, damped with λ = %g", top.data_name, top.damping)
    if top.synthetic:
        log.warning(options.SYNTHETIC)
    show_frame(top.movies, form, output, top.synthetic)
