-- One row per movie that was liked in the last days of train, as many as hold a fiftieth of all likes.
--   since: the first of those days
with days as (
    select
        liked_on,
        sum(sum(like_count)) over (order by liked_on desc) / sum(sum(like_count)) over () as share_since
    from daily_likes
    group by liked_on
),

first_day as (
    select max(liked_on) as since
    from days
    where share_since >= 0.02
)

select
    daily_likes.movie_id,
    first_day.since,
    sum(daily_likes.like_count)::bigint as recent_likes
from daily_likes
inner join first_day on daily_likes.liked_on >= first_day.since
group by all
