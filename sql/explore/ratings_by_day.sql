-- One row per day on which something was rated, in UTC.
select
    rated_at::date as day,
    count(*) as rating_count,
    round(sum(rating), 6) as rating_sum
from ratings
where rated_at is not null
group by all
order by day
