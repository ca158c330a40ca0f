-- A step in reading: one row per way in which an id of the catalogue could name a movie of the ratings.
--   id_space: own, TMDB or IMDb
with listed as (
    select distinct movie_id::varchar as listed_id from movies_rows
),

linked as (
    select
        movie_id::varchar as movie_id,
        unnest(['TMDB', 'IMDb']) as id_space,
        unnest([tmdb_id, imdb_id]) as number
    from links_rows
)

select
    'own' as id_space,
    listed_id,
    listed_id as movie_id
from listed
union all
select distinct
    linked.id_space,
    listed.listed_id,
    linked.movie_id
from linked
inner join listed on linked.number = try_cast(regexp_extract(listed.listed_id, '^(?:tt)?(\d+)(\.0+)?$', 1) as bigint)
