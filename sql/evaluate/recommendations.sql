-- One row per strategy, eval user and rank.
--   rank: from 1
--   score: on the strategy's own scale
select
    strategy,
    lists.user_id,
    lists.rank,
    lists.movie_id,
    lists.score
from lists
semi join strategies using (strategy)
where lists.rank <= list_max(getvariable('k'))
