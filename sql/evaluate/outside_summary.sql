-- One row: what `reelrank evaluate` made of a file. It is not stored.
with list_sizes as (
    select count(*) as list_size
    from outside_entries
    where outcome = 'kept'
    group by user_id
)

select
    arg_min('line ' || line || ': ' || problem, line) as first_problem,
    count(*) filter (where outcome = 'kept') as kept,
    count(*) filter (where outcome = 'seen') as seen,
    count(*) filter (where outcome = 'repeat') as repeats,
    count(*) filter (where outcome = 'not_eval') as other_users,
    count(*) filter (where outcome = 'kept' and movie_id is null) as unknown_movies,
    (select count(*) from eval_users) - (select count(*) from list_sizes) as missing_users,
    (select count(*) filter (where list_sizes.list_size < list_max(getvariable('k'))) from list_sizes) as short_lists
from outside_entries
