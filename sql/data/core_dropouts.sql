-- One row per user or movie that --core N drops: those with under N ratings, again and again until none is left.
--   user_id, movie_id: one of the two is null
with recursive dropped (user_id, movie_id) as (
    select
        user_id,
        movie_id
    from log
    group by grouping sets ((user_id), (movie_id))
    having count(*) < getvariable('core')
    union
    select
        log.user_id,
        log.movie_id
    from log
    anti join recurring.dropped as users on log.user_id = users.user_id
    anti join recurring.dropped as movies on log.movie_id = movies.movie_id
    group by grouping sets ((log.user_id), (log.movie_id))
    having count(*) < getvariable('core')
)

select * from dropped
