-- One row per line of input that --skip-bad-rows left out.
select * from skipped
order by file, line
