-- One row per band of burst sizes: how many ratings their user gave within the same second.
--   min_size, max_size: the band; 1 is a rating alone in its second, and the last band has no maximum
--   share: of all ratings
with bands as (
    select listed.*
    from (values (1, 1), (2, 2), (3, 5), (6, 10), (11, 20), (21, null))
        as listed (min_size, max_size)
),

counted as (
    select
        bands.min_size,
        bands.max_size,
        coalesce(sum(user_bursts.rating_count), 0)::bigint as rating_count
    from bands
    left join user_bursts
        on user_bursts.burst_size between bands.min_size and coalesce(bands.max_size, 1000000000)
    group by all
)

select
    *,
    rating_count / sum(rating_count) over () as share
from counted
order by min_size
