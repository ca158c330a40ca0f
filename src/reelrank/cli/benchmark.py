import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from reelrank.cli import options
from reelrank.cli.output import chosen_form
from reelrank.cli.standings import show_leaderboard
from reelrank.listings import BUILT_IN, SPLITS
from reelrank.progress import log
from reelrank.settings import Settings


def _listed(heading: str, is_default: bool) -> str:
    items = (item for item in BUILT_IN.values() if item.is_default == is_default)
    return "\n".join(
        [f"\b\n{heading}:", *(f"{item.label or '':3}{item.name:19}{item.description}" for item in items)]
    )


_STRATEGIES = _listed("Default strategies", True) + "\n\n" + _listed("Baselines, by name or with all", False)


@click.command("benchmark", cls=options.Command, epilog=_STRATEGIES)
@click.argument("data", required=False)
@click.option(
    "--strategies",
    metavar="A,B",
    help="Names, labels, FILE.sql or FILE.py:Class, each with any settings, as in ease:ridge=50; or all.",
)
@click.option("--run", metavar="NAME", help="A name for this run.  [default: run1, run2…]")
@click.option(
    "--split",
    type=click.Choice(list(SPLITS)),
    help="Which ratings are held out.  [default: user-time, or random for data without times]",
)
@click.option("--cutoff", metavar="DATE", help="The date for global-time.  [default: the 0.9 quantile]")
@click.option("--test", type=options.EXISTING_FILE, help="The test rows, for the given split.")
@click.option("--shots", type=int, help="The likes that a newcomer keeps under new-user.  [default: 5]")
@click.option(
    "--folds", type=int, metavar="N", help="Repeat the split N times and pool the results.  [default: 1]"
)
@click.option(
    "--likes-only", is_flag=True, default=None, help="Before the split, drop the rows that are no like."
)
@click.option(
    "--core", type=int, metavar="N", help="Before the split, drop users and movies with under N rows."
)
@click.option(
    "--k", type=int, multiple=True, help="A list length to score; repeat it for several.  [default: 5, 10]"
)
@click.option(
    "--eval-share", type=float, help=f"The share of users scored.  [default: {Settings.eval_share}]"
)
@click.option(
    "--tune", type=int, metavar="TRIALS", help="Try so many settings of each strategy on a validation cut."
)
@options.training
@options.full
@click.option("--report", is_flag=True, help="End by writing the HTML report.")
@options.reading
@options.folder
@options.rows
def command(
    data: str | None,
    k: tuple[int, ...],
    report: bool,
    full: bool,
    form: str | None,
    output: Path | None,
    **given: Any,
) -> None:
    """Score recommenders and print the leaderboard.

    DATA is a folder, a zip, a ratings file, or a name such as ml-32m. The default is ml-latest-small.
    """
    import reelrank

    chosen_form(form, output)  # A mistake shows before the work.
    with redirect_stdout(sys.stderr):  # What someone's own model prints is not a result.
        workspace = reelrank.benchmark(data, k=k or None, **given)
    options.keep_output_off(workspace.input_paths)
    if workspace.synthetic:
        log.warning(options.SYNTHETIC)
    show_leaderboard(workspace, form, output, full)
    if report:
        log.info("\nReport: %s", workspace.report())
