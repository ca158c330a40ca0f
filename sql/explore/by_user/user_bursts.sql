-- One row per user and burst size, over all ratings. A burst is what one user rated within one second.
--   rating_count, rating_sum: of the user's ratings in bursts of this size
with bursts as (
    select
        user_id,
        count(*) as burst_size,
        sum(rating) as rating_sum
    from ratings
    group by user_id, epoch_us(rated_at) // 1000000
)

select
    user_id,
    burst_size,
    sum(burst_size)::bigint as rating_count,
    sum(rating_sum) as rating_sum
from bursts
group by user_id, burst_size
