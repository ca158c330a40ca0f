-- A step in reading: one row per row that holds one of stray_values.
with strays as materialized (
    select *
    from typed_rows
    where rating in (select s.rating from stray_values as s) or rated_at::date in (select s.day from stray_values as s)
)

select distinct on (line)
    line,
    if(day is null, 'rating', 'time') as culprit,
    reason
from strays
inner join stray_values on rated_at::date = day or strays.rating = stray_values.rating
where movie_id is not null
order by line, culprit
