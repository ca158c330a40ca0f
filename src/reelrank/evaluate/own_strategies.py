"""What --strategies may name besides the built-in ones: a SQL file, or a Python class."""

import runpy
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from reelrank.errors import ReelrankError
from reelrank.files import read_text
from reelrank.listings import Listing, own_name
from reelrank.retrieve.from_model import Model, ModelStrategy
from reelrank.retrieve.from_sql import SqlStrategy
from reelrank.retrieve.strategy import Strategy


@dataclass(frozen=True)
class OwnStrategy:
    listing: Listing
    make: Callable[[Strategy], Strategy]  # from the strategy that fills its short lists


def from_model(model: Model) -> OwnStrategy:
    if not isinstance(model, Model):
        raise ReelrankError(f"{model!r} is not an instance of a subclass of reelrank.Model.")
    name = own_name(model.name or type(model).__name__)
    return OwnStrategy(
        Listing(name, None, "a Python model", family=name), partial(ModelStrategy, name, model)
    )


def from_file(given: str) -> OwnStrategy | None:
    """`given` is FILE.sql or FILE.py:Class. Anything else gives None."""
    if given.lower().endswith(".sql"):
        name, text = own_name(Path(given).stem), read_text(_existing(given))
        return OwnStrategy(Listing(name, None, "a SQL file", family=name), partial(SqlStrategy, name, text))
    file, _, class_name = given.rpartition(":")
    if given.lower().endswith(".py"):
        raise ReelrankError(f"Name the class too, as in {given}:MyModel.")
    if not file.lower().endswith(".py"):
        return None
    sys.path.append(str(_existing(file).resolve().parent))  # so that it can import the modules beside it
    model_class = runpy.run_path(str(_existing(file))).get(class_name)
    if not (isinstance(model_class, type) and issubclass(model_class, Model)):
        raise ReelrankError(f"{file} has no subclass of reelrank.Model named {class_name}.")
    try:
        return from_model(model_class())
    except TypeError as error:
        raise ReelrankError(
            f"{class_name} needs fit, score and a constructor without arguments: {error}"
        ) from error


def _existing(file: str) -> Path:
    path = Path(file).expanduser()
    if not path.is_file():
        raise ReelrankError(f"The strategy file {file} does not exist.")
    return path
