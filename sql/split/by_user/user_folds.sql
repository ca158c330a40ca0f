-- One row per user. Rankers learn from the fit fold; the eval fold is scored.
--   fold: eval when the draw is below the eval share, else fit. Each further fold of --folds takes the next draws
--   is_warm: has enough train likes, 5 by default
--   truth_size: how many held-out likes they have
--   draw: from 0 to 1: the first 32 bits of the MD5 of "seed:user id", without leading zeros in the id
with truth_sizes as (
    select
        user_id,
        count(*) as truth_size
    from truth
    group by user_id
)

select
    user_id,
    if(drawn_users.place < getvariable('eval_share'), 'eval', 'fit') as fold,
    coalesce(user_stats.like_count, 0) >= getvariable('warm_likes') as is_warm,
    coalesce(truth_sizes.truth_size, 0) as truth_size,
    drawn_users.draw
from drawn_users
left join user_stats using (user_id)
left join truth_sizes using (user_id)
