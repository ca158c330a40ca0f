-- A step in reading: one row per unusable row of a file, given those that are odd among the rest.
--   reason: null for a row without a letter or digit, which is passed over
--   is_odd: the row is sound in itself, but at odds with the others
--   text_id: the id column that would make the row usable by being text
with unusable as (
    select
        cells.*,
        odd_rows.reason as oddity,
        coalesce(parsed_cells.culprit, odd_rows.culprit) as field,
        case field
            when 'user id' then cells.user_id_text when 'movie id' then cells.movie_id_text
            when 'rating' then cells.rating_text when 'time' then cells.moment_text
            when 'IMDb id' then cells.imdb_id_text when 'TMDB id' then cells.tmdb_id_text
        end as text
    from cells
    inner join parsed_cells using (line)
    left join odd_rows using (line)
    where field is not null
)

select
    line,
    coalesce(text, trim(row_text), '') as value,
    case
        when not regexp_matches(row_text, '[\pL\pN]') then null
        when fault is not null or oddity is not null then coalesce(fault, oddity)
        when text is null then 'the ' || field || ' is missing'
        when movie_id_text is null then 'the movie id is missing'
        when field = 'rating' then 'the rating is not a plain number'
        when field = 'time' then 'the time is unreadable'
        when field in ('IMDb id', 'TMDB id') then 'the ' || field || ' is not a whole number'
        else 'the ' || field || ' is not a plain integer, as those of the ratings are'
    end as reason,
    oddity is not null as is_odd,
    if(reason like '%plain integer%', replace(field, ' ', '_'), null) as text_id
from unusable
