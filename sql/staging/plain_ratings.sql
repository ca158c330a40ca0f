-- A step in reading: raw_ratings in one pass, for a log of plain integer ids whose times are epoch
-- seconds or like 2005-04-02 23:53:47. It fails on anything else; the file then goes through checked_cells.
-- Ids arrive as text and must survive the trip back, as a cast alone would accept '007' and '1.5'.
with typed as (
    select
        user_id as user_text,
        movie_id as movie_text,
        user_id::bigint as user_id,
        movie_id::bigint as movie_id,
        rating::double as rating,
        case
            when getvariable('written_dates')
                then if(moment::varchar like '____-__-__ __:__:__', moment::varchar::timestamp, null)
            -- Earlier seconds may be a cut-off time, and later ones a finer unit.
            when moment::double between 3e8 and 9e9 then make_timestamp((moment::double * 1e6)::bigint)
        end as rated_at
    from plain_cells
)

select
    user_id,
    movie_id,
    if(
        user_id::varchar = user_text
        and movie_id::varchar = movie_text
        and isfinite(rating)
        and rated_at is not null,
        rating,
        error('not plain')
    ) as rating,
    rated_at
from typed
