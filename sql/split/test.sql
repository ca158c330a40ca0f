-- One row per user and movie rated at or after the user's cutoff.
-- Runs on one range of users at a time.
select
    user_id,
    ratings.movie_id,
    ratings.rating,
    ratings.rated_at
from ratings
inner join cutoffs using (user_id)
where ratings.rated_at >= cutoffs.cutoff
