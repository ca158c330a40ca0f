"""The table store: Parquet files, their manifest and views, the SQL runner and the memory budget."""
