-- One row per band of ratings per user, over all ratings. There are about three bands to each doubling.
--   min_ratings, next_ratings: the band runs from the first up to, but not including, the second
--   share_at_least: the share of users with min_ratings or more
with edges as (
    select distinct ceil(pow(2, unnest(range(100)) / 3))::bigint as min_ratings
),

bands as (
    select
        min_ratings,
        lead(min_ratings) over (order by min_ratings) as next_ratings
    from edges
),

counted as (
    select
        bands.min_ratings,
        bands.next_ratings,
        count(user_totals.user_id) as users
    from bands
    left join user_totals on user_totals.rating_count between bands.min_ratings and bands.next_ratings - 1
    group by all
)

select
    *,
    sum(users) over (order by min_ratings desc) / sum(users) over () as share_at_least
from counted
qualify share_at_least > 0 and sum(users) over (order by min_ratings) > 0
order by min_ratings
