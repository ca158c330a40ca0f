-- One row per rating: test for a seeded fifth of each user's movies, rounded up. Repeats stay together.
with placed as (
    select
        *,
        dense_rank() over (partition by user_id order by lot) as place
    from drawn_rows
)

select
    user_id,
    movie_id,
    rating,
    rated_at,
    place <= ceil(getvariable('test_share') * max(place) over (partition by user_id) - 1e-9) as is_test
from placed
