-- One row per user, all with one cutoff: the date given, or a quantile (0.9 by default) of all rating times,
-- interpolated and rounded down to a second.
--   cutoff: earlier ratings are train, the rest test

-- quantile_cont would hold every time in memory, so find the right day first and sort only that.
with days as (
    select
        rated_at::date as rated_on,
        count(*) as day_count,
        sum(count(*)) over (order by rated_on) - count(*) as count_before
    from log
    group by rated_on
),

target as (
    select (sum(day_count) - 1) * getvariable('train_share') as place
    from days
),

near_days as (
    select days.*
    from days
    cross join target
    where days.count_before <= ceil(target.place) and days.count_before + days.day_count > floor(target.place)
),

near_times as (
    select
        epoch(log.rated_at) as seconds,
        min(near_days.count_before) over () + row_number() over (order by log.rated_at) - 1 as place
    from log
    inner join near_days on log.rated_at::date = near_days.rated_on
),

quantile as (
    select
        min(near_times.seconds)
        + (max(near_times.seconds) - min(near_times.seconds)) * (any_value(target.place) % 1) as seconds
    from near_times
    inner join target on near_times.place between floor(target.place) and ceil(target.place)
),

users as (
    select user_id from log
    union
    select user_id from tags
)

select
    users.user_id,
    coalesce(
        getvariable('cutoff')::timestamp, make_timestamp(floor(quantile.seconds + 1e-5)::bigint * 1000000)
    ) as cutoff
from users
cross join quantile
