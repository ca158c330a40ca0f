"""Opening a model folder."""

import json
from pathlib import Path
from typing import Any

import polars as pl

from reelrank.errors import ReelrankError
from reelrank.recommend.folder.encoding import Decoder
from reelrank.recommend.folder.layout import GRAPH, About
from reelrank.recommend.kit import Kit
from reelrank.workspace.budget import Budget
from reelrank.workspace.entry import Entry

_SIGNS_OF_DAMAGE = (OSError, ValueError, LookupError, TypeError, AttributeError, AssertionError, ImportError)


def load_kit(root: Path, budget: Budget, trust_code: bool) -> tuple[About, Kit]:
    while True:
        about = About.read(root)
        try:
            return about, read_fit(root / Path(about.fit).name, budget, trust_code)
        except ReelrankError:
            if About.read(root).fit == about.fit:  # If not, a refit has just taken its place.
                raise


def read_fit(folder: Path, budget: Budget, trust_code: bool) -> Kit:
    damaged = f"The model {folder.parent} is damaged or incomplete. Copy or fit it again."
    if not ((entry := Entry.read(folder)) and entry.is_whole(folder)):
        raise ReelrankError(damaged)
    try:
        graph = json.loads((folder / GRAPH).read_bytes())
        decoder = Decoder(folder, graph["objects"], budget)
        kit = (
            _with_own_code(folder, graph, decoder, trust_code)
            if graph["modules"]
            else decoder.decode(graph["kit"])
        )
        assert isinstance(kit, Kit)
        return kit
    except (*_SIGNS_OF_DAMAGE, pl.exceptions.PolarsError) as error:
        raise ReelrankError(damaged) from error


def _with_own_code(folder: Path, graph: dict[str, Any], decoder: Decoder, trust_code: bool) -> Any:
    from reelrank.recommend.folder import own_code

    if not (trust_code or own_code.is_vouched_for([folder / GRAPH, folder / own_code.ARCHIVE])):
        raise ReelrankError(
            f"Loading {folder.parent} would run its maker's Python, which is in {folder / own_code.ARCHIVE}. "
            "If you trust it, add --trust-code, or trust_code=True in Python."
        )
    with own_code.unpacked(folder, lambda: decoder.decode(graph["script_values"])) as decoder.foreign:
        return decoder.decode(graph["kit"])
