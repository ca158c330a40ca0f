"""The files of --only and --exclude: a table that names movies, or just an id or a title on each line."""

import re

import polars as pl

from reelrank.errors import ReelrankError
from reelrank.progress import log
from reelrank.recommend.ids import Id
from reelrank.recommend.imports.columns import MOVIE, Columns, are_ids
from reelrank.recommend.imports.matches import Entry, Matcher, listed
from reelrank.sources.dialect import normalised
from reelrank.sources.text import SPACES, lines
from reelrank.sources.unpack import InputFile

_NUMBERS = re.compile(r"\[?\d+(?:[,; \t]+\d+)*\]?")
_FIRST_CELL = re.compile(r'"?(\d+)"?[,;\t|].*')


def read_movies(file: InputFile, matcher: Matcher, with_namesakes: bool) -> list[Id]:
    """`with_namesakes`, an ambiguous title stands for all that it may mean, and else for none."""
    rows = matcher.rows(*_entries(file, matcher.movie_ids))
    is_known = pl.col("meant").list.len() > 0 if with_namesakes else pl.col("movie_id").is_not_null()
    unmatched = rows.filter(~is_known).select("line", "title", "reason")
    if len(unmatched):
        log.warning(
            "%d of the %d rows of %s name no movie:%s",
            len(unmatched),
            len(rows),
            file.label,
            listed(unmatched),
        )
    return rows.filter(is_known)["meant"].explode().drop_nulls().to_list()


def _entries(file: InputFile, movie_ids: pl.Series) -> tuple[list[Entry], list[int]]:
    if file.starts_with(b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        raise ReelrankError(f"{file.label} is a workbook or an archive, not text. Save the table as CSV.")
    source = [] if (is_table := file.starts_with(b"PAR1")) else lines(file, whole=True)
    texts = {number: text for number, line in source if (text := line.strip(SPACES + ",;"))}
    cells = (cell for text in list(texts.values())[:3] for cell in re.split(r"[,;\t|]|\":", text))
    if is_table or set(map(normalised, cells)) & set(MOVIE):
        columns = Columns(file)
        return columns.entries(movie_ids), columns.lines
    pairs = [(number, re.sub(r'^"(.*)"$', r"\1", text).replace('""', '"')) for number, text in texts.items()]
    if len(pairs) == 1 and _NUMBERS.fullmatch(pairs[0][1]):
        pairs = [(pairs[0][0], number) for number in re.findall(r"\d+", pairs[0][1])]
    elif len(pairs) > 1 and all(map(_FIRST_CELL.fullmatch, texts.values())):
        pairs = [(number, _FIRST_CELL.sub(r"\1", text)) for number, text in texts.items()]
    names = pl.Series([text for _, text in pairs], dtype=pl.String)
    # Among titles, 1917 is one. Among ids, a stray line does not make it one.
    by_id = are_ids(names, movie_ids) or 2 * names.str.contains(r"^\d+(\.0+)?$").sum() > len(names)
    entries = [Entry(movie_id=text) if by_id else Entry(title=text) for text in names]
    return entries, [number for number, _ in pairs]
