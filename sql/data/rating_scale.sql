-- One row: the rating scale, and what counts as a like. A benchmark takes it from train rows alone.
--   scale_top: the top of the scale, a whole number
--   like_threshold: the lowest rating that is a like: 80% of the top, unless --like is given; -inf for --like all
select
    scale_top,
    coalesce(getvariable('like'), scale_top * 4 / 5)::double as like_threshold
from column_scale
