-- One row per strategy, k and cohort: the means of user_metrics. A cohort without users has no rows.
--   cohort: warm (see user_folds), cold, or all
--   ndcg_low, ndcg_high: a 95% interval: the mean ± 1.96 standard errors; null for a single user
--   label: S1 to S7 for the classic strategies
--   is_tuned: whether --tune chose some of its settings
--   tail_ndcg: over the users who have truth outside head_movies
with means as (
    select
        strategy,
        k,
        case when grouping(is_warm) = 1 then 'all' when is_warm then 'warm' else 'cold' end as cohort,
        count(*) as users,
        -- Decimal sums do not depend on the order of the rows.
        avg(columns(getvariable('metrics'))::decimal(18, 15)),
        round(1.96 * stddev_samp(ndcg) / sqrt(count(*)), 12) as margin
    from user_metrics
    group by grouping sets ((strategy, k, is_warm), (strategy, k))
)

select
    strategy,
    means.k,
    means.cohort,
    means.users,
    means.precision,
    means.recall,
    means.f1,
    means.ndcg,
    means.hit_rate,
    means.composite,
    if(means.users > 1, greatest(means.ndcg - means.margin, 0), null) as ndcg_low,
    if(means.users > 1, least(means.ndcg + means.margin, 1), null) as ndcg_high,
    strategies.label,
    means.* exclude (strategy, k, cohort, users, precision, recall, f1, ndcg, hit_rate, composite, margin),  -- noqa
    strategies.is_tuned
from means
inner join strategies using (strategy)
order by means.cohort desc, means.k asc, means.ndcg desc, strategies.place asc
