"""Lists made by another tool: CSV or Parquet with a header, or a TREC run."""

import re
from dataclasses import replace
from pathlib import Path

import duckdb

from reelrank.errors import ReelrankError
from reelrank.sources.columns import MOVIE, USER, Column
from reelrank.sources.layout import find_layout
from reelrank.sources.reading import Reading
from reelrank.sources.table import NO_ROW
from reelrank.sources.unpack import InputFile
from reelrank.sql_files import path_literal

_COLUMNS = (
    *(replace(column, option="") for column in (USER, MOVIE)),
    Column("rank", "rank", "rank position pos", required=False),
    Column("score", "score", "score prediction predicted rating", required=False),
)
_TREC_LINE = re.compile(rb"\s*\S+[ \t]+Q?0([ \t]+\S+){4}\s*")


def define_list_cells(con: duckdb.DuckDBPyConnection, path: Path, scratch: Path) -> bool:
    """Create the view `list_cells`: line, fault, user_id, movie_id, rank and score. True for a TREC run."""
    file = InputFile(path, str(path))
    with path.open("rb") as stream:
        is_trec = _TREC_LINE.fullmatch(stream.readline(10_000))
    if is_trec:
        whole_lines = "columns = {text: 'varchar'}, delim = '', quote = '', header = false"
        lines = f"read_csv({path_literal(path)}, {whole_lines})"
        cells = r"regexp_split_to_array(trim(text), '\s+')"
        rows = f"select ordinality as line, {cells} as c, if(len(c) != 6, 'not six fields', null) as fault"
        rows += f" from {lines} with ordinality where trim(text) != ''"
        # As in trec_eval, the score decides and the rank is ignored.
        fields = {"user_id": "url_decode(c[1])", "movie_id": "url_decode(c[3])", "score": "c[5]"}
    else:
        layout = find_layout(con, file, _COLUMNS, Reading())
        if not any(layout.table.header):
            raise ReelrankError(f"{path} needs a header: user_id, movie_id, and rank or score.")
        copy = layout.table.tidied(scratch / "lists.tidy")
        rows = layout.table.rows(copy, f"row_text is distinct from '{NO_ROW}'")
        fields = layout.fields
    named = ", ".join(f"trim({fields.get(column.field, 'null')}) as {column.field}" for column in _COLUMNS)
    con.execute(f"create view list_cells as select line, fault, {named} from ({rows})")
    con.execute("set variable fields = ?::varchar[]", [list(fields)])
    return bool(is_trec)
