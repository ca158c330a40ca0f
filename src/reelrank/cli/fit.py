import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from reelrank import defaults
from reelrank.cli import options
from reelrank.progress import log


@click.command("fit", cls=options.Command)
@click.argument("data", required=False)
@click.option(
    "--output", "-o", "model", required=True, type=click.Path(path_type=Path), metavar="MODEL",
    help="The folder to write, or the model to replace.",
)  # fmt: skip
@click.option(
    "--strategy", default=defaults.STRATEGY, show_default=True, help="Any strategy, named as for `benchmark`."
)
@click.option(
    "--histories/--no-histories", default=True, help="Keep every user's ratings, for --user.  [default: yes]"
)
@options.training
@options.reading
@options.workspace
def command(data: str | None, model: Path, **given: Any) -> None:
    """Fit a strategy on all ratings, and save it as a folder that needs nothing else.

    Without DATA it takes the workspace's ratings and settings, or else ml-latest-small. With DATA, --run lends
    the settings of that run, such as the winners of its tuning.
    """
    import reelrank

    with redirect_stdout(sys.stderr):
        about = reelrank.fit(data, model, **given).about
    if about.synthetic:
        log.warning(options.SYNTHETIC)
    log.info(
        "Saved %s, fitted on %s ratings of %s, in %s.",
        about.strategy,
        f"{about.ratings:,}",
        about.data_name,
        model,
    )
