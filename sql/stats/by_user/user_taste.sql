-- One row per user and genre that they like: the sum of the genre vectors of their train likes, each
-- halved for every half-life (365 days by default) before their last like, scaled to unit length.
with likes as (
    select
        train.user_id,
        train.movie_id,
        coalesce(epoch(train.rated_at), 0) / 86400 as liked_day  -- without times, nothing fades
    from train
    cross join rating_scale
    where train.rating >= rating_scale.like_threshold
),

last_likes as (
    select
        user_id,
        max(liked_day) as last_day
    from likes
    group by user_id
),

-- Decimal sums do not depend on the order of the rows.
faded as (
    select
        user_id,
        likes.movie_id,
        pow(0.5, (last_likes.last_day - likes.liked_day) / getvariable('half_life_days'))::decimal(18, 15) as fade
    from likes
    inner join last_likes using (user_id)
),

sums as (
    select
        faded.user_id,
        movie_genres.genre,
        sum(faded.fade)::double as total
    from faded
    inner join movie_genres using (movie_id)
    group by faded.user_id, movie_genres.genre
    having total > 0
),

lengths as (
    select
        user_id,
        sqrt(list_sum(list_sort(list(total * total)))) as vector_length
    from sums
    group by user_id
)

select
    user_id,
    sums.genre,
    sums.total / lengths.vector_length as weight
from sums
inner join lengths using (user_id)
