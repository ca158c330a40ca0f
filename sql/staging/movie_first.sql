-- A step in reading: one row, with a sign that a file without a header has the movie first, or null.
-- Under 100 rows, counts prove nothing.
with firsts as (
    select distinct user_id::varchar as movie_id from log_rows
),

seconds as (
    select distinct movie_id::varchar as movie_id from log_rows
),

listed as (
    select movie_id::varchar as movie_id from movies_rows
)

select
    case
        when avg(regexp_matches(movie_id, '^(B0\w{8}|tt\d+)$')::int) > 0.5 then 'it holds Amazon or IMDb ids'
        when (select count(*) < 100 from log_rows) then null
        when avg((movie_id in (from listed))::int) > (select avg((movie_id in (from listed))::int) from seconds)
            then 'it fits the catalogue better than the second'
        when (select avg((movie_id in (from listed))::int) = 1 from seconds) then null
        when getvariable('by_second') then 'the rows are in order of the second'
        when (select count(*) from seconds) > greatest(count(*), (select count(*) / 3 from log_rows))
            then 'the second has more ids, and under three rows for each'
    end as sign
from firsts
