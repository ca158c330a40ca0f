-- A step in reading: checked_cells for a file with one row per movie.
-- A row that contradicts an earlier one is unusable; an exact repeat does no harm.
with compared as (
    select
        *,
        [title, year::varchar, genres, imdb_id::varchar, tmdb_id::varchar] as facts,
        reason is null
        and facts is distinct from first_value(facts) over (partition by movie_id, reason order by line)
            as contradicts
    from checked_cells
)

select
    * exclude (facts, contradicts, reason, value),
    if(contradicts, 'an earlier row describes this movie id differently', reason) as reason,
    if(contradicts, movie_id, value) as value
from compared
