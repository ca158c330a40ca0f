-- One row per user and genre that they like.
--   weight: the share of the user's train likes that carry the genre
with genre_likes as (
    select
        train.user_id,
        movie_genres.genre,
        count(*) as like_count
    from train
    inner join movie_genres using (movie_id)
    cross join rating_scale
    where train.rating >= rating_scale.like_threshold
    group by train.user_id, movie_genres.genre
)

select
    user_id,
    genre_likes.genre,
    genre_likes.like_count / user_stats.like_count as weight
from genre_likes
inner join user_stats using (user_id)
