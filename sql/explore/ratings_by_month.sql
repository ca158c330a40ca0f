-- One row per month in which something was rated, in UTC.
with by_day as (
    -- A day is far cheaper to take from a timestamp than a month.
    select
        rated_at::date as rated_on,
        count(*) as rating_count,
        sum(rating) as rating_sum
    from ratings
    where rated_at is not null
    group by all
)

select
    date_trunc('month', rated_on)::date as month,
    sum(rating_count)::bigint as rating_count,
    round(sum(rating_sum), 6) as rating_sum,
    min(rated_on) as first_day,
    max(rated_on) as last_day
from by_day
group by all
order by month
