-- One row per example user: those at the 95th, 75th and 50th percentile of the winner's NDCG,
-- in the headline cohort and at the largest k.
with winner as (
    select
        strategy,
        leaderboard.k,
        leaderboard.cohort
    from leaderboard
    inner join strategies using (strategy)
    where leaderboard.cohort = getvariable('cohort')
    order by leaderboard.k desc, leaderboard.ndcg desc, strategies.place asc
    limit 1
),

placed as (
    select
        strategy,
        user_metrics.user_id,
        user_metrics.ndcg,
        row_number() over (order by user_metrics.ndcg, user_metrics.user_id) as place,
        count(*) over () as users
    from user_metrics
    inner join winner using (strategy, k)
    where winner.cohort = 'all' or user_metrics.is_warm = (winner.cohort = 'warm')
),

percentiles as (
    select unnest([95, 75, 50]) as percentile
)

select
    placed.strategy,
    user_id,
    placed.ndcg,
    eval_users.truth_size,
    min(percentiles.percentile) as percentile
from placed
inner join percentiles on placed.place = ceil(placed.users * percentiles.percentile / 100)
inner join eval_users using (user_id)
group by all
order by percentile desc
