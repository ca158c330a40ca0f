-- A step in reading: one row per row that describes a movie differently from an earlier one.
-- An exact repeat does no harm.
with described as (
    select
        line,
        movie_id,
        hash(*columns('^(title|year|genres|imdb_id|tmdb_id)$')) as facts
    from typed_rows
    where movie_id is not null
)

select
    line,
    'movie id' as culprit,
    'an earlier row describes this movie id differently' as reason
from described
qualify facts != first_value(facts) over (partition by movie_id order by line)
