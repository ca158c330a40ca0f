-- the mean of precision, recall, NDCG and hit rate
select
    *,
    (precision + recall + ndcg + hit_rate) / 4 as composite
from outcomes
