-- One row per rating: test if it is its user's last and not their only one. The file orders those of one moment.
--   position: counted afresh, as a gap among the file's rows would give the held-out one away
with placed as (
    select * replace (row_number() over (partition by user_id order by rated_at, position) as position)
    from log
)

select
    user_id,
    movie_id,
    rating,
    rated_at,
    position,
    position > 1 and position = max(position) over (partition by user_id) as is_test
from placed
