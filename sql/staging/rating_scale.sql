-- One row: the rating scale, and what counts as a like.
--   scale_top: the highest rating, rounded up to a whole number
--   like_threshold: the lowest rating that is a like: 80% of the top, unless --like is given
select
    ceil(max(highest_rating)) as scale_top,
    coalesce(getvariable('like'), scale_top * 4 / 5)::double as like_threshold
from movie_totals
