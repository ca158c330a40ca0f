-- One row per rating: train for those of DATA, and test for those of the --test file.
select
    user_id,
    movie_id,
    rating,
    rated_at,
    false as is_test
from log
union all
select
    user_id,
    movie_id,
    rating,
    rated_at,
    true as is_test
from test_log
