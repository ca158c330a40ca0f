-- One row per strategy, k and eval user: where their list hit their truth. Each file of sql/metrics/ adds a column
-- to it. It is not stored.
--   hit_ranks: the ranks of the hits among the first k, rising; empty for a user without a list
--   tail_ranks, tail_size: the same, and the size of the truth, counting only movies outside head_movies
--   best_gain, best_tail_gain: the discounted gain of a perfect list; null where there is nothing to hit
with lengths as (
    select unnest(getvariable('k')) as k
),

wanted as (
    select
        user_id,
        movie_id,
        head_movies.like_count is null as is_tail
    from truth
    semi join eval_users using (user_id)
    left join head_movies using (movie_id)
),

tail_sizes as (
    select
        user_id,
        count(*) filter (where is_tail) as tail_size
    from wanted
    group by user_id
),

found as (
    select
        recommendations.strategy,
        lengths.k,
        user_id,
        list_sort(list(recommendations.rank)) as hit_ranks,
        list_sort(list(recommendations.rank) filter (where wanted.is_tail)) as tail_ranks
    from recommendations
    inner join wanted using (user_id, movie_id)
    inner join lengths on recommendations.rank <= lengths.k
    group by all
),

ideal as (
    select
        ranks.rank as hit_count,
        sum(1 / log2(ranks.rank + 1)) over (order by ranks.rank) as gain
    from generate_series(1, list_max(getvariable('k'))) as ranks (rank)
)

select
    strategy,
    k,
    user_id,
    eval_users.is_warm,
    coalesce(len(found.hit_ranks), 0) as hits,
    eval_users.truth_size,
    tail_sizes.tail_size,
    coalesce(found.hit_ranks, []) as hit_ranks,
    coalesce(found.tail_ranks, []) as tail_ranks,
    ideal.gain as best_gain,
    tail_ideal.gain as best_tail_gain
from eval_users
inner join tail_sizes using (user_id)
cross join lengths
cross join strategies
left join found using (strategy, k, user_id)
inner join ideal on ideal.hit_count = least(k, eval_users.truth_size)
left join ideal as tail_ideal on tail_ideal.hit_count = least(k, tail_sizes.tail_size)
