-- One row per rated movie, over all ratings. Decimal sums do not depend on the order of the rows.
select
    movie_id,
    count(*) as rating_count,
    sum(rating::decimal(18, 6))::double as rating_sum,
    min(rating) as lowest_rating,
    max(rating) as highest_rating
from ratings
group by movie_id
