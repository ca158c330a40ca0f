import click

from reelrank.cli import options


@click.command("download", cls=options.Command)
@click.argument("name")
def command(name: str) -> None:
    """Fetch a MovieLens archive into the cache, and print its path.

    NAME is a GroupLens name such as ml-latest-small, ml-1m or ml-32m.
    """
    from reelrank.sources.download import download

    click.echo(download(name))
