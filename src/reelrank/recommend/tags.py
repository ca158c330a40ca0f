"""The movies that carry a tag."""

import numpy as np
import polars as pl

from reelrank.data.arrays import Ints, offsets, to_array
from reelrank.data.dataset import Dataset
from reelrank.errors import ReelrankError
from reelrank.parts import Part


class Tags(Part):
    """In CSR form, by name in rising order."""

    def __init__(self, names: pl.Series, starts: Ints, movies: Ints) -> None:
        self._names, self._starts, self._movies = names, starts, movies

    @classmethod
    def of(cls, train: Dataset) -> Tags:
        pairs = (
            train.catalogue.numbered(train.tables.scan("movie_tags"))
            .select("tag", "movie")
            .sort("*")
            .collect()
        )
        names = pairs["tag"].unique(maintain_order=True)
        return cls(
            names, offsets(pairs["tag"].rle_id().to_numpy(), len(names)), to_array(pairs["movie"], np.int32)
        )

    def __len__(self) -> int:
        return len(self._names)

    def movies(self, tag: str) -> Ints:
        name = " ".join(str(tag).lower().split())
        if (place := self._names.index_of(name)) is not None:
            return self._movies[self._starts[place] : self._starts[place + 1]]
        if self._names.is_empty():
            raise ReelrankError("The data has no tags. They come from a tags file beside the ratings.")
        near = pl.DataFrame({"tag": self._names, "movies": np.diff(self._starts)})
        near = near.filter(pl.col("tag").str.contains(name[: max(len(name) - 2, 3)], literal=True))
        names = ", ".join(near.sort("movies", "tag", descending=[True, False])["tag"].head(5))
        raise ReelrankError(f"No movie has the tag {tag!r}." + f" Did you mean: {names}?" * bool(names))
