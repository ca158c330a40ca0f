-- A step in reading: parsed_cells for a log of nothing but numbers, which DuckDB's scanner has already parsed.
-- It fails on an id that a double may have rounded, and on times finer than milliseconds.
select
    user_id::bigint as user_id,
    case
        when user_id > 1e15 or movie_id > 1e15 or moment >= 1e13 then error('not plain')
        when
            spare is null and user_id = trunc(user_id) and movie_id = trunc(movie_id) and rating is not null
            and (moment is not null or 'moment' not in getvariable('fields'))
            then movie_id::bigint
    end as movie_id,
    rating,
    make_timestamp((moment * if(moment < 1e10, 1e6, 1e3))::bigint) as rated_at
from plain_cells
