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

_NUMBERS = re.compile(r"\d+(?:[,; \t]+\d+)+")
_JSON_IDS = re.compile(r"\[[\s\d,\"]*\]")
_ID_FIRST = re.compile(r'"?(\d+)"?[,;\t|] ?(?:"((?:[^"]|"")*)"|([^,;\t|]*)).*')
_MOSTLY = 0.9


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
    rows = list(texts.values())
    if _JSON_IDS.fullmatch(",".join(rows)) or (len(rows) == 1 and _NUMBERS.fullmatch(rows[0])):
        ids = [(number, one) for number, text in texts.items() for one in re.findall(r"\d+", text)]
        return [Entry(movie_id=one) for _, one in ids], [number for number, _ in ids]
    if rows and all(map(_NUMBERS.fullmatch, rows)):
        raise ReelrankError(
            f"{file.label} has several numbers on a line. Put one id on each, or add a header with movie_id."
        )
    if len(cut := [found for found in map(_ID_FIRST.fullmatch, rows) if found]) == len(rows) > 1:
        return [
            Entry(movie_id=one[1], title=(one[2] or one[3] or "").replace('""', '"')) for one in cut
        ], list(texts)
    names = [re.sub(r'^"(.*)"$', r"\1", text).replace('""', '"') for text in rows]
    # Among titles, 1917 is one. Among ids, a header or a stray line does not make it one.
    are_numbers = [bool(re.fullmatch(r"\d+(\.0+)?", name)) for name in names[1:] or names]
    by_id = are_ids(pl.Series(names, dtype=pl.String), movie_ids) or sum(are_numbers) >= _MOSTLY * len(
        are_numbers
    )
    return [_entry(name, by_id) for name in names], list(texts)


def _entry(name: str, is_id: bool) -> Entry:
    if is_id:
        return Entry(movie_id=name)
    if re.fullmatch(r"tt\d{7,}", name):
        return Entry(imdb_id=name)
    return Entry(title=re.sub(r"[,;](?=\d{4}$)", " ", name))
