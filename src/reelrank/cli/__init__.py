"""The command line: one file per command, each a thin layer over the API."""

import atexit
import gc
import logging
import os
import signal
import sys
import threading
from typing import Any

import click

from reelrank.cli import (
    benchmark,
    compare,
    download,
    evaluate,
    export,
    fit,
    recommend,
    report,
    runs,
    serve,
    settings,
    similar,
    sql,
    synth,
    tables,
    top,
)
from reelrank.cli.output import printable
from reelrank.errors import ReelrankError, plain_errors
from reelrank.progress import log

_COMMANDS = (
    benchmark,
    runs,
    compare,
    top,
    sql,
    tables,
    settings,
    fit,
    recommend,
    similar,
    serve,
    report,
    export,
    evaluate,
    download,
    synth,
)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(printable(record.getMessage(), keep="\n"), err=True)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        handler = _Notices()
        log.addHandler(handler)
        log.setLevel(logging.INFO)
        try:
            with plain_errors():
                return super().invoke(ctx)
        except ReelrankError as error:
            if isinstance(error.__cause__, BrokenPipeError):  # The reader, such as `head`, has seen enough.
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
                ctx.exit(0)
            raise click.ClickException(printable(str(error), keep="\n")) from error
        finally:
            log.removeHandler(handler)


@click.group(
    "reelrank",
    cls=_Commands,
    commands=[module.command for module in _COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="reelrank")
def main() -> None:
    """Rank movies, build recommenders and find out which is best. Start with `reelrank benchmark`."""
    if (
        threading.current_thread() is threading.main_thread()
    ):  # so that temporary copies of the data are removed
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if hasattr(sys.stdout, "reconfigure"):  # Titles come out the same in every locale.
        sys.stdout.reconfigure(encoding="utf-8")


def run() -> None:
    """The program. Its libraries make many objects that live as long as it does, and are not worth collecting."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    main(prog_name="reelrank")
