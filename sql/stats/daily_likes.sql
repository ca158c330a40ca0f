-- One row per day and movie that got train likes on it, in order of day.
select
    train.rated_at::date as liked_on,
    train.movie_id,
    count(*)::integer as like_count
from train
cross join rating_scale
where train.rating >= rating_scale.like_threshold and train.rated_at is not null
group by all
order by liked_on
