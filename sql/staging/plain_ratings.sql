-- A step in reading: raw_ratings in one pass, for a log of plain integer ids and epoch seconds.
-- It fails on anything else, and the file then goes through checked_cells.
-- Ids arrive as text and must survive the trip back, as a cast alone would accept '007' and '1.5'.
with typed as (
    select
        user_id as user_text,
        movie_id as movie_text,
        user_id::bigint as user_id,
        movie_id::bigint as movie_id,
        rating::double as rating,
        moment::double as seconds
    from plain_cells
)

select
    user_id,
    movie_id,
    rating,
    make_timestamp((seconds * 1e6)::bigint) as rated_at
from typed
where if(
    user_id::varchar = user_text
    and movie_id::varchar = movie_text
    and isfinite(rating)
    and seconds >= 3e8 and seconds < 1e10,
    true,
    error('not plain')
)
