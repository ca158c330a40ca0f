-- One row per held-out like of a movie that the user has not rated in train.
with seen as (
    select
        user_id,
        movie_id
    from train
    where getvariable('may_overlap')  -- false if no user and movie can be on both sides
)

select
    user_id,
    movie_id
from test
anti join seen using (user_id, movie_id)
cross join rating_scale
where test.rating >= rating_scale.like_threshold
