-- One row per held-out like. A user rates a movie once, so none of these is among their train rows.
-- Runs on one range of users at a time.
select
    test.user_id,
    test.movie_id
from test
cross join rating_scale
where test.rating >= rating_scale.like_threshold
