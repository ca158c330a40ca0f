import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from reelrank import defaults
from reelrank.cli import options
from reelrank.progress import log
from reelrank.workspace.budget import Budget


@click.command("serve", cls=options.Command)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free one."
)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--allow-host", multiple=True, metavar="NAME", help="A further Host header to accept, as of a proxy."
)
@click.option("--strategy", help="Without --model, the workspace's strategy to serve.  [default: flagship]")
@options.model_or_workspace
def command(
    port: int, host: str, allow_host: tuple[str, ...], strategy: str | None, model: Path | None, trust_code: bool,
    **where: Any,
) -> None:  # fmt: skip
    """Answer requests over HTTP, with a page to try at /.

    It picks up a refit of --model while it runs. Without that, it serves what the workspace holds now.
    """
    if model and (strategy or where["run"]):
        raise click.UsageError("A --model has its own strategy, so it takes neither --strategy nor --run.")
    budget = Budget.parse(where["memory"], where["threads"])
    budget.bind_libraries()
    from reelrank.serve.live_model import LiveModel
    from reelrank.serve.running import listen, run

    with ExitStack() as stack:
        listener = stack.enter_context(listen(host, port))
        if model is None:
            model = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="reelrank-"))) / "model"
            options.open_workspace(**where).fit(model, strategy=strategy or defaults.STRATEGY)
        live = LiveModel(model.expanduser(), budget, trust_code)
        if live.current.about.synthetic:
            log.warning(options.SYNTHETIC)
        run(live, listener, allow_host)
