"""Options that several commands share."""

from collections.abc import Callable, Iterable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reelrank import defaults
from reelrank.cli.output import FORMS
from reelrank.files import check_not_input, check_output
from reelrank.progress import log
from reelrank.sources.reading import Reading

if TYPE_CHECKING:
    from reelrank.api.recommending import Recommending
    from reelrank.api.workspace import Workspace

FILE = click.Path(dir_okay=False, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
SYNTHETIC = "SYNTHETIC DATA: made-up ratings, which say nothing about real viewers."


class Command(click.Command):
    """It refuses what click would let pass: a second value that displaces the first, and output onto an input."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:
            given = self.make_parser(ctx).parse_args(list(args))[2]
            for option in given:
                if (
                    isinstance(option, click.Option)
                    and not (option.multiple or option.is_flag)
                    and given.count(option) > 1
                ):
                    raise click.UsageError(
                        f"{option.opts[0]} takes one value, but was given more than once.", ctx
                    )
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        values = (value for name, value in ctx.params.items() if name != "output")
        others = (one for value in values for one in (value if isinstance(value, tuple) else [value]))
        keep_output_off(value for value in others if isinstance(value, str | Path) and value)
        return super().invoke(ctx)


def keep_output_off(inputs: Iterable[str | Path]) -> None:
    if output := click.get_current_context().params.get("output"):
        check_not_input(output, inputs)


def _together[Function: Callable[..., Any]](*options: Callable[[Any], Any]) -> Callable[[Function], Function]:
    def decorate(command: Function) -> Function:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _free_path(ctx: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    if path and not ctx.resilient_parsing:
        check_output(path)  # before the work, not after it
    return path


def output_file[Function: Callable[..., Any]](text: str) -> Callable[[Function], Function]:
    return click.option("--output", "-o", type=FILE, callback=_free_path, help=text)


folder = _together(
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
workspace = _together(
    folder, click.option("--run", metavar="NAME", help="The run to read.  [default: the latest]")
)
rows = _together(
    click.option(
        "--format",
        "form",
        type=click.Choice(FORMS),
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
full = click.option(
    "--full", is_flag=True, help="Print every k and cohort, with more metrics, as --format does."
)
further_filters = _together(
    click.option("--tag", multiple=True, help="Only movies with this tag. Repeat it to allow several."),
    click.option(
        "--only", type=EXISTING_FILE, help="Only these movies: a CSV, or an id or title on each line."
    ),
    click.option("--exclude", type=EXISTING_FILE, help="None of these movies, in a file of the same kind."),
    click.option("--unrated", is_flag=True, help="Only movies that nobody has rated yet."),
)
training = _together(
    click.option(
        "--like", metavar="N|all", help="The lowest rating that is a like.  [default: 80% of the scale]"
    ),
    click.option("--effort", type=float, help="Multiply the network's training by this.  [default: 1]"),
    click.option("--seed", type=int, help="For folds and training.  [default: 100]"),
    click.option("--config", type=EXISTING_FILE, help="A TOML file of settings; options override it."),
)
model_or_workspace = _together(
    click.option(
        "--model",
        type=click.Path(path_type=Path),
        metavar="MODEL",
        help="A folder from `fit`, in place of the workspace.",
    ),
    click.option("--trust-code", is_flag=True, help="Run the Python in a model that somebody else fitted."),
    workspace,
)
_READING = {
    option.name: click.option(
        "--" + option.name.replace("_", "-"),
        is_flag=isinstance(option.default, bool),
        default=None,
        type=click.Choice(option.metadata["choices"]) if "choices" in option.metadata else None,
        metavar=option.metadata.get("metavar"),
        help=option.metadata.get("help"),
    )
    for option in fields(Reading)
}
date_order, reading = _READING["date_order"], _together(*_READING.values())


def open_workspace(workspace: Path, memory: str, threads: int | None, run: str | None = None) -> Workspace:
    from reelrank.api.workspace import Workspace

    opened = Workspace(workspace, run=run, memory=memory, threads=threads)
    keep_output_off(opened.input_paths)
    if opened.synthetic:
        log.warning(SYNTHETIC)
    return opened


def open_either(model: Path | None, trust_code: bool, **where: Any) -> Recommending:
    if model is None:
        return open_workspace(**where)
    import reelrank

    if where["run"]:
        raise click.UsageError("--run picks a run of the workspace, which --model does not use.")
    opened = reelrank.load(model, trust_code=trust_code, memory=where["memory"], threads=where["threads"])
    if opened.synthetic:
        log.warning(SYNTHETIC)
    return opened


def taken(given: dict[str, Any]) -> dict[str, Any]:
    """Take the options of `model_or_workspace` out of a command's."""
    return {
        name: given.pop(name) for name in ("model", "trust_code", "workspace", "memory", "threads", "run")
    }
