-- One row per month in which something was rated, in UTC.
select
    date_trunc('month', day)::date as month,
    sum(rating_count)::bigint as rating_count,
    round(sum(rating_sum), 6) as rating_sum,
    min(day) as first_day,
    max(day) as last_day
from ratings_by_day
group by all
order by month
