-- One row per user and movie. Of repeated ratings the latest stays; of equally late ones, the highest.
-- Runs on one range of users at a time.
--   rated_at: in UTC
with latest as (
    select
        user_id,
        movie_id,
        arg_max(raw.rating, (raw.rated_at, raw.rating)) as rating,
        max(raw.rated_at) as rated_at
    from raw_ratings as raw
    semi join repeated_ratings using (user_id, movie_id)
    group by user_id, movie_id
)

select
    user_id,
    movie_id,
    raw.rating,
    raw.rated_at
from raw_ratings as raw
anti join repeated_ratings using (user_id, movie_id)
union all
select
    user_id,
    movie_id,
    rating,
    rated_at
from latest
