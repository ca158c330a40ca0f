-- One row per movie in the movies file; empty if there is none.
--   title: as in the file
--   year: from a year column, or else from the brackets that end the title
--   genres: separated by |; null if the movie has none
with listed as (
    select distinct
        catalogue_keys.movie_id,
        movies_rows.title,
        movies_rows.year,
        -- A list may be written like ["Drama", "War"], or like [{'id': 18, 'name': 'Drama'}].
        case
            when movies_rows.genres like '%{%' then regexp_extract_all(movies_rows.genres, 'name.: *.(.*?)["''][,}]', 1)
            when regexp_matches(movies_rows.genres, '^\[?["'']')
                then regexp_extract_all(movies_rows.genres, '["''](.*?)["''](?:,|\]|$)', 1)
            else regexp_split_to_array(trim(movies_rows.genres, '[]'), ' *[|,;] *')
        end as names
    from movies_rows
    inner join catalogue_keys on movies_rows.movie_id::varchar = catalogue_keys.listed_id
    where catalogue_keys.id_space = getvariable('id_space')
)

select
    cast_to_type(movie_id, getvariable('movie_id_specimen')) as movie_id,
    title,
    coalesce(year, try_cast(regexp_extract(title, '\((\d{4})\)$', 1) as integer)) as year,
    nullif(array_to_string(
        list_filter(names, lambda name: lower(name) not in ('', '(no genres listed)', 'unknown', '\n')), '|'
    ), '') as genres
from listed
order by 1
