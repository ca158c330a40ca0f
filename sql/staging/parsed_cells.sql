-- A step in reading: a file's rows with their types. The quick casts come first, as most cells need no more.
--   movie_id: null if the row is unusable
--   culprit: the field that makes it so
with numbers as (
    select
        *,
        try_cast(user_id as bigint) as user_number,
        try_cast(movie_id as bigint) as movie_number,
        coalesce(try_cast(rating as double), case
            -- 1,234 could be a thousand or about one, unless other rows show which.
            when getvariable('decimal_comma') or not regexp_matches(rating, '[1-9]\d*,\d{3}\b')
                then try_cast(replace(trim(rating, getvariable('spaces')), ',', '.') as double)
        end) as rating_value
    from parsed_times
),

typed as (
    select
        *,
        -- A cast alone would accept '007' and '1.5', so an integer must survive the trip back, or be like 12.0.
        if(user_number::varchar = user_id or user_number || '.0' = user_id, user_number, try_cast(
            regexp_extract(trim(user_id, getvariable('spaces')), '^(0|-?[1-9]\d*)(\.0+)?$', 1) as bigint
        )) as user_integer,
        if(movie_number::varchar = movie_id or movie_number || '.0' = movie_id, movie_number, try_cast(
            regexp_extract(trim(movie_id, getvariable('spaces')), '^(0|-?[1-9]\d*)(\.0+)?$', 1) as bigint
        )) as movie_integer,
        try_cast(regexp_extract(imdb_id_text, '^(?:tt)?(\d+)(\.0+)?$', 1) as bigint) as imdb_value,
        try_cast(regexp_extract(tmdb_id_text, '^(\d+)(\.0+)?$', 1) as bigint) as tmdb_value
    from numbers
),

judged as (
    select
        *,
        if(
            typeof(getvariable('user_id_specimen')) = 'BIGINT',
            cast_to_type(user_integer, getvariable('user_id_specimen')),
            cast_to_type(user_id_text, getvariable('user_id_specimen'))
        ) as user_value,
        if(
            typeof(getvariable('movie_id_specimen')) = 'BIGINT',
            cast_to_type(movie_integer, getvariable('movie_id_specimen')),
            cast_to_type(movie_id_text, getvariable('movie_id_specimen'))
        ) as movie_value,
        case
            when fault is not null then 'row'
            when 'rating' in getvariable('fields') and not coalesce(isfinite(rating_value), false) then 'rating'
            when 'moment' in getvariable('fields') and moment_value is null then 'time'
            when 'event' in getvariable('fields') and event_text is null then 'event'
            when 'imdb_id' in getvariable('fields') and imdb_value is null and regexp_matches(imdb_id, '\d')
                then 'IMDb id'
            when 'tmdb_id' in getvariable('fields') and tmdb_value is null and regexp_matches(tmdb_id, '\d')
                then 'TMDB id'
            when 'user_id' in getvariable('fields') and user_value is null then 'user id'
            when movie_value is null then 'movie id'
        end as culprit
    from typed
)

select
    line,
    culprit,
    user_value as user_id,
    if(culprit is null, movie_value, null) as movie_id,
    if('rating' in getvariable('fields'), rating_value, 1) as rating,
    moment_value as moment,
    lower(event_text) as event,
    title_text as title,
    try_cast(regexp_extract(year, '\b(1[5-9]|20)\d\d\b') as integer) as year,
    genres_text as genres,
    tag_text as tag,
    imdb_value as imdb_id,
    tmdb_value as tmdb_id
from judged
