-- the sum of 1 / log2(rank + 1) over the hits, divided by that of min(k, truth size) hits at the top
select
    *,
    coalesce(list_sum(list_transform(hit_ranks, lambda place: 1 / log2(place + 1))), 0) / best_gain as ndcg
from outcomes
