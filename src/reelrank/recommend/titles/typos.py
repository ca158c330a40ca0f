"""Near misses, for typed titles only: an import never guesses."""

import re

import polars as pl
from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from reelrank.recommend.titles.keys import Match, fold
from reelrank.recommend.titles.matches import Candidate, by_ratings, candidates, far_more_rated

_NUMERAL = re.compile(r"\b(?:\d+|[iv]{2,})\b")
_WORD = re.compile(r"[^\s:,-]+")
_SHORT = 7  # letters


def _movies_under(keys: pl.DataFrame, reading: pl.DataFrame, found: list[str]) -> list[Candidate]:
    """The movies that one row of `query_keys` would name if its key were one of those found."""
    corrected = reading.drop("key").join(pl.DataFrame({"key": found}, {"key": pl.String}), how="cross")
    return candidates(keys, corrected).get(0, [])


def _keys_of_length(keys: pl.DataFrame, shortest: float, longest: float) -> list[str]:
    return keys["key"].filter(keys["key"].str.len_chars().is_between(shortest, longest)).to_list()


def _is_slip(keys: pl.DataFrame, typed: str, key: str, found: str) -> bool:
    """Many titles that a catalogue lacks are a letter from one that it has, so a slip must look like one.

    It leaves the first letter alone. In a short title it replaces no letter, and neither splits nor joins words.
    """
    if key[:1] != found[:1] or len(key) >= _SHORT:
        return key[:1] == found[:1]
    lengths = {len(_WORD.findall(spelling)) for spelling in keys.filter(key=found)["spelling"]}
    return len(_WORD.findall(typed)) in lengths and (len(key) != len(found) or sorted(key) == sorted(found))


def _slips_allowed(keys: pl.DataFrame, typed: str, key: str) -> int:
    """Fewer if every word is one that other titles have, as it is then more likely meant."""
    words = (keys["spelling"].str.contains(rf"\b{word}\b").any() for word in re.findall(r"[^\W_]+", typed))
    return sum(len(key) >= length for length in ((10,) if all(words) else (5, 10, 20)))


def corrections(keys: pl.DataFrame, asked: pl.DataFrame) -> list[Candidate]:
    """The movies that are the fewest slips away, without titles far less rated than another as near."""
    options: list[tuple[int, list[Candidate]]] = []
    for reading in asked.unique("key", keep="first", maintain_order=True).iter_slices(1):
        typed, key = reading.select("typed", "key").row(0)
        slips = _slips_allowed(keys, typed, key)
        # Another number is another movie, not a typo.
        numerals = pl.Series(_NUMERAL.findall(typed), dtype=pl.String)
        numbers = pl.select(fold(pl.lit(numerals))).to_series().to_list()
        pool = _keys_of_length(keys, len(key) - slips, len(key) + slips)
        near = process.extract(key, pool, scorer=OSA.distance, score_cutoff=slips, limit=30)
        for found, distance in {hit[0]: hit[1] for hit in near}.items():
            if all(number in found for number in numbers) and _is_slip(keys, typed, key, found):
                movies = [movie for movie in _movies_under(keys, reading, [found]) if movie.fits_year]
                options += [(distance, movies)] if movies else []
    fewest = min((distance for distance, _ in options), default=0)
    nearest = [by_ratings(movies) for distance, movies in options if distance == fewest]
    most = max((movies[0].rating_count for movies in nearest), default=0)
    kept = [movies for movies in nearest if not far_more_rated(most, movies[0].rating_count)]
    return [movie._replace(match=max(movie.match, Match.FOLDED)) for movies in kept for movie in movies]


def suggestions(keys: pl.DataFrame, asked: pl.DataFrame, count: int = 5) -> list[Candidate]:
    """The most rated titles that hold the text, then those that look most like it."""
    # The last reading is the barest, with no year or article. Any key may answer it.
    reading = asked.tail(1).with_columns(floor=Match.FOLDED.value)
    key = reading["key"].item()
    if not key:
        return []
    holding = keys.filter(pl.col("key").str.contains(key, literal=True)).top_k(count * 4, by="rating_count")
    pool = _keys_of_length(keys, len(key) * 0.6, len(key) * 1.6)
    alike = process.extract(key, pool, scorer=fuzz.ratio, score_cutoff=65, limit=count)
    groups = [holding["key"].to_list(), *([hit[0]] for hit in alike)]
    movies = {m.movie_id: m for group in groups for m in by_ratings(_movies_under(keys, reading, group))}
    return list(movies.values())[:count]
