-- One row per range of users: how many of their rows the split holds out.
select
    count(*) filter (where is_test) as test_rows,
    count(*) as all_rows
from marked
