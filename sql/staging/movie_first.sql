-- A step in reading: one row, with a sign that a file without a header has the movie first, or null.
with ids as (
    select
        grouping(user_id) + 1 as place,
        coalesce(user_id::varchar, movie_id::varchar) as id,
        count(*) as row_count
    from ratings_rows
    group by grouping sets (user_id, movie_id)
),

places as (
    select
        place,
        sum(row_count) as row_count,
        count(*) as id_count,
        avg(regexp_matches(id, '^(B0\w{8}|tt\d+)$')::int) as named_share,
        avg((id in (select m.movie_id::varchar from movies_rows as m))::int) as listed_share
    from ids
    group by place
)

select
    case
        when one.named_share > 0.5 then 'it holds Amazon or IMDb ids'
        when one.row_count < 100 then null  -- too few to tell
        when one.listed_share > two.listed_share then 'it fits the catalogue better than the second'
        when two.listed_share = 1 and not getvariable('by_second') then null
        when getvariable('by_second') then 'the rows are in order of the second'
        when two.id_count > greatest(one.id_count, two.row_count / 3)
            then 'the second has more ids, and under three rows for each'
    end as sign
from places as one
inner join places as two on one.place = 1 and two.place = 2
