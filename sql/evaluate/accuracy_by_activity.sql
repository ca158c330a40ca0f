-- One row per strategy, k and band of user activity.
--   min_ratings: the fewest train ratings that a user of the band can have
with banded as (
    select
        user_metrics.*,
        list_max(list_filter([0, 20, 50, 100, 200, 500], lambda edge: edge <= coalesce(user_stats.rating_count, 0)))
            as min_ratings
    from user_metrics
    left join user_stats using (user_id)
)

select
    strategy,
    k,
    min_ratings,
    count(*) as users,
    avg(ndcg::decimal(18, 15)) as ndcg,
    avg(recall::decimal(18, 15)) as recall,
    avg(hit_rate) as hit_rate
from banded
group by all
order by k, strategy, min_ratings
