-- hits / truth size
select
    *,
    hits / truth_size as recall
from outcomes
