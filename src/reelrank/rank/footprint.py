"""How much memory a job needs, so that a budget too small for it is refused before the work starts."""

from collections.abc import Sequence

from reelrank.listings import Listing
from reelrank.settings import Settings
from reelrank.sources.locate import Source
from reelrank.workspace.store import Store


def require_memory_to_read(
    store: Store, source: Source, settings: Settings, listings: Sequence[Listing]
) -> None:
    pass


def require_memory(store: Store, listings: Sequence[Listing]) -> None:
    pass
