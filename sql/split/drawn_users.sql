-- One row per user, with a seeded lot. It is not stored.
--   draw: from 0 to 1: the first 32 bits of the MD5 of "seed:user id", without leading zeros in the id
--   place: the draw, counted from where this fold's eval users begin
with users as (
    select distinct user_id from people
)

select
    user_id,
    ('0x' || md5(concat(getvariable('seed'), ':', ltrim(user_id::varchar, '0')))[:8])::bigint / 4294967296 as draw,
    (draw + 1 - getvariable('eval_from')) % 1 as place
from users
