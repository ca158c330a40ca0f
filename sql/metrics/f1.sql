-- the harmonic mean of precision and recall
select
    *,
    2 * hits / (k + truth_size) as f1
from outcomes
