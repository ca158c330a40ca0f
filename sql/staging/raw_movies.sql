-- One row per movie in the movies file; empty if there is none.
--   title: as in the file
--   year: from a year column, or else from the brackets that end the title
--   genres: separated by |; null if the movie has none
with listed as (
    select distinct
        movie_id,
        title,
        year,
        list_filter(
            regexp_split_to_array(genres, ' *[|,;] *'),
            lambda genre: lower(genre) not in ('', '(no genres listed)', 'unknown', '\n')
        ) as genres
    from movies_rows
)

select
    cast_to_type(movie_id, getvariable('movie_id_specimen')) as movie_id,
    title,
    coalesce(year, try_cast(regexp_extract(title, '\((\d{4})\)$', 1) as integer)) as year,
    nullif(array_to_string(genres, '|'), '') as genres
from listed
order by 1
