-- One row per eval user and rank: lists made by another tool, closed up where entries were dropped.
--   movie_id: null for a movie that the data lacks
select
    getvariable('strategy') as strategy,
    user_id,
    row_number() over (partition by user_id order by place)::integer as rank,
    movie_id,
    score
from outside_entries
where outcome = 'kept'
qualify rank <= getvariable('depth')
