-- A step in reading: a file's rows with their types, and for each unusable one the reason.
--   reason: null for a usable row
--   value: the text at fault
with typed as (
    select
        *,
        coalesce(try_cast(user_id as bigint)::varchar, '') = user_id as user_id_is_integer,
        coalesce(try_cast(movie_id as bigint)::varchar, '') = movie_id as movie_id_is_integer,
        try_cast(regexp_extract(year, '^(\d{4})(\.0+)?$', 1) as integer) as year_value,
        try_cast(regexp_extract(imdb_id, '^(?:tt)?(\d+)(\.0+)?$', 1) as bigint) as imdb_value,
        try_cast(regexp_extract(tmdb_id, '^(\d+)(\.0+)?$', 1) as bigint) as tmdb_value,
        ['na', 'n/a', 'nan', 'null', '\n', '-'] as blanks
    from parsed_cells
),

judged as (
    select
        *,
        case
            when fault is not null then [fault, row_text]
            when list_contains(getvariable('fields'), 'user_id') and user_id is null
                then ['the user id is missing', concat_ws(',', '', movie_id, rating, tag, moment)]
            when movie_id is null
                then ['the movie id is missing', concat_ws(',', user_id, '', rating, tag, moment, title)]
            when typeof(getvariable('user_id_specimen')) = 'BIGINT' and not user_id_is_integer
                then ['the user id is not a plain integer, as those of the ratings are', user_id]
            when typeof(getvariable('movie_id_specimen')) = 'BIGINT' and not movie_id_is_integer
                then ['the movie id is not a plain integer, as those of the ratings are', movie_id]
            when list_contains(getvariable('fields'), 'rating') and rating_value is null
                then [if(rating is null, 'the rating is missing', 'the rating is not a plain number'), rating]
            when list_contains(getvariable('fields'), 'moment') and moment_value is null
                then [if(moment is null, 'the time is missing', 'the time is unreadable'), moment]
            when is_cut_off then ['the time looks cut off', moment]
            when year_value is null and not list_contains(blanks, lower(year))
                then ['the year is not four digits', year]
            when imdb_value is null and not list_contains(blanks, lower(imdb_id))
                then ['the IMDb id is not a whole number', imdb_id]
            when tmdb_value is null and not list_contains(blanks, lower(tmdb_id))
                then ['the TMDB id is not a whole number', tmdb_id]
        end as problem
    from typed
)

select
    line,
    user_id,
    user_id_is_integer,
    movie_id,
    movie_id_is_integer,
    rating_value as rating,
    moment_value as moment,
    title,
    year_value as year,
    genres,
    tag,
    imdb_value as imdb_id,
    tmdb_value as tmdb_id,
    problem[1] as reason,
    if(problem is null, null, coalesce(problem[2], '')) as value
from judged
