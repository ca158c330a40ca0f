-- One row per rating: test for the last tenth of each user's, with those of one moment in a seeded order.
select
    user_id,
    movie_id,
    rating,
    rated_at,
    rank() over (partition by user_id order by rated_at, lot) - 1
    >= getvariable('train_share') * (count(*) over (partition by user_id) - 1) - 1e-9 as is_test
from drawn_rows
