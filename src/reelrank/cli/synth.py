from pathlib import Path

import click

from reelrank.cli import options
from reelrank.progress import log


@click.command("synth", cls=options.Command)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--users", type=click.IntRange(1), default=600, show_default=True)
@click.option("--movies", type=click.IntRange(1), default=3000, show_default=True)
@click.option("--ratings", type=click.IntRange(1), default=100_000, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
def command(folder: Path, **size: int) -> None:
    """Write seeded synthetic data in the MovieLens layout."""
    from reelrank.sources.synth import synthesize

    synthesize(folder, **size)
    log.info("Wrote synthetic data to %s", folder)
