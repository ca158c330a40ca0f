-- One row per user and movie that the split leaves for training: all that models may see. Of repeated ratings,
-- it is the latest on this side of the split.
--   rated_at: null if the data has no times, and for the shots of the new-user split
--   position: under leave-last-out, from 1, the order of a user's rows: by time, then as in the file
select * exclude (is_test) from marked
where not is_test
