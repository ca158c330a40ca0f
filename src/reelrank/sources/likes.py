"""Telling likes from other rows, in a log that has events instead of ratings."""

from reelrank.errors import ReelrankError
from reelrank.progress import log
from reelrank.sources.columns import RATING
from reelrank.sources.dialect import normalised
from reelrank.sources.layout import DISLIKE, Layout
from reelrank.sources.reader import Reader

_EVENTS_SHOWN = 12


def rating_expression(reader: Reader, role: str, layout: Layout) -> str:
    """SQL for the rating of each of `<role>_rows`. An event is 1 if it is a like, -1 if a dislike, and else 0."""
    label = layout.table.file.label
    if "event" in layout.fields:
        reader.set(likes=_like_values(reader, role, layout), dislike=DISLIKE.pattern)
        return "if(event in getvariable('likes'), 1, -regexp_full_match(event, getvariable('dislike'))::int)::double"
    if reader.reading.like_values:
        raise ReelrankError(
            f"{label} has no events for --like-values. Name their column with --event-column."
        )
    if "rating" not in layout.fields:
        log.warning("%s has no rating column, so every row is a like. --rating-column names one.", label)
    return "rating"


def _like_values(reader: Reader, role: str, layout: Layout) -> list[str]:
    counts = f"select event, count(*) as row_count from {role}_rows group by event"
    events: list[str] = reader.value(f"select list(event order by row_count desc, event) from ({counts})")
    given = [*filter(None, map(str.strip, (reader.reading.like_values or "").lower().split(",")))]
    unknown = "".join(f", but not {value!r}" for value in given if value not in events and role != "test")
    if unknown or (not given and (len(events) > 1 or DISLIKE.fullmatch(events[0]))):
        shown = ", ".join(repr(event[:30]) for event in events[:_EVENTS_SHOWN])
        is_guessed = not reader.reading.event_column and normalised(layout.names["event"]) not in RATING.names
        raise ReelrankError(
            f"Column {layout.names['event']!r} of {layout.table.file.label} holds the events {shown}{unknown}. "
            "Say which are likes with --like-values, separated by commas."
            + " If it holds no events, pass --event-column none."
            * is_guessed
        )
    if not given:
        log.warning("Every event of %s is %r, so every row is a like.", layout.table.file.label, events[0])
    return given or events
