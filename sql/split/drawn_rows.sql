-- One row per rating, with a seeded lot for its user and movie. It is not stored.
--   lot: from the MD5 of the seed, the number of the draw, and both ids without leading zeros
select
    *,
    md5_number(
        concat_ws(
            ':', getvariable('seed'), getvariable('draw'), ltrim(user_id::varchar, '0'), ltrim(movie_id::varchar, '0')
        )
    ) as lot
from log
