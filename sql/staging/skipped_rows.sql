-- One row per line of input that --skip-bad-rows left out.
select * from skipped_ratings
union all by name
select * from skipped_tags
union all by name
select * from skipped_links
