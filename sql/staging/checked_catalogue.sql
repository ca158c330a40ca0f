-- A step in reading: checked_cells for a file with one row per movie.
-- A row that contradicts an earlier one is unusable; an exact repeat does no harm.
with compared as (
    select
        *,
        concat_ws(chr(31), title, year, genres, imdb_id, '/', tmdb_id) as facts,
        reason is null
        and facts != first_value(facts) over (partition by movie_id, reason order by line) as contradicts
    from checked_cells
)

select
    * exclude (facts, contradicts, reason, value),  -- noqa: AM04
    if(contradicts, 'an earlier row describes this movie id differently', reason) as reason,
    if(contradicts, movie_id, value) as value
from compared
