-- 1 / the rank of the first hit, or 0
select
    *,
    coalesce(1 / hit_ranks[1], 0) as mrr
from outcomes
