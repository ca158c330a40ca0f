-- NDCG against the truth outside head_movies; null for a user who has none
select
    *,
    coalesce(list_sum(list_transform(tail_ranks, lambda place: 1 / log2(place + 1))), 0) / best_tail_gain as tail_ndcg
from outcomes
