-- One row per user: the start of the sitting nearest to 70% of the way through their ratings, of those that
-- leave them warm before it and with a like after it. A pause of over an hour ends a sitting.
--   cutoff: earlier ratings are train, the rest test; infinity for a user with no such sitting
with moments as (
    select
        log.user_id,
        log.rated_at,
        count(*) as rating_count,
        count_if(log.rating >= log_scale.like_threshold)::bigint as like_count
    from log
    cross join log_scale
    group by all
),

running as (
    select
        user_id,
        rated_at,
        rated_at - lag(rated_at) over so_far as pause,
        sum(like_count) over so_far - like_count as likes_before,
        sum(like_count) over whole - likes_before as likes_after,
        (sum(rating_count) over so_far - rating_count) / sum(rating_count) over whole as share_before
    from moments
    window
        whole as (partition by user_id),
        so_far as (partition by user_id order by rated_at)
)

select
    user_id,
    coalesce(
        arg_min(rated_at, (abs(share_before - 0.7), rated_at)) filter (
            where pause > interval 1 hour and likes_before >= getvariable('warm_likes') and likes_after > 0
        ),
        'infinity'::timestamp
    ) as cutoff
from running
group by user_id
