-- the sum of the precision at each hit, divided by the truth size
select
    *,
    coalesce(list_sum(list_transform(range(1, hits + 1), lambda nth: nth / hit_ranks[nth])), 0) / truth_size as map
from outcomes
