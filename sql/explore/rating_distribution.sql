-- One row per rating value. Beyond 25 distinct values, they are rounded down to twentieths of the scale.
--   share: of all ratings
--   share_at_least: the share of ratings that would be likes, were this the threshold
with steps as (
    select if(count(distinct rating) > 25, greatest(ceil(max(abs(rating))), 1) / 20, null) as step
    from movie_rating_counts
),

counted as (
    select
        coalesce(round(floor(counts.rating / steps.step + 1e-9) * steps.step, 6), counts.rating) as rating,
        sum(counts.rating_count)::bigint as rating_count
    from movie_rating_counts as counts
    cross join steps
    group by all
)

select
    rating,
    rating_count,
    rating_count / sum(rating_count) over () as share,
    sum(rating_count) over (order by rating desc) / sum(rating_count) over () as share_at_least
from counted
order by rating
