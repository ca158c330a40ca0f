-- One row per user with train ratings. Decimal sums do not depend on the order of the rows.
--   rating_deviation: the sample standard deviation; 0 for one rating
--   active_days: whole days from the first rating to the last; at least 1
with totals as (
    select
        train.user_id,
        count(*) as rating_count,
        count_if(train.rating >= rating_scale.like_threshold)::bigint as like_count,
        sum(train.rating::decimal(18, 6))::double as rating_sum,
        sum((train.rating * train.rating)::decimal(18, 6))::double as square_sum,
        min(train.rated_at) as first_rated_at,
        max(train.rated_at) as last_rated_at
    from train
    cross join rating_scale
    group by train.user_id
)

select
    user_id,
    rating_count,
    like_count,
    rating_sum / rating_count as mean_rating,
    if(rating_count > 1, sqrt(greatest(square_sum - rating_sum * mean_rating, 0) / (rating_count - 1)), 0)
        as rating_deviation,
    first_rated_at,
    last_rated_at,
    greatest(date_sub('day', first_rated_at, last_rated_at), 1) as active_days,
    rating_count / active_days as ratings_per_day
from totals
