-- One row per rating. Some users stand for people who bring undated ratings: half of them keep up to eight likes,
-- and the others up to half of their ratings, good or bad. Their other rows are test. It is only ever an inner cut.
with judged as (
    select
        drawn_rows.*,
        newcomers.draw < getvariable('newcomer_share') as is_new,
        -- Later digits of a user's draw serve as further lots.
        newcomers.draw * 1e3 % 1 < 0.5 as names_likes,
        newcomers.draw * 1e6 % 1 as size_lot,
        not names_likes or drawn_rows.rating >= log_scale.like_threshold as may_keep
    from drawn_rows
    inner join drawn_users as newcomers on drawn_rows.user_id = newcomers.user_id
    cross join log_scale
),

placed as (
    select
        *,
        pow(if(names_likes, 9, count(*) over (partition by user_id) / 2), size_lot) as most_kept,
        may_keep and row_number() over (partition by user_id, may_keep order by lot) <= most_kept as is_kept
    from judged
)

select
    user_id,
    movie_id,
    rating,
    if(is_new and is_kept, null, rated_at) as rated_at,
    is_new and not is_kept as is_test
from placed
