-- One row per strategy, k and eval user. A user without a list scores zero.
--   precision: hits / k
--   recall: hits / truth size
--   f1: the harmonic mean of precision and recall
--   ndcg: the sum of 1 / log2(rank + 1) over the hits, divided by that of min(k, truth size) hits at the top
--   hit_rate: 1 with any hit, else 0
--   composite: the mean of precision, recall, NDCG and hit rate
with lengths as (
    select unnest(getvariable('k')) as k
),

found as (
    select
        recommendations.strategy,
        lengths.k,
        user_id,
        count(*) as hit_count,
        sum((1 / log2(recommendations.rank + 1))::decimal(18, 15))::double as gain
    from recommendations
    semi join truth using (user_id, movie_id)
    inner join lengths on recommendations.rank <= lengths.k
    group by all
),

ideal as (
    select
        ranks.rank as ideal_hits,
        sum((1 / log2(ranks.rank + 1))::decimal(18, 15)) over (order by ranks.rank)::double as gain
    from generate_series(1, list_max(getvariable('k'))) as ranks (rank)
)

select
    strategy,
    k,
    user_id,
    eval_users.is_warm,
    coalesce(found.hit_count, 0) as hits,
    hits / k as precision,
    hits / eval_users.truth_size as recall,
    2 * hits / (k + eval_users.truth_size) as f1,
    coalesce(found.gain, 0) / ideal.gain as ndcg,
    (hits > 0)::double as hit_rate,
    (precision + recall + ndcg + hit_rate) / 4 as composite
from eval_users
cross join lengths
cross join strategies
left join found using (strategy, k, user_id)
inner join ideal on ideal.ideal_hits = least(k, eval_users.truth_size)
