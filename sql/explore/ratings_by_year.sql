-- One row per year in which something was rated, in UTC.
select
    year(months.month) as year,
    sum(months.rating_count)::bigint as rating_count,
    sum(months.rating_sum) / sum(months.rating_count) as mean_rating
from ratings_by_month as months
group by all
order by year
