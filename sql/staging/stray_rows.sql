-- A step in reading: one row per row that holds one of stray_values.
with strays as materialized (
    select *
    from typed_rows
    where rating in (select s.rating from stray_values as s) or rated_at::date in (select s.day from stray_values as s)
)

select distinct on (strays.line)
    strays.line,
    if(stray_values.day is null, 'rating', 'time') as culprit,
    stray_values.reason
from strays
inner join stray_values on strays.rated_at::date = stray_values.day or strays.rating = stray_values.rating
where strays.movie_id is not null
order by strays.line, culprit
