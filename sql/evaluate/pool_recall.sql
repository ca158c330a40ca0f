-- One row per pool and retriever, and one for each whole pool (retriever = 'all'), over warm eval users.
--   recall: the share of a user's truth that it holds, averaged over users
--   mean_size: candidates per user
--   unique_share: the share of the pool's candidates that no other retriever offered
--   unique_recall: the part of its recall that no other retriever offered
with warm as (
    select
        user_id,
        truth_size
    from eval_users
    where is_warm
),

-- Candidates with the same retrievers behind them are counted together.
patterns as (
    select
        pools.pool,
        pools.retrievers,
        columns('_rank$') is not null,
        count(*) as candidate_count,
        sum((1 / warm.truth_size)::decimal(18, 15)) filter (where truth.movie_id is not null) as recalled
    from pools
    inner join warm using (user_id)
    left join truth using (user_id, movie_id)
    group by all
),

offers as (
    unpivot (select *, true as all_rank from patterns)  -- noqa: LT09
    on columns('_rank$') into name retriever value offered
),

totals as (
    select
        pool,
        retriever[:-6] as retriever,
        coalesce(sum(recalled), 0)::double as recalled,
        sum(candidate_count) as candidate_count,
        coalesce(sum(candidate_count) filter (where retrievers = 1), 0) as unique_count,
        coalesce(sum(recalled) filter (where retrievers = 1), 0)::double as unique_recalled
    from offers
    where offered
    group by all
)

select
    pool,
    retriever,
    recalled / (select count(*) from warm) as recall,
    candidate_count / (select count(*) from warm) as mean_size,
    unique_count / max(candidate_count) over (partition by pool) as unique_share,
    unique_recalled / (select count(*) from warm) as unique_recall
from totals
order by pool asc, recall desc, retriever asc
