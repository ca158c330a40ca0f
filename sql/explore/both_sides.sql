-- One row per row of train and of test. It is not stored.
select
    movie_id,
    rating,
    false as is_test
from train
union all
select
    movie_id,
    rating,
    true as is_test
from test
