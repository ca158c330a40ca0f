-- One row per rating. Some users stand for people who bring undated ratings: half of them keep up to eight likes,
-- and the others up to half of their ratings, good or bad. Their other rows are test. It is only ever an inner cut.
with newcomers as (
    select
        user_id,
        -- Later digits of a user's draw serve as further lots.
        draw * 1e3 % 1 < 0.5 as names_likes,
        draw * 1e6 % 1 as size_lot
    from drawn_users
    where draw < getvariable('newcomer_share')
),

placed as (
    select
        drawn_rows.*,
        not newcomers.names_likes or drawn_rows.rating >= log_scale.like_threshold as may_keep,
        pow(if(newcomers.names_likes, 9, count(*) over (partition by drawn_rows.user_id) / 2), newcomers.size_lot)
            as most_kept,
        may_keep
        and row_number() over (partition by drawn_rows.user_id, may_keep order by drawn_rows.lot) <= most_kept
            as is_kept
    from drawn_rows
    inner join newcomers on drawn_rows.user_id = newcomers.user_id
    cross join log_scale
)

select
    user_id,
    movie_id,
    rating,
    if(is_kept, null, rated_at) as rated_at,
    not is_kept as is_test
from placed
union all
select
    user_id,
    log.movie_id,
    log.rating,
    log.rated_at,
    false as is_test
from log
anti join newcomers using (user_id)
