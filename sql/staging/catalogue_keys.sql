-- A step in reading: one row per way in which an id of the catalogue could name a movie of the ratings.
--   id_space: own, TMDB or IMDb
with listed as (
    select distinct
        movie_id::varchar as listed_id,
        try_cast(regexp_extract(listed_id, '^(?:tt)?(\d+)(\.0+)?$', 1) as bigint) as number
    from movies_rows
)

select 'own' as id_space, listed_id, listed_id as movie_id from listed  -- noqa: LT09
union
select 'TMDB', listed_id, movie_id::varchar from listed inner join links_rows on number = tmdb_id  -- noqa
union
select 'IMDb', listed_id, movie_id::varchar from listed inner join links_rows on number = imdb_id  -- noqa
