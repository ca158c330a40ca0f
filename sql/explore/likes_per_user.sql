-- One row per number of train likes, from 0 to the most that a user has.
--   users: those with exactly this many
--   warm_share: the share of all users who would be warm, were this the threshold
with counted as (
    select
        coalesce(user_stats.like_count, 0)::bigint as likes,
        count(user_totals.user_id) as users
    from user_totals
    left join user_stats using (user_id)
    group by all
),

every_count as (
    select unnest(range(max(likes) + 1)) as likes from counted
)

select
    likes,
    coalesce(counted.users, 0) as users,
    sum(counted.users) over (order by likes desc) / sum(counted.users) over () as warm_share
from every_count
left join counted using (likes)
order by likes
