-- One row per row of the ratings file that is a like: what --likes-only leaves.
select log.*
from log
cross join log_scale
where log.rating >= log_scale.like_threshold
