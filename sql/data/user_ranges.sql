-- One row per range of user ids. Per-user queries run on one range at a time, which bounds their memory.
--   first_user_id: the range runs from here to the start of the next
with users as (
    select
        user_id,
        count(*) as rating_count
    from raw_ratings
    group by user_id
),

numbered as (
    select
        user_id,
        rating_count,
        (sum(rating_count) over (order by user_id) - rating_count) // getvariable('range_rows') as range_number
    from users
)

select
    min(user_id) as first_user_id,
    count(*) as user_count,
    sum(rating_count)::bigint as rating_count
from numbered
group by range_number
order by first_user_id
