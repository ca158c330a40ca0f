-- One row per example user and each of their ten latest train ratings.
select
    train.user_id,
    movie_id,
    movies.title,
    train.rating,
    train.rated_at
from train
semi join example_users using (user_id)
inner join movies using (movie_id)
qualify row_number() over (partition by train.user_id order by train.rated_at desc, movie_id asc) <= 10
order by train.user_id asc, train.rated_at desc, movie_id asc
