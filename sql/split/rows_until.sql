-- One row per rating before some time: the log of a later fold of global-time. It is not stored.
select * from log
where rated_at < getvariable('until')::timestamp
