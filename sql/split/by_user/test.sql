-- One row per user and movie that the split holds out. Of repeated ratings, it is the latest on this side.
select * exclude (is_test) from marked
where is_test
