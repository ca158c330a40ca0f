-- One row per rating: test from the user's cutoff on. It serves user-time and global-time.
select
    user_id,
    log.movie_id,
    log.rating,
    log.rated_at,
    log.rated_at >= cutoffs.cutoff as is_test
from log
inner join cutoffs using (user_id)
