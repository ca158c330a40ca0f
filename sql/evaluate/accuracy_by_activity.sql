-- One row per strategy, k and band of user activity.
--   min_ratings: the fewest train ratings that a user of the band can have
with bands as (
    select unnest([0, 20, 50, 100, 200, 500]) as min_ratings
),

banded as (
    select
        user_id,
        max(bands.min_ratings) as min_ratings
    from eval_users
    left join user_stats using (user_id)
    inner join bands on coalesce(user_stats.rating_count, 0) >= bands.min_ratings
    group by user_id
)

select
    metrics.strategy,
    metrics.k,
    banded.min_ratings,
    count(*) as users,
    avg(metrics.ndcg::decimal(18, 15)) as ndcg,
    avg(metrics.recall::decimal(18, 15)) as recall,
    avg(metrics.hit_rate) as hit_rate
from user_metrics as metrics
inner join banded using (user_id)
group by all
order by metrics.k, metrics.strategy, banded.min_ratings
