-- One row: how many eval users have a list from another tool that ends before the largest k. It is not stored.
with sizes as (
    select max(rank) as list_size
    from lists
    group by user_id
)

select count(*) as short_lists
from sizes
where list_size < list_max(getvariable('k'))
