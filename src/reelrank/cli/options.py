"""Options that several commands share."""

from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from reelrank import defaults
from reelrank.files import check_output
from reelrank.progress import log
from reelrank.settings import DATE_ORDERS
from reelrank.sources.reading import Reading

if TYPE_CHECKING:
    from reelrank.api import Workspace

_Command = TypeVar("_Command", bound=Callable[..., Any])
FILE = click.Path(dir_okay=False, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
SYNTHETIC = "SYNTHETIC DATA: made-up ratings, which say nothing about real viewers."


def _together(*options: Callable[[Any], Any]) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _free_path(ctx: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    if path and not ctx.resilient_parsing:
        check_output(path)  # before the work, not after it
    return path


def output_file(text: str) -> Callable[[_Command], _Command]:
    return click.option("--output", "-o", type=FILE, callback=_free_path, help=text)


workspace = _together(
    click.option(
        "--workspace",
        type=click.Path(path_type=Path),
        default=defaults.WORKSPACE,
        envvar="REELRANK_WORKSPACE",
        metavar="DIR",
        show_default=True,
        help="The folder that holds the tables and models.",
    ),
    click.option(
        "--memory", default=defaults.MEMORY, metavar="SIZE", show_default=True, help="The most memory to use."
    ),
    click.option(
        "--threads", type=click.IntRange(1), metavar="N", help="The most cores to use.  [default: all]"
    ),
)
rows = _together(
    click.option(
        "--format",
        "form",
        type=click.Choice(["table", "csv", "json", "parquet"]),
        help="How to write the rows.  [default: by the ending of --output, else table]",
    ),
    output_file("Write the rows to this file."),
)
movie_list = _together(
    click.option(
        "-n", type=click.IntRange(1), default=defaults.LIST_LENGTH, show_default=True, help="How many movies."
    ),
    click.option("--genre", multiple=True, help="Only movies of this genre. Repeat it to allow several."),
    click.option("--year", help="Only movies of these years: 1999, 1990-1999, 1990-, -1979 or 1990s."),
)
date_order = click.option(
    "--date-order", type=click.Choice(DATE_ORDERS), help="For dates such as 02-04-2005."
)
reading = _together(
    *(
        click.option(
            "--" + option.name.replace("_", "-"),
            is_flag=option.default is False,
            default=None,
            type=click.Choice(option.metadata["choices"]) if "choices" in option.metadata else None,
            metavar=option.metadata.get("metavar"),
            help=option.metadata["help"],
        )
        for option in fields(Reading)
    )
)


def open_workspace(workspace: Path, memory: str, threads: int | None) -> "Workspace":
    from reelrank.api import Workspace

    opened = Workspace(workspace, memory=memory, threads=threads)
    if opened.synthetic:
        log.warning(SYNTHETIC)
    return opened
