-- One row: the size and shape of the data.
--   movies: those in the catalogue or rated
--   like_share: the share of ratings that are likes
--   sparsity: the share of pairs of a user and a rated movie that have no rating
--   top_share: the share of ratings given by the most active 1% of users, rounded up to a whole user
--   p50_ratings, p90_ratings, p99_ratings: percentiles of ratings per user
with of_ratings as (
    select
        sum(counts.rating_count)::bigint as ratings,
        count(distinct counts.movie_id) as rated_movies,
        min(counts.rating) as lowest_rating,
        max(counts.rating) as highest_rating,
        round(weighted_avg(counts.rating, counts.rating_count), 9) as mean_rating,
        weighted_avg((counts.rating >= rating_scale.like_threshold)::int, counts.rating_count) as like_share,
        any_value(rating_scale.like_threshold) as like_threshold
    from movie_rating_counts as counts
    cross join rating_scale
),

ranked_users as (
    select
        rating_count,
        row_number() over (order by rating_count desc) <= ceil(count(*) over () / 100) as is_top
    from user_totals
),

of_users as (
    select
        count(*) as users,
        quantile_cont(rating_count, 0.5) as p50_ratings,
        quantile_cont(rating_count, 0.9) as p90_ratings,
        quantile_cont(rating_count, 0.99) as p99_ratings,
        sum(rating_count) filter (where is_top) / sum(rating_count) as top_share
    from ranked_users
),

of_time as (
    select
        min(first_day) as first_day,
        max(last_day) as last_day
    from ratings_by_month
)

select
    of_ratings.*,
    of_users.*,
    of_time.*,
    1 - of_ratings.ratings / of_users.users / of_ratings.rated_movies as sparsity,
    (select count(*) from movies) as movies,
    (select count(*) from tags) as tags,
    (select count(*) from train) as train_ratings,
    (select count(*) from test) as test_ratings
from of_ratings
cross join of_users
cross join of_time
