-- One row per rating. A newcomer keeps a few seeded likes, without their times, and their other rows are test.
with judged as (
    select
        drawn_rows.*,
        newcomers.place >= getvariable('newcomers_from') and newcomers.place < getvariable('newcomers_to') as is_new,
        -- Of repeats the latest decides, so that a like which was taken back is no shot.
        row_number() over (
            partition by drawn_rows.user_id, drawn_rows.movie_id
            order by
                getvariable('has_events') and drawn_rows.rating = 0 asc,
                drawn_rows.rated_at desc,
                drawn_rows.rating desc
        ) = 1 and drawn_rows.rating >= log_scale.like_threshold as is_like
    from drawn_rows
    inner join drawn_users as newcomers on drawn_rows.user_id = newcomers.user_id
    cross join log_scale
),

placed as (
    select
        *,
        row_number() over (partition by user_id, is_like order by lot) as place,
        least(getvariable('shots'), count(*) over (partition by user_id, is_like) - getvariable('spared')) as shots
    from judged
)

select
    user_id,
    movie_id,
    rating,
    if(is_new and is_like and place <= shots, null, rated_at) as rated_at,
    is_new and not (is_like and place <= shots) as is_test
from placed
