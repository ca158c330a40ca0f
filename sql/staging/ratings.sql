-- One row per user and movie. Of repeated ratings the latest stays; of equally late ones, the highest.
-- Runs on one range of users at a time.
--   rated_at: in UTC
with latest as (
    select
        user_id,
        movie_id,
        arg_max(rating, (rated_at, rating)) as rating,
        max(rated_at) as rated_at
    from raw_ratings
    semi join repeated_ratings using (user_id, movie_id)
    group by user_id, movie_id
)

select
    user_id,
    movie_id,
    rating,
    rated_at
from raw_ratings
anti join repeated_ratings using (user_id, movie_id)
union all
select
    user_id,
    movie_id,
    rating,
    rated_at
from latest
