import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from reelrank.cli import options
from reelrank.cli.output import chosen_form
from reelrank.cli.standings import show_leaderboard
from reelrank.listings import BUILT_IN
from reelrank.progress import log
from reelrank.settings import SPLITS, Settings

_STRATEGIES = "\n".join(f"{item.label or '':3}{item.name:19}{item.description}" for item in BUILT_IN.values())


@click.command("benchmark", epilog=f"\b\nStrategies:\n{_STRATEGIES}")
@click.argument("data", required=False)
@click.option(
    "--strategies", metavar="A,B", help="Names, labels, FILE.sql or FILE.py:Class.  [default: all below]"
)
@click.option(
    "--split", type=click.Choice(SPLITS), help=f"Where test ratings begin.  [default: {Settings.split}]"
)
@click.option("--cutoff", metavar="DATE", help="The date for global-time.  [default: the 0.9 quantile]")
@click.option(
    "--k", type=int, multiple=True, help="A list length to score; repeat it for several.  [default: 5, 10]"
)
@click.option("--like", type=float, help="The lowest rating that is a like.  [default: 80% of the scale]")
@click.option(
    "--eval-share", type=float, help=f"The share of users scored.  [default: {Settings.eval_share}]"
)
@click.option("--seed", type=int, help=f"For folds and training.  [default: {Settings.seed}]")
@click.option("--config", type=options.EXISTING_FILE, help="A TOML file of settings; options override it.")
@click.option("--report", is_flag=True, help="End by writing the HTML report.")
@options.reading
@options.workspace
@options.rows
def command(
    data: str | None, k: tuple[int, ...], report: bool, form: str | None, output: Path | None, **given: Any
) -> None:
    """Score recommenders and print the leaderboard.

    DATA is a folder, a zip, a ratings file, or a name such as ml-32m. The default is ml-latest-small.
    """
    from reelrank import api

    form = chosen_form(form, output)
    with redirect_stdout(sys.stderr):  # What someone's own model prints is not a result.
        workspace = api.benchmark(data, k=k or None, **given)
    if workspace.synthetic:
        log.warning(options.SYNTHETIC)
    show_leaderboard(workspace, form, output)
    if report:
        log.info("\nReport: %s", workspace.report())
