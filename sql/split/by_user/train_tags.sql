-- One row per tag that a user put on one of their train movies, no later than their last train rating.
with latest as (
    select
        user_id,
        max(rated_at) as last_rated_at
    from train
    group by user_id
)

select
    user_id,
    movie_id,
    tags.tag,
    tags.tagged_at
from tags
semi join train using (user_id, movie_id)
inner join latest using (user_id)
where not getvariable('dated') or tags.tagged_at <= latest.last_rated_at
